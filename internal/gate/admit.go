package gate

import (
	"context"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/sale"
)

// Verdict is the gate's answer to an order request.
type Verdict struct {
	// Err is nil if the order was admitted, ErrKnown, engine.ErrOverloaded, or a reason for which
	// it was not. Such a reason is no answer yet: see Refusal.
	Err error
	// Terms is the sale without its counts, as this node last had it from the gate, or nil.
	Terms *sale.Sale
	// epoch is the gate's, if it judged the request, and events is the last event for which its counts are exact, or 0.
	epoch, events int64
}

// ErrKnown means that the request's order is queued or stored already.
var ErrKnown = errors.New("the gate knows the order")

var (
	errNoGate = &sale.Refusal{
		Code:   "unavailable",
		Detail: "The sale has queued admission, and this node has no --redis. Give it that, or switch the sale to direct.",
	}
	errClosed   = errors.New("the gate is being built")
	errOldCount = errors.New("the buyer is at the limit by a count that is out of date")
	errStale    = errors.New("the request waited too long for Redis")
)

// Admit puts a request that has passed its Check to the gate. If it is admitted, p has its order,
// in the state Queued. For a sale that was switched to direct, it only looks for the order.
// A nil Gate admits nobody.
func (g *Gate) Admit(ctx context.Context, lane *engine.Lane, p *sale.Place) Verdict {
	if g == nil {
		return Verdict{Err: errNoGate}
	}
	sg := g.saleGate(lane.Ref)
	verdict := Verdict{Err: errClosed}
	if order, _ := g.kept.find(sg.ref, p.ID); order != nil {
		verdict.Err = ErrKnown
	} else if lane.AdmissionQueued() {
		t := &ticket{place: p, arrived: time.Now()}
		if err := sg.tickets.Do(context.Background(), t); err != nil {
			return Verdict{Err: engine.Unavailable(err)} // a batch that panicked may have admitted it
		}
		if t.Err == nil {
			p.Order = &t.order
			return t.Verdict
		}
		verdict = t.Verdict
	}
	// A closed gate may still be draining. A direct sale never waits for a Redis that is down.
	if errors.Is(verdict.Err, errClosed) && (lane.AdmissionQueued() || !sg.unreachable.Load()) {
		if order, _, err := sg.queued(ctx, p.ID); err != nil {
			verdict.Err = unknown(err)
		} else if order != nil {
			verdict.Err = ErrKnown
		}
	}
	if t := sg.terms.Load(); t != nil {
		verdict.Terms = t.sale
	}
	return verdict
}

// Refusal returns the answer to a request that the gate did not admit and that repeats no stored
// order. ledger is what the ledger found after the verdict. The gate's reason stands only if it knew
// the sale's events up to known, which covers all that happened before the request came. Nil means
// that the request is to be tried again.
func (g *Gate) Refusal(v Verdict, ledger *sale.FindRepeat, known int64) error {
	s, judged := ledger.Sale, v.epoch != 0
	// Otherwise the gate has counts that this ledger never gave it, as after a restore.
	follows := judged && v.epoch == s.Gate.Epoch && v.events <= s.Events
	// A block makes no event. The ledger would have told of one that is in force.
	current := v.events >= min(known, s.Events) && !errors.Is(v.Err, sale.ErrBlocked) && !errors.Is(v.Err, errOldCount)
	switch {
	case g == nil, follows && current:
		return v.Err
	case !judged && !errors.Is(v.Err, errClosed):
		return unknown(v.Err)
	case ledger.Obstacle != nil && (follows || !needsGate(s, s.Clock)):
		return ledger.Obstacle
	}
	g.saleGate(s.Ref()).wake()
	return nil
}

// ticket is one request on its way through the script.
type ticket struct {
	place   *sale.Place
	arrived time.Time
	// order is what the request would make.
	order sale.Order
	Verdict
}

// verdicts has the script's letters for all but an admission and a look that found nothing.
var verdicts = [256]error{
	'R': ErrKnown, 'O': engine.ErrOverloaded, 'E': sale.ErrEnded, 'P': sale.ErrPaused, 'N': sale.ErrNotStarted,
	'C': sale.ErrPriceChanged, 'L': sale.ErrLimitReached, 'S': sale.ErrSoldOut, 'F': sale.ErrNotEnoughStock, 'B': sale.ErrBlocked,
	'U': errOldCount,
}

// maxTermsTries allows for a node's first batch, and for edits that land between its tries.
const maxTermsTries = 4

func (sg *saleGate) admit(tickets []*ticket) {
	err := errStale
	if time.Since(tickets[len(tickets)-1].arrived) < redisLimit {
		err = sg.judge(tickets)
	}
	if err != nil {
		for _, t := range tickets {
			t.Err = err
		}
	}
}

func (sg *saleGate) judge(tickets []*ticket) error {
	for range maxTermsTries {
		link := newName()
		answer, err := sg.run(context.Background(), admitScript, sg.admitArgs(tickets, link)...)
		if err != nil {
			sg.gate.warn("the gate cannot be reached", sg.ref, err)
			return err
		}
		switch answer[0] {
		case "terms":
			t, err := parseTerms(answer[1])
			if err != nil {
				return err
			}
			sg.terms.Store(t)
		case "judged":
			sg.hand(tickets, link, answer[1], answer[2:])
			return nil
		default:
			return errClosed
		}
	}
	return errClosed
}

func (sg *saleGate) admitArgs(tickets []*ticket, link int64) []any {
	current := sg.terms.Load()
	if current == nil {
		return []any{"", 0, 0, 0, 0, 0, 0, 0, 0}
	}
	s := current.sale
	heads, records := make([]byte, 0, 22*len(tickets)), make([]byte, 0, 96*len(tickets))
	var offers []byte
	offerNumbers := map[offer]uint16{}
	for _, t := range tickets {
		p, start := t.place, len(records)
		item, err := s.ItemFor(p.SKU)
		t.Err = err
		if err == nil {
			t.Err = p.CheckGuards(&s.Settings)
		}
		// A request that is barred goes with quantity 0, to learn whether it is a repeat.
		var quantity, offerNumber uint16
		if t.Err == nil {
			t.order = sale.Order{
				ID: p.ID, Buyer: p.Buyer, Key: p.Key, SKU: s.Items[item].SKU, Quantity: p.Quantity,
				Amount: s.Items[item].Price * p.Quantity, State: sale.Queued, WasQueued: true, Version: 1, QueuedBy: p.By, Metadata: p.Metadata,
				Details: p.MailDetails(&s.Settings),
			}
			quantity, records = uint16(p.Quantity), appendRecord(records, &t.order)
			o, known := current.offerFor(&p.Request, item), false
			if offerNumber, known = offerNumbers[o]; !known {
				offerNumber, offers = uint16(len(offerNumbers)), current.appendOffer(offers, o)
				offerNumbers[o] = offerNumber
			}
		}
		heads = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(appendID(heads, p.ID), offerNumber), quantity)
		heads = binary.BigEndian.AppendUint16(heads, uint16(len(records)-start))
	}
	channel := sg.gate.notices.arrived
	if sg.gate.consumerOf(sg.keys.state()) != nil {
		channel = "" // hand tells the consumer
	}
	return []any{
		current.digest, offers, s.OrdersPerBuyer, s.Paused, s.LimitPerBuyer, sg.gate.Backlog,
		link, sg.seen.Epoch, sg.seen.Entry, heads, records, sg.gate.Backlog - sg.gate.kept.count(sg.ref), channel,
	}
}

// hand gives each ticket its verdict, and keeps the admitted orders. The numbers are the time, the
// epoch, the last entry, the running total of orders and Verdict.events.
func (sg *saleGate) hand(tickets []*ticket, link int64, letters string, numbers []string) {
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(numbers[i], 10, 64) // the script wrote digits
		return n
	}
	now, events := sale.Time(number(0)), number(4)
	sg.seen = sale.GateMark{Epoch: number(1), Entry: number(2), Link: link}
	admitted := make([]*sale.Order, 0, strings.Count(letters, "A"))
	for i, t := range tickets {
		t.epoch, t.events, t.order.CreatedAt = sg.seen.Epoch, events, now
		if letters[i] != '?' {
			t.Err = verdicts[letters[i]]
		}
		if letters[i] == 'A' {
			admitted = append(admitted, &t.order)
		}
	}
	if len(admitted) > 0 {
		sg.gate.kept.add(sg.ref, &keptEntry{GateMark: sg.seen, admitted: number(3), orders: admitted})
		if c := sg.gate.consumerOf(sg.keys.state()); c != nil {
			signal(c.arrived)
		}
	}
	sg.wake()
}
