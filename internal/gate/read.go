package gate

import (
	"context"
	"errors"
	"time"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/ledger"
	"github.com/doorbuster/doorbuster/internal/lib/sleep"
	"github.com/doorbuster/doorbuster/internal/sale"
)

const (
	// ledgerPatience is how long the ledger gets to say that an order in the stream is decided.
	// After that, as in a stall, the order is reported as queued.
	ledgerPatience = 500 * time.Millisecond
	// decisionPoll is how soon a waiting buyer learns of another node's commit.
	decisionPoll = 50 * time.Millisecond
	// rereadEvery is how soon a waiting buyer learns of a hand-over, which moves no mark.
	rereadEvery = time.Second
	// pushPoll is how often an edit looks whether it has reached the gate.
	pushPoll = 5 * time.Millisecond
	// pushWait is the time that a change is promised to take to reach the gate.
	pushWait = time.Second
)

var (
	errRedisDown = errors.New("the last check of Redis failed")
	errKeptFull  = errors.New("this node keeps as many queued orders as --gate-backlog allows")
)

// finding is a search of the stream for one order.
type finding struct {
	id      sale.OrderID
	arrived time.Time
	// entry has that order alone.
	entry *entry
	err   error
}

// queued returns the order and its entry's mark if this node keeps it or the stream has it, and
// otherwise nil. The node then keeps it, since it is about to answer that it is queued.
func (sg *saleGate) queued(ctx context.Context, id sale.OrderID) (*sale.Order, sale.GateMark, error) {
	kept := &sg.gate.kept
	if order, mark := kept.find(sg.ref, id); order != nil {
		return order, mark, nil
	}
	f := &finding{id: id, arrived: time.Now()}
	if err := sg.finds.Do(ctx, f); err != nil {
		return nil, sale.GateMark{}, err
	}
	if f.err != nil || f.entry == nil {
		return nil, sale.GateMark{}, f.err
	}
	if kept.count(sg.ref) >= sg.gate.Backlog {
		return nil, sale.GateMark{}, errKeptFull
	}
	order := &f.entry.Orders[0]
	kept.add(sg.ref, &keptEntry{GateMark: f.entry.GateMark, only: id, admitted: f.entry.admitted, orders: []*sale.Order{order}})
	return order, f.entry.GateMark, nil
}

func (sg *saleGate) find(findings []*finding) {
	args := []any{headSize, maxRecord}
	for _, f := range findings {
		args = append(args, appendID(nil, f.id))
	}
	ctx, cancel := context.WithDeadline(context.Background(), findings[len(findings)-1].arrived.Add(redisLimit))
	defer cancel()
	found, err := sg.run(ctx, findScript, args...)
	for i, f := range findings {
		f.err = err
		if err == nil && found[i] != "" {
			f.entry, f.err = decodeEntry(sg.ref.Number, found[i], 1)
		}
	}
}

// Receipt returns an order from the ledger or from the gate, and waits up to that long for a
// queued one to be decided.
func (g *Gate) Receipt(ctx context.Context, lane *engine.Lane, id sale.OrderID, wait time.Duration) (ledger.Receipt, error) {
	sg := g.saleGate(lane.Ref)
	receipt, mark, err := sg.receipt(ctx, lane, id)
	if err != nil || receipt.Order.State != sale.Queued || wait == 0 {
		return receipt, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	defer context.AfterFunc(g.waits, cancel)()
	for read := time.Now(); waiting.Err() == nil; {
		applied := new(sale.GateMark)
		if sg.waiters.Do(waiting, applied) != nil {
			break
		}
		if applied.Epoch == 0 || applied.Epoch == mark.Epoch && applied.Entry < mark.Entry && time.Since(read) < rereadEvery {
			continue
		}
		read = time.Now()
		if receipt, mark, err = sg.receipt(ctx, lane, id); err != nil || receipt.Order.State != sale.Queued {
			break
		}
	}
	return receipt, err
}

// EndWaits answers all who wait for a decision, now and from now on, so that a node can stop.
func (g *Gate) EndWaits() { g.stopWaits() }

// receipt asks the gate first. An entry leaves it only after its commit, so an order that
// moves in between is still found.
func (sg *saleGate) receipt(ctx context.Context, lane *engine.Lane, id sale.OrderID) (ledger.Receipt, sale.GateMark, error) {
	waiting, mark := sg.gate.kept.find(sg.ref, id)
	gateErr := errRedisDown
	if waiting == nil && !sg.unreachable.Load() {
		waiting, mark, gateErr = sg.queued(ctx, id)
	}
	if waiting != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, ledgerPatience)
		defer cancel()
	}
	receipt, err := lane.Receipt(ctx, id)
	switch {
	case err == nil || errors.Is(err, sale.ErrNoSale):
		return receipt, sale.GateMark{}, err
	case waiting != nil:
		sg.wake()
		return ledger.Receipt{Order: waiting}, mark, nil
	case gateErr != nil && errors.Is(err, sale.ErrNoOrder):
		err = unknown(gateErr)
	}
	return receipt, sale.GateMark{}, err
}

// awaitCommit tells all waiters how far the ledger has come. They get the zero mark if that is
// not known.
func (sg *saleGate) awaitCommit(marks []*sale.GateMark) {
	select {
	case <-sg.decided:
	case <-time.After(decisionPoll):
	}
	var applied sale.GateMark
	if own := sg.applied.Load(); own != nil && sg.gate.consumerOf(sg.keys.state()) != nil {
		applied = *own
	} else if read := (&markRead{ref: sg.ref}); sg.gate.markReads.Do(context.Background(), read) == nil {
		applied = read.mark
	}
	for _, mark := range marks {
		*mark = applied
	}
}

// markRead asks for the ledger's mark of a sale that another node consumes. All sales share a query.
type markRead struct {
	ref  sale.Ref
	mark sale.GateMark
}

func (g *Gate) readMarks(reads []*markRead) {
	refs := make([]sale.Ref, len(reads))
	for i, r := range reads {
		refs[i] = r.ref
	}
	ctx, cancel := context.WithTimeout(context.Background(), engine.StepLimit)
	defer cancel()
	sales, _ := g.Engine.FindSales(ctx, refs...) // the waiters ask again
	for _, r := range reads {
		if s := sales[r.ref]; s != nil {
			r.mark = s.Gate
		}
	}
}

// BacklogOf returns how many orders are admitted and undecided, and the age of the oldest.
func (g *Gate) BacklogOf(ctx context.Context, s *sale.Sale) (orders int64, age time.Duration, err error) {
	sg := g.saleGate(s.Ref())
	if sg.unreachable.Load() {
		return 0, 0, errRedisDown
	}
	at, err := sg.status(ctx)
	if err != nil || at.Admitted == at.Decided {
		return 0, 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, redisLimit)
	defer cancel()
	millis, err := ageScript.Run(ctx, g.Redis, sg.keys[:]).Int64()
	return at.Admitted - at.Decided, time.Duration(millis) * time.Millisecond, err
}

// AwaitPush returns once the gate has the sale as given or later, so that an operator's change
// holds from its answer on. It gives up after a second, or at once if Redis is down.
func (g *Gate) AwaitPush(ctx context.Context, s *sale.Sale) {
	sg := g.known(s.Ref())
	if sg == nil || sg.unreachable.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, pushWait)
	defer cancel()
	for gated := needsGate(s, s.Clock); ; _ = sleep.For(ctx, pushPoll) {
		if at, err := sg.status(ctx); err != nil || gated && at.Open && at.Events >= s.Events && at.Blocks >= s.Blocks || !gated && at.Epoch == 0 {
			return
		}
	}
}
