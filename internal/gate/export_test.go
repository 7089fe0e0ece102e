package gate

import (
	"context"
	"time"
)

// The scripts around which tests step in.
var AdmitScript, PushScript, ResetScript, RetireScript = admitScript, pushScript, resetScript, retireScript

// WaitForTheStream keeps the node from handing orders over just because a test holds them up.
func (g *Gate) WaitForTheStream() { g.patience.Store(int64(time.Hour)) }

// Nudge has this node contend for the sale's stream, and look at it.
func (g *Gate) Nudge(saleID string) {
	for _, sg := range g.allGates() {
		if sg.ref.ID == saleID {
			sg.wake()
			if c := g.consumerOf(sg.keys.state()); c != nil {
				signal(c.arrived)
			}
		}
	}
}

// Watch compares each gate with the ledger once.
func (g *Gate) Watch(ctx context.Context) { g.watch(ctx) }

// Sales returns how many sales the Gate has in memory.
func (g *Gate) Sales() int { return len(g.allGates()) }

// Kept returns how many queued orders the node keeps.
func (g *Gate) Kept() int64 {
	_, orders := g.kept.refs()
	return orders
}

// WatchLate is a watch that asked Redis before any gate was opened, and asks the ledger only now.
func (g *Gate) WatchLate(ctx context.Context) {
	statuses := map[*saleGate]status{}
	for _, sg := range g.allGates() {
		statuses[sg] = status{}
	}
	g.compare(ctx, time.Now(), statuses)
}
