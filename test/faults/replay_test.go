package faults

import (
	"encoding/json"
	"slices"
	"sort"
	"strings"
)

// replay is the sale's past as the feed tells it.
type replay struct {
	// free is each item's available units, and taken each buyer's held, paid and waiting ones.
	free, taken map[string]level
	stock       map[string]int64
	versions    map[request][]version
	// reported has the event of each outcome of a payment, by its seq and the outcome.
	reported    map[[2]string]int64
	lastOutcome map[string]string
}

type version struct {
	document
	event int64
}

// level is a number as it was after each event that changed it. It starts at 0.
type level []struct{ event, value int64 }

func (l level) last() int64 {
	if len(l) == 0 {
		return 0
	}
	return l[len(l)-1].value
}

func (l level) plus(event, delta int64) level {
	return append(l, struct{ event, value int64 }{event, l.last() + delta})
}

func (l level) upTo(event int64) level {
	return l[:sort.Search(len(l), func(i int) bool { return l[i].event > event })]
}

// ever reports whether ok held at some point from one event to another.
func (l level) ever(from, to int64, ok func(int64) bool) bool {
	i := len(l.upTo(from))
	for found := ok(l[:i].last()); ; i++ {
		if found || i == len(l) || l[i].event > to {
			return found
		}
		found = ok(l[i].value)
	}
}

func takesUnits(state string) bool { return state == "held" || state == "paid" }

func countsAgainstLimit(state string) bool { return takesUnits(state) || state == "waiting" }

// moves is what the API allows an order to become, and paymentMoves a payment.
var (
	moves = map[string][]string{
		"": {"held", "rejected", "waiting"}, "waiting": {"held", "cancelled", "rejected"},
		"held": {"paid", "cancelled", "expired"}, "paid": {"refunded"}, "cancelled": {"paid"}, "expired": {"paid"},
	}
	paymentMoves = map[string][]string{
		"": {"applied", "failed", "refund_due"}, "failed": {"applied", "refund_due"}, "applied": {"refunded"}, "refund_due": {"refunded"},
	}
)

// replayFeed checks the promises after every event, not only at the end.
func (c *checker) replayFeed() {
	c.replay = replay{
		map[string]level{}, map[string]level{}, map[string]int64{}, map[request][]version{}, map[[2]string]int64{}, map[string]string{},
	}
	writtenOff := map[request]bool{}
	for _, row := range c.payments {
		writtenOff[row.request] = writtenOff[row.request] || row.writtenOff
	}
	for i, e := range c.feed {
		var data document
		if err := json.Unmarshal(e.Data, &data); err != nil || e.Seq != int64(i+1) {
			c.violate(shopHears, "event %d of the feed has the seq %d: %v", i+1, e.Seq, err)
		}
		if c.hasLine {
			c.replayLine(e, data)
		}
		switch subject, _, _ := strings.Cut(e.Type, "."); subject {
		case "order":
			c.replayOrder(e, data, writtenOff[data.request])
		case "payment":
			if before := c.lastOutcome[data.Seq]; !slices.Contains(paymentMoves[before], data.Outcome) {
				c.violate(countsOnce, "event %d takes the payment %s from %q to %q", e.Seq, data.Seq, before, data.Outcome)
			}
			c.lastOutcome[data.Seq], c.reported[[2]string{data.Seq, data.Outcome}] = data.Outcome, e.Seq
			c.changes++
		default:
			for _, i := range data.Items {
				c.move(e, i.SKU, i.Stock-c.stock[i.SKU])
				c.stock[i.SKU] = i.Stock
			}
			if e.Type == "sale.stock_changed" {
				c.changes++
			}
		}
		if c.hasLine {
			c.noteRefusals(e)
		}
	}
}

func (c *checker) move(e event, sku string, units int64) {
	if c.free[sku] = c.free[sku].plus(e.Seq, units); units < 0 && c.free[sku].last() < 0 {
		c.violate(noOversell, "event %d leaves %d of %s", e.Seq, c.free[sku].last(), sku)
	}
}

// latest returns the order as the replay has it so far, which is empty before its first event.
func (c *checker) latest(r request) version {
	if earlier := c.versions[r]; len(earlier) > 0 {
		return earlier[len(earlier)-1]
	}
	return version{}
}

func (c *checker) replayOrder(e event, o document, writtenOff bool) {
	before := c.latest(o.request)
	legal := slices.Contains(moves[before.State], o.State)
	switch {
	case before.State != "" && (o.ID != before.ID || !legal && slices.Contains(moves[""], o.State)):
		c.violate(oneOrder, "event %d makes %v again", e.Seq, o.request)
	case !legal || before.State != "" && o.Version != before.Version+1:
		c.violate(countsOnce, "event %d takes %v from %s v%d to %s v%d", e.Seq, o.request, before.State, before.Version, o.State, o.Version)
	case o.State == "expired" && e.Timestamp.Before(before.ExpiresAt):
		c.violate(countsOnce, "event %d ends a hold at %v, before %v", e.Seq, e.Timestamp, before.ExpiresAt)
	}
	c.versions[o.request] = append(c.versions[o.request], version{o, e.Seq})
	if before.State == "" || o.State == "cancelled" && o.Reason == "buyer" {
		c.changes++
	}
	if units := o.Quantity * change(countsAgainstLimit, before.State, o.State); units != 0 {
		if c.taken[o.Buyer] = c.taken[o.Buyer].plus(e.Seq, units); c.taken[o.Buyer].last() > buyerLimit {
			c.violate(withinLimit, "event %d gives %s %d units", e.Seq, o.Buyer, c.taken[o.Buyer].last())
		}
	}
	if o.State == "refunded" && writtenOff {
		c.stock[o.SKU] -= o.Quantity
	} else if units := o.Quantity * change(takesUnits, before.State, o.State); units != 0 {
		c.move(e, o.SKU, -units)
	}
}

// change is 1 if an order comes into the states that count, -1 if it leaves them, and otherwise 0.
func change(counts func(state string) bool, from, to string) int64 {
	switch {
	case counts(from) == counts(to):
		return 0
	case counts(to):
		return 1
	}
	return -1
}
