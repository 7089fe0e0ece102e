package gate

import (
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/lib/batch"
	"github.com/doorbuster/doorbuster/internal/sale"
)

const (
	// admitBatch keeps a script near 5 ms, and its lists well under the 8,000 values that Lua can unpack.
	admitBatch = 1024
	findBatch  = 256
	maxWaiting = 16384
)

// saleGate is this node's dealings with one sale's gate. An idle one has no goroutine, and one
// that was forgotten still serves the requests that have it.
type saleGate struct {
	gate *Gate
	ref  sale.Ref
	keys keys

	tickets *batch.Queue[*ticket]
	finds   *batch.Queue[*finding]
	waiters *batch.Queue[*sale.GateMark]
	// Only the run of tickets writes terms, and only it uses seen.
	terms atomic.Pointer[terms]
	seen  sale.GateMark

	// decided tells waiters of a commit on this node, and applied is the ledger's mark after it.
	decided chan struct{}
	applied atomic.Pointer[sale.GateMark]

	wantedUntil atomic.Int64
	contending  atomic.Bool
	// lostData means that a rebuild, which may take several turns, is to be counted when it ends.
	lostData atomic.Bool
	// unreachable means that the server with this sale's keys did not answer the last watch.
	unreachable atomic.Bool
}

func (g *Gate) known(ref sale.Ref) *saleGate {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.gates[ref]
}

func (g *Gate) saleGate(ref sale.Ref) *saleGate {
	if sg := g.known(ref); sg != nil {
		return sg
	}
	sg := &saleGate{gate: g, ref: ref, keys: keysOf(g.Prefix, ref), decided: make(chan struct{}, 1)}
	sg.unreachable.Store(g.redisDown.Load())
	sg.tickets = batch.New(batch.Limits{Size: admitBatch, Waiting: maxWaiting}, sg.admit)
	sg.finds = batch.New(batch.Limits{Size: findBatch, Waiting: maxWaiting}, sg.find)
	sg.waiters = batch.New(batch.Limits{Size: maxWaiting, Waiting: maxWaiting}, sg.awaitCommit)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.gates[ref] == nil {
		g.gates[ref] = sg
	}
	return g.gates[ref]
}

func (g *Gate) allGates() []*saleGate {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return slices.Collect(maps.Values(g.gates))
}

// forget frees the saleGate, unless this node still keeps orders of its sale.
func (g *Gate) forget(sg *saleGate) {
	if g.kept.count(sg.ref) > 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.gates, sg.ref)
}

// MayHold reports whether an order of the sale may be at the gate: it is queued, or it was
// switched to direct and its backlog is still to drain. A nil Gate holds none.
func (g *Gate) MayHold(lane *engine.Lane) bool {
	if g == nil {
		return false
	}
	if lane.GateUnnoticed.Load() { // a request can come before discover has read the sale
		g.saleGate(lane.Ref)
		lane.GateUnnoticed.Store(false)
	}
	return lane.AdmissionQueued() || g.known(lane.Ref) != nil
}

func (g *Gate) committed(changes *sale.Changes) {
	ref := changes.Sale.Ref()
	if g.known(ref) == nil && !needsGate(changes.Sale, changes.Sale.Clock) {
		return
	}
	sg := g.saleGate(ref)
	sg.applied.Store(new(changes.Sale.Gate))
	signal(sg.decided)
	if len(changes.Events) != len(changes.NewOrders) || len(changes.Blocks) > 0 {
		sg.tellOfChange()
		sg.wake()
	}
}

// laneOf returns sale.ErrNoSale if the ledger no longer has the sale.
func (g *Gate) laneOf(ref sale.Ref) (*engine.Lane, error) {
	lane, err := g.Engine.LaneByNumber(ref.Number)
	if err == nil && lane.Ref != ref {
		return nil, sale.ErrNoSale
	}
	return lane, err
}

// needsGate reports whether the sale can still admit anybody through a gate.
func needsGate(s *sale.Sale, now sale.Time) bool {
	return s.Admission == sale.AdmissionQueued && !errors.Is(s.Closed(now), sale.ErrEnded)
}
