package gate

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/sale"
)

const (
	// watchEvery finds work that no request and no commit on this node announces: a dead node's
	// backlog, another node's change, a Redis that lost its data.
	watchEvery = 250 * time.Millisecond
	// probeEvery is how soon the metric shows that Redis takes no writes.
	probeEvery = time.Second
	// reopenedEvery is how soon a node without requests for a sale learns that it has reopened.
	reopenedEvery = time.Minute
	// linger keeps a consumer for the next request, so that a live sale never waits for one.
	linger    = 10 * time.Second
	salesPage = 1000
)

// Run starts each sale's consumer when it has work, until ctx ends. It returns once the consumers
// have stopped and the ledger has the orders that this node admitted.
func (g *Gate) Run(ctx context.Context) {
	defer g.handOverAll()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { g.listen(ctx) })
	running.Go(func() { g.publishChanges(ctx) })
	running.Go(func() { g.keep(ctx) })
	running.Go(func() { g.discover(ctx) })
	running.Go(func() { every(ctx, probeEvery, func() { g.probe(ctx) }) })
	running.Go(func() { every(ctx, watchEvery, func() { g.watch(ctx) }) })
	for {
		select {
		case <-ctx.Done():
			return
		case sg := <-g.woken:
			running.Go(func() { sg.contend(ctx) })
		}
	}
}

// wake makes sure that this node contends for the sale's consumer for a while. If it cannot
// now, the next watch does.
func (sg *saleGate) wake() {
	sg.wantedUntil.Store(time.Now().Add(linger).UnixNano())
	if sg.contending.CompareAndSwap(false, true) {
		select {
		case sg.gate.woken <- sg:
		default:
			sg.contending.Store(false)
		}
	}
}

func (sg *saleGate) wantedFor() time.Duration { return time.Until(time.Unix(0, sg.wantedUntil.Load())) }

// probe writes, because a replica, or a server whose memory or disk is full, still answers reads.
func (g *Gate) probe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, redisLimit)
	defer cancel()
	err := g.Redis.Set(ctx, g.Prefix+"gate:probe", 1, probeEvery).Err()
	g.redisDown.Store(err != nil)
	if err != nil {
		g.redisUp.Set(0)
	} else {
		g.redisUp.Set(1)
	}
}

// watch compares each gate with the ledger, in one round trip to each.
func (g *Gate) watch(ctx context.Context) {
	began := time.Now()
	statuses := g.statuses(ctx)
	g.measureBacklog(ctx, statuses)
	// A stalled database must not keep the figures above from being renewed.
	ctx, cancel := context.WithTimeout(ctx, engine.StepLimit/4)
	defer cancel()
	g.compare(ctx, began, statuses)
}

// statuses leaves out the gates whose server does not answer. On a Cluster the others may.
func (g *Gate) statuses(ctx context.Context) map[*saleGate]status {
	ctx, cancel := context.WithTimeout(ctx, redisLimit)
	defer cancel()
	pipeline, asked := g.Redis.Pipeline(), map[*saleGate]*redis.SliceCmd{}
	for _, sg := range g.allGates() {
		asked[sg] = sg.keys.askStatus(ctx, pipeline)
	}
	_, _ = pipeline.Exec(ctx) // each reply carries its own error
	statuses := make(map[*saleGate]status, len(asked))
	for sg, reply := range asked {
		var s status
		answered := reply.Scan(&s) == nil
		sg.unreachable.Store(!answered)
		if answered {
			statuses[sg] = s
		}
	}
	return statuses
}

func (g *Gate) measureBacklog(ctx context.Context, statuses map[*saleGate]status) {
	ctx, cancel := context.WithTimeout(ctx, redisLimit)
	defer cancel()
	var total, oldest int64
	var ages []*redis.Cmd
	pipeline := g.Redis.Pipeline()
	for sg, s := range statuses {
		if s.Admitted != s.Decided {
			total, ages = total+s.Admitted-s.Decided, append(ages, ageScript.Eval(ctx, pipeline, sg.keys[:]))
		}
	}
	_, _ = pipeline.Exec(ctx) // without Redis there is no age to report
	for _, age := range ages {
		millis, _ := age.Int64()
		oldest = max(oldest, millis)
	}
	g.backlogOrders.Set(float64(total))
	g.backlogAge.Set(float64(oldest) / 1000)
}

// compare finds a consumer for each gate that has work, and frees those that are done with.
func (g *Gate) compare(ctx context.Context, began time.Time, statuses map[*saleGate]status) {
	if len(statuses) == 0 {
		return
	}
	refs := make([]sale.Ref, 0, len(statuses))
	for sg := range statuses {
		refs = append(refs, sg.ref)
	}
	sales, err := g.Engine.FindSales(ctx, refs...)
	if err != nil {
		return
	}
	// This node's clock only chooses when to look. The consumer goes by the ledger's.
	now := sale.TimeOf(time.Now())
	for sg, at := range statuses {
		switch s := sales[sg.ref]; {
		case s == nil:
			g.wentBack.Store(true)
			if g.Remove(ctx, sg.ref) == nil {
				g.forget(sg)
			}
		case s.Unreadable != nil:
		case !at.settledWith(s, now):
			sg.notifyConsumer(observation{began, at, s.Events, s.Blocks, needsGate(s, now)})
		case !needsGate(s, now):
			// A gate may have opened between the first status and the sale's end or switch.
			if at, err := sg.status(ctx); err == nil && at.Epoch == 0 {
				g.forget(sg)
			}
		}
	}
}

// notifyConsumer passes on what the watch saw. Unlike a request, that does not prolong a consumer's
// turn. So the lease moves to a node that has buyers, and away from one on a copy of the ledger.
func (sg *saleGate) notifyConsumer(seen observation) {
	if c := sg.gate.consumerOf(sg.keys.state()); c != nil {
		select {
		case c.unsettled <- seen:
		default:
		}
	} else {
		sg.wake()
	}
}

// discover makes a saleGate for each new sale that has had a gate or needs one, and for each that
// has reopened, until ctx ends.
func (g *Gate) discover(ctx context.Context) {
	var last int64
	scanned := time.Now()
	every(ctx, watchEvery, func() {
		if g.wentBack.Swap(false) {
			last = 0 // new sales will get numbers that were seen before
		}
		last = g.scan(ctx, last, true)
		if time.Since(scanned) > reopenedEvery {
			g.scan(ctx, 0, false)
			scanned = time.Now()
		}
	})
}

// scan reads the sales after that number, and returns the number of the last.
func (g *Gate) scan(ctx context.Context, last int64, formerToo bool) int64 {
	ctx, cancel := context.WithTimeout(ctx, engine.StepLimit)
	defer cancel()
	for {
		sales, now, err := g.Engine.Sales(ctx, last, salesPage)
		if err != nil {
			return last
		}
		for _, s := range sales {
			last = s.Number
			if needsGate(s, now) {
				g.saleGate(s.Ref())
				_, _ = g.laneOf(s.Ref()) // so that it is found while the database is down
			} else if formerToo && s.Gate.Epoch != 0 {
				g.saleGate(s.Ref())
			}
		}
		if len(sales) < salesPage {
			return last
		}
	}
}
