package orders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/gate"
	"github.com/doorbuster/doorbuster/internal/lib/sleep"
	"github.com/doorbuster/doorbuster/internal/sale"
)

const (
	// gateWait is how long a request waits for a gate that is being built or is behind the ledger, and
	// gatePoll is how often it looks. A gate of 100,000 orders is built in under a second.
	gateWait = 8 * time.Second
	gatePoll = 20 * time.Millisecond
)

var errGateBehind = errors.New("the gate has not caught up with the ledger")

// Place gives p its id and then its order: a new one, which may be queued, or the one that it
// repeats. Otherwise the error is a refusal. Its waits are bounded, and ctx never ends a decision.
func (s *Service) Place(ctx context.Context, lane *engine.Lane, p *sale.Place) error {
	p.ID = s.Engine.IDs.Order(lane.Ref, p.Buyer, p.Key)
	err := s.decide(ctx, lane, p)
	if errors.Is(err, sale.ErrAttemptNotCounted) {
		return s.decideCounted(ctx, lane, p)
	}
	return err
}

// decide sends the request to the lane or through the gate. It may be called again with the same p.
func (s *Service) decide(ctx context.Context, lane *engine.Lane, p *sale.Place) error {
	// A queued sale has no line. The ledger says so, or knows that the sale is direct by now.
	if !s.Gate.MayHold(lane) && !lane.AdmissionQueued() || p.JoinLine && lane.AdmissionQueued() {
		return lane.Do(p)
	}
	if err := p.Check(); err != nil {
		return err
	}
	var known int64 // the sale's events at the first look, so that later ones prolong no wait
	for start, pause := time.Now(), gatePoll; ; pause = min(pause+gatePoll, 10*gatePoll) {
		p.Order, p.Replayed = nil, false
		verdict := s.Gate.Admit(ctx, lane, p)
		if verdict.Err == nil || errors.Is(verdict.Err, engine.ErrOverloaded) {
			return verdict.Err
		}
		if errors.Is(verdict.Err, gate.ErrKnown) {
			return s.findKnown(ctx, lane, p, verdict.Terms)
		}
		found, err := findStored(lane, p)
		if err != nil || p.Order != nil {
			return err
		}
		if !lane.AdmissionQueued() {
			return lane.Do(p)
		}
		known = cmp.Or(known, p.Sale.Events)
		if err := s.Gate.Refusal(verdict, found, known); err != nil {
			return err
		}
		if time.Since(start) > gateWait || sleep.For(ctx, pause) != nil {
			return fmt.Errorf("%w: %w", engine.ErrUnavailable, errGateBehind)
		}
	}
}

// findStored gives p the order that it repeats, and the sale as it is now. The ledger is asked
// although the gate knows no such order, since Redis may have lost that.
func findStored(lane *engine.Lane, p *sale.Place) (*sale.FindRepeat, error) {
	find := &sale.FindRepeat{Request: p.Request, Clearance: p.Clearance}
	err := lane.Do(find)
	if errors.Is(err, engine.ErrOverloaded) {
		return nil, engine.ErrUnavailable // the gate was tried
	}
	p.Order, p.Replayed, p.Sale = find.Order, find.Replayed, find.Sale
	return find, err
}

// findKnown gives p the order that the gate knows. That needs no commit, and for a queued order no
// database. terms may be nil.
func (s *Service) findKnown(ctx context.Context, lane *engine.Lane, p *sale.Place, terms *sale.Sale) error {
	receipt, err := s.Gate.Receipt(ctx, lane, p.ID, 0)
	if errors.Is(err, sale.ErrNoOrder) { // its entry is lost, and the gate is about to be rebuilt
		return engine.ErrUnavailable
	}
	if err == nil && terms == nil {
		terms, _, err = lane.Sale(ctx)
	}
	if err == nil {
		err = p.Repeats(receipt.Order, terms)
	}
	if err == nil {
		p.Order, p.Replayed = receipt.Order, true
	}
	return err
}
