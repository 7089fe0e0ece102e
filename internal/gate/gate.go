// Package gate is queued admission. A script in Redis admits buyers in batches and appends them
// to a stream, and one consumer per sale feeds that stream to the sale's lane. The gate only
// admits: the ledger decides again, and whatever Redis loses is rebuilt from it. A node keeps the
// orders that it admitted until the ledger has them, so those are not lost either.
package gate

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/lib/batch"
	"github.com/doorbuster/doorbuster/internal/lib/sleep"
	"github.com/doorbuster/doorbuster/internal/sale"
	"github.com/doorbuster/doorbuster/lock"
	"github.com/doorbuster/doorbuster/lock/redislock"
)

// leaseLife is how long a dead node's sale waits for another consumer.
const leaseLife = 3 * time.Second

// Config is what a Gate stands on.
type Config struct {
	Engine *engine.Engine
	Redis  redis.UniversalClient
	// Prefix begins every key. It has no braces.
	Prefix string
	// Backlog is the most orders per sale that are admitted and undecided.
	Backlog int64
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Gate is safe for concurrent use.
type Gate struct {
	Config
	leases   *lock.Locker
	warnings rate.Sometimes
	// woken holds the gates whose consumer is to be started, and untold those with a change to publish.
	woken, untold chan *saleGate
	stopWaits     context.CancelFunc
	waits         context.Context
	// redisDown means that the last probe failed. A new saleGate starts from it.
	redisDown atomic.Bool
	// wentBack means that the ledger has lost a sale.
	wentBack  atomic.Bool
	notices   notices
	kept      kept
	markReads *batch.Queue[*markRead]
	// patience is keptPatience, which tests lengthen.
	patience atomic.Int64
	// consumers has the *consumer of each state key whose lease this node holds.
	consumers sync.Map

	mu    sync.RWMutex
	gates map[sale.Ref]*saleGate

	handedOver, rebuilds, deadEntries prometheus.Counter
	backlogOrders, backlogAge         prometheus.Gauge
	keptOrders, redisUp               prometheus.Gauge
}

// New returns a Gate that admits once Run is running. Call it before the engine takes a command.
func New(config Config) (*Gate, error) {
	leases, err := redislock.New(config.Redis, redislock.Options{Prefix: config.Prefix + "consumer:", Lifetime: leaseLife, AcceptDataLoss: true})
	if err != nil {
		return nil, err
	}
	with := promauto.With(config.Metrics)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	g := &Gate{
		Config: config, leases: leases, warnings: rate.Sometimes{Interval: 5 * time.Second},
		woken: make(chan *saleGate, 1024), untold: make(chan *saleGate, 1024), gates: map[sale.Ref]*saleGate{},
		notices: notices{config.Prefix + "gate:arrived", config.Prefix + "gate:changed"}, kept: kept{sales: map[sale.Ref]*keptSale{}},
		handedOver:    counter("doorbuster_gate_handed_over_orders_total", "Queued orders that this node gave the ledger itself, because the stream did not."),
		keptOrders:    gauge("doorbuster_gate_kept_orders", "Queued orders that this node keeps until the ledger has them."),
		rebuilds:      counter("doorbuster_gate_rebuilds_total", "Gates that this node rebuilt from the ledger, unless the sale had no order yet."),
		deadEntries:   counter("doorbuster_gate_dead_entries_total", "Stream entries that could not be read and were set aside."),
		backlogOrders: gauge("doorbuster_gate_backlog_orders", "Orders that are admitted and undecided, over all sales."),
		backlogAge:    gauge("doorbuster_gate_backlog_age_seconds", "Age of the oldest order that is admitted and undecided."),
		redisUp:       gauge("doorbuster_redis_up", "1 if Redis took this node's last test write."),
	}
	g.markReads = batch.New(batch.Limits{Size: salesPage, Waiting: maxWaiting}, g.readMarks)
	g.patience.Store(int64(keptPatience))
	g.waits, g.stopWaits = context.WithCancel(context.Background())
	config.Engine.OnCommit(g.committed)
	config.Engine.OnDelete(g.forgetDeleted)
	config.Engine.OnPurge(g.Remove)
	return g, nil
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (g *Gate) warn(what string, ref sale.Ref, err error) {
	g.warnings.Do(func() { g.Log.Warn(what, "sale", ref.ID, "error", err) })
}

// unknown makes any failure ErrUnavailable. The gate may have admitted the order, so neither a
// refusal nor "not tried" would be true.
func unknown(err error) error { return fmt.Errorf("%w: %w", engine.ErrUnavailable, err) }

// every calls step, with that pause between calls, until ctx ends.
func every(ctx context.Context, pause time.Duration, step func()) {
	for ; ctx.Err() == nil; _ = sleep.For(ctx, pause) {
		step()
	}
}
