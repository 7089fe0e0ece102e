package gate

import (
	"context"
	"errors"
	"time"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/lib/sleep"
	"github.com/doorbuster/doorbuster/internal/sale"
)

const (
	// rushPause lets entries gather while they come faster than one commit takes. Nobody's answer
	// waits for it, and a commit of a thousand orders costs each far less than one of a hundred.
	rushPause = 40 * time.Millisecond
	// retryPause follows a failure of Redis or the database.
	retryPause = 200 * time.Millisecond
	// receiveEntries and commitOrders bound one read of the stream and one commit. Payments wait
	// behind at most one such commit.
	receiveEntries = 64
	commitOrders   = 4096
)

// contend consumes the sale's stream whenever this node gets the lease, while there is work.
func (sg *saleGate) contend(ctx context.Context) {
	defer sg.contending.Store(false)
	for ctx.Err() == nil && sg.wantedFor() > 0 {
		switch err := sg.hold(ctx); {
		case errors.Is(err, sale.ErrNoSale):
			return
		case err != nil && ctx.Err() == nil:
			sg.gate.warn("the gate's consumer starts over", sg.ref, err)
			_ = sleep.For(ctx, retryPause)
		}
	}
}

func (sg *saleGate) hold(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	lease, err := sg.gate.leases.Acquire(waiting, saleName(sg.ref))
	if err != nil {
		if waiting.Err() != nil { // another node is at it
			return nil
		}
		return err
	}
	defer func() { _ = lease.Release() }() // it runs out by itself
	holding, stop := context.WithCancel(lease.Context())
	defer stop()
	defer context.AfterFunc(ctx, stop)()

	c := &consumer{saleGate: sg, arrived: make(chan struct{}, 1), changed: make(chan struct{}, 1), unsettled: make(chan observation, 1)}
	sg.gate.consumers.Store(sg.keys.state(), c)
	defer sg.gate.consumers.CompareAndDelete(sg.keys.state(), c)
	return c.consume(holding)
}

// consumer is one node's turn at a sale's stream. It alone feeds the lane and writes levels.
// A failure ends the turn, and the next one starts from what Redis and the ledger say.
type consumer struct {
	*saleGate
	lane *engine.Lane
	// arrived tells of new entries, changed of a change to push, and unsettled of a watch that
	// found the gate and the ledger apart.
	arrived, changed chan struct{}
	unsettled        chan observation
	// epoch is the ledger's. It fences this consumer off once a successor has rebuilt the gate.
	epoch int64
	// busy means that it has committed since the last observation.
	busy bool
	levels
}

// observation is what a watch saw of a gate, and then of its sale.
type observation struct {
	began          time.Time
	gate           status
	events, blocks int64
	needsGate      bool
}

// consumerOf returns this node's consumer of the sale with that state key, or nil.
func (g *Gate) consumerOf(stateKey string) *consumer {
	found, _ := g.consumers.Load(stateKey)
	c, _ := found.(*consumer)
	return c
}

func (c *consumer) consume(ctx context.Context) (err error) {
	if c.lane, err = c.gate.laneOf(c.ref); err != nil {
		return err
	}
	at, err := c.status(ctx)
	if err != nil {
		return err
	}
	s, now, err := c.sale(ctx)
	if err != nil {
		return err
	}
	c.epoch, c.levels = s.Gate.Epoch, levelsAt(at)
	switch {
	case !needsGate(s, now):
		err = errRetired
	case !at.Open || at.Epoch != c.epoch:
		err = errDiverged
	default:
		err = c.follow(ctx)
	}
	for errors.Is(err, errDiverged) {
		if err = c.rebuild(ctx); err != nil {
			return err
		}
		err = c.follow(ctx)
	}
	if errors.Is(err, errRetired) {
		return c.retire(ctx)
	}
	return err
}

func (c *consumer) sale(ctx context.Context) (*sale.Sale, sale.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, engine.StepLimit)
	defer cancel()
	return c.lane.Sale(ctx)
}

// follow keeps the ledger up with the stream and the gate up with the ledger, while it is wanted.
func (c *consumer) follow(ctx context.Context) error {
	c.wake()
	signal(c.arrived)
	err := c.pushLevels(ctx, false)
	for err == nil && c.wantedFor() > 0 {
		select {
		case <-c.arrived:
			err = c.keepUp(ctx)
		case <-c.changed:
			err = c.pushLevels(ctx, false)
		case seen := <-c.unsettled:
			err = c.settle(ctx, seen)
		case <-time.After(c.wantedFor()):
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

func (c *consumer) keepUp(ctx context.Context) error {
	start := time.Now()
	entries, err := c.decideOldest(ctx)
	if entries == receiveEntries {
		signal(c.arrived)
	} else if entries > 1 {
		_ = sleep.For(ctx, rushPause-time.Since(start))
	}
	return err
}

// settle spares a busy sale the push if only orders on their way keep gate and ledger apart.
// Each of its commits shows that the two still share a past.
func (c *consumer) settle(ctx context.Context, seen observation) error {
	if seen.gate.Admitted != seen.gate.Decided {
		if err := c.keepUp(ctx); err != nil {
			return err
		}
	}
	if seen.began.Before(c.pushed) { // on a slow node, each push would otherwise ask for the next
		return nil
	}
	inStep := c.busy && seen.needsGate && seen.events <= c.events && seen.blocks == c.blocks && seen.gate.Open && seen.gate.Push == c.push
	c.busy = false
	if inStep {
		return nil
	}
	return c.pushLevels(ctx, false)
}

// decideOldest has the first entries of the stream decided, and removes each after its commit.
// It returns how many it read.
func (c *consumer) decideOldest(ctx context.Context) (int, error) {
	read, err := c.oldest(ctx)
	if err != nil {
		return 0, err
	}
	var outcome error
	for messages := read; len(messages) > 0; {
		var admits []sale.Command
		var ids []any
		var last *entry
		for orders := 0; len(messages) > 0 && orders < commitOrders; messages = messages[1:] {
			body, _ := messages[0].Values[bodyField].(string)
			e, admit, bad := c.decode(body)
			if bad != nil {
				if err := c.setAside(ctx, messages[0].ID, body, bad); err != nil {
					return 0, err
				}
				continue
			}
			admits, ids, last, orders = append(admits, admit), append(ids, messages[0].ID), e, orders+len(e.Orders)
		}
		if last == nil {
			continue
		}
		if err := c.commit(admits); errors.Is(err, errDiverged) {
			outcome = err
		} else if err != nil {
			return 0, err
		}
		if err := c.remove(ctx, last, ids); err != nil {
			return 0, err
		}
	}
	return len(read), outcome
}

func (c *consumer) decode(body string) (*entry, *sale.Admit, error) {
	e, err := decodeEntry(c.ref.Number, body, admitBatch)
	if err != nil {
		return nil, nil, err
	}
	admit := &sale.Admit{Entry: e.GateEntry, Epoch: c.epoch}
	return e, admit, admit.Check()
}

func (c *consumer) commit(admits []sale.Command) (outcome error) {
	if err := c.lane.DoAll(admits); err != nil {
		return err
	}
	stored := make([]keptName, len(admits))
	for i, command := range admits {
		admit := command.(*sale.Admit)
		if err := admit.Refused(); err != nil {
			return err
		}
		stored[i].link = admit.Entry.Link
		c.recount(admit.Repeated...)
		c.recount(admit.Rejected...)
		c.skip(span{admit.EventsBefore, admit.EventsAfter})
		if admit.Diverged {
			outcome = errDiverged
		}
	}
	c.busy = true
	c.gate.kept.release(c.ref, stored...)
	return outcome
}
