package faults

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"
)

// sighting ties an event of the feed to the clients' clock.
type sighting struct {
	at    time.Duration
	event int64
}

// timeline says which events an operation can have come between. It uses the order of requests
// and answers alone, so no clock and no delay can make it wrong.
type timeline struct {
	// seen has the newest event that an answer had shown by each time, and unasked the oldest
	// whose order was first asked for at that time or later.
	seen, unasked []sighting
}

func newTimeline(seen, unasked []sighting) timeline {
	for _, list := range [][]sighting{seen, unasked} {
		slices.SortFunc(list, func(a, b sighting) int { return cmp.Compare(a.at, b.at) })
	}
	for i := 1; i < len(seen); i++ {
		seen[i].event = max(seen[i].event, seen[i-1].event)
	}
	for i := len(unasked) - 2; i >= 0; i-- {
		unasked[i].event = min(unasked[i].event, unasked[i+1].event)
	}
	return timeline{seen, unasked}
}

// around returns the last event that was surely committed when o began, and the last that can
// have been when it ended.
func (t timeline) around(o *op) (from, to int64) {
	from, to = 1, math.MaxInt64
	if i := sort.Search(len(t.seen), func(i int) bool { return t.seen[i].at >= o.start }); i > 0 {
		from = t.seen[i-1].event
	}
	if i := sort.Search(len(t.unasked), func(i int) bool { return t.unasked[i].at > o.end }); i < len(t.unasked) {
		to = t.unasked[i].event - 1
	}
	return from, to
}

func (c *checker) checkAnswers() {
	var seen, unasked []sighting
	for i := range c.history {
		if o := &c.history[i]; o.verdict == yes {
			seen = append(seen, sighting{o.end, max(c.eventOf(o), 1)})
		}
	}
	for d, tries := range c.tries {
		if d.verb != order {
			continue
		}
		c.checkRepeats(tries)
		if v := c.versions[d.request]; len(v) > 0 {
			unasked = append(unasked, sighting{earliest(tries).start, v[0].event})
		}
	}
	times := newTimeline(seen, unasked)
	c.backlog = c.newBacklog()
	for i := range c.history {
		o := &c.history[i]
		from, to := times.around(o)
		if c.hasLine && o.verdict == yes {
			c.checkLineAnswer(o, from, to)
		}
		switch {
		case o.verdict == no && !c.couldRefuse(o, from, to):
			c.violate(trueRefusal, "nothing from event %d to %d bears out %v", from, to, o)
		case o.verdict == yes && o.got.Buyer != "" && o.got.Version > 0 && o.got.State != "queued":
			if slices.ContainsFunc(c.versions[o.request], func(v version) bool { return v.event <= from && v.Version > o.got.Version }) {
				c.violate(committed, "event %d was committed before the stale %v", from, o)
			}
		}
	}
}

// eventOf returns the event that a yes has shown to be committed, and reports one that the ledger lacks.
func (c *checker) eventOf(o *op) int64 {
	if o.verb == cancel && (countsAgainstLimit(o.got.State) || o.got.State == "queued") || o.verb == refund && o.got.Outcome != "refunded" {
		c.violate(committed, "a yes did nothing in %v", o)
	}
	switch o.verb {
	case restock:
		if !slices.Contains(c.restocks, restockRow{o.seq, o.sku, o.units}) {
			c.violate(committed, "the table lacks %v", o)
		}
		return 0
	case look, giveValue:
		if o.got.Seed != "" {
			return c.drawn
		}
		return 0
	case pay, refund:
		row, event := c.paymentRows[o.seq], c.reported[[2]string{o.seq, o.got.Outcome}]
		if event == 0 || row.outcome == "" || row.outcome == "failed" && !o.failed {
			c.violate(countsOnce, "the ledger has %+v after %v", row, o)
		}
		return event
	}
	if o.got.State == "queued" {
		return 0
	}
	for _, v := range c.versions[o.request] {
		if v.ID == o.got.ID && v.Version == o.got.Version && v.State == o.got.State && c.orderRows[o.request].version >= v.Version {
			return v.event
		}
	}
	c.violate(committed, "the ledger lacks %v", o)
	return 0
}

// mayBeLost reports whether the answer was a 202 from a time whose data Redis lost. Until its
// node has handed the order over, the other nodes know nothing of it.
func (c *checker) mayBeLost(o *op) bool {
	return o.got.State == "queued" && slices.ContainsFunc(c.losses, o.overlaps)
}

// mayBeGone reports whether Redis lost the 202's order, and the node that kept it was killed before
// it could hand it to the ledger.
func (c *checker) mayBeGone(o *op) bool {
	return o.got.State == "queued" && slices.ContainsFunc(c.losses, func(loss span) bool {
		return o.overlaps(loss) && slices.ContainsFunc(c.deaths[o.node], func(death span) bool {
			return o.start < death.to && death.from < loss.to+handOverLimit
		})
	})
}

// handOverLimit is how long a node that is in service may take to hand over what Redis lost.
const handOverLimit = 5 * time.Second

// checkRepeats looks at all tries of one order request.
func (c *checker) checkRepeats(tries []*op) {
	var id string
	var firsts int
	var promised *op // the earliest yes that every node must know of
	var queued bool
	_, stored := c.orderRows[tries[0].request]
	for _, o := range tries {
		if o.verdict != yes {
			continue
		}
		if !o.replayed && !c.record.queued {
			firsts++
		}
		if id = cmp.Or(id, o.got.ID); id != o.got.ID || firsts > 1 || o.got.request != o.request {
			c.violate(oneOrder, "after %s came another order, %s, in %v", id, o.got.ID, o)
		}
		if !stored && !c.mayBeGone(o) {
			c.violate(committed, "no order came of %v", o)
		}
		if queued = queued || o.got.State == "queued"; !c.mayBeLost(o) && (promised == nil || o.end < promised.end) {
			promised = o
		}
	}
	if queued {
		c.queued++
	}
	if promised == nil {
		if queued && !stored {
			c.excused++
		}
		return
	}
	for _, o := range tries {
		if o.verdict == no && o.got.Code != "overloaded" && o.start > promised.end {
			c.violate(trueRefusal, "after the win %v came %v", promised, o)
		}
	}
}

// couldRefuse reports whether the refusal was true at some point from one event to another.
func (c *checker) couldRefuse(o *op, from, to int64) bool {
	versions := c.versions[o.request]
	stored := len(versions) > 0 && versions[0].event <= from
	ofItem, ofBuyer := c.queuedUnits(o.sku, o, from), c.queuedUnits(o.Buyer, o, from)
	switch string(o.verb) + " " + o.got.Code {
	case string(o.verb) + " overloaded":
		return true
	case "order sold_out":
		return !stored && !o.join && o.sku == scarce && c.free[o.sku].ever(from, to, func(free int64) bool { return free <= ofItem })
	case "order not_enough_stock":
		return !stored && !o.join && o.sku == scarce && c.free[o.sku].ever(from, to, func(free int64) bool { return free > 0 && free-ofItem < o.units })
	case "order limit_reached":
		return !stored && c.taken[o.Buyer].ever(from, to, func(has int64) bool { return has+ofBuyer+o.units > buyerLimit })
	case "order line_first":
		return !stored && !o.join && c.lineFirst[o.sku].ever(from, to, isSet)
	case "order already_waiting":
		return !stored && o.join && c.alreadyWaiting[o.Buyer].ever(from, to, isSet)
	case "order line_full":
		return !stored && o.join && c.lineFull.ever(from, to, isSet)
	case "order not_started", "value not_started":
		return !stored && !o.join && from < c.closed
	case "value wrong_state":
		return o.seq != c.draw.PublicValue && to >= c.closed-1
	case "restock not_enough_stock":
		return c.free[o.sku].ever(from, to, func(free int64) bool { return free+o.units < 0 })
	case "cancel wrong_state":
		return slices.ContainsFunc(versions, func(v version) bool { return v.State == "paid" && v.event <= to })
	case "refund wrong_state":
		return c.reported[[2]string{o.seq, "failed"}] != 0
	case "cancel in_progress", "pay in_progress":
		return c.record.queued && !stored
	case "read not_found", "cancel not_found", "pay not_found":
		return !stored && slices.ContainsFunc(c.tries[deed{verb: order, request: o.request}], c.mayBeLost)
	}
	return false
}
