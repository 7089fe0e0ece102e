package faults

import (
	"cmp"
	"slices"
	"time"
)

// backlog bounds the units that a gate can have counted as queued, for each item and each buyer.
type backlog struct {
	// asked sums the stored orders' units by the time of their first request, and decided by their first event.
	asked, decided map[string]level
}

func (c *checker) newBacklog() backlog {
	type stored struct {
		*op
		event int64
	}
	var orders []stored
	for d, tries := range c.tries {
		if v := c.versions[d.request]; d.verb == order && len(v) > 0 {
			orders = append(orders, stored{earliest(tries), v[0].event})
		}
	}
	sum := func(at func(stored) int64) map[string]level {
		slices.SortFunc(orders, func(a, b stored) int { return cmp.Compare(at(a), at(b)) })
		sums := map[string]level{}
		for _, o := range orders {
			for _, name := range []string{o.sku, o.Buyer} {
				sums[name] = sums[name].plus(at(o), o.units)
			}
		}
		return sums
	}
	return backlog{sum(func(o stored) int64 { return int64(o.start) }), sum(func(o stored) int64 { return o.event })}
}

func earliest(tries []*op) *op {
	return slices.MinFunc(tries, func(a, b *op) int { return cmp.Compare(a.start, b.start) })
}

// most returns the units of the item or buyer that were asked for by that time and undecided at that event.
func (b backlog) most(name string, by time.Duration, event int64) int64 {
	return b.asked[name].upTo(int64(by)).last() - b.decided[name].upTo(event).last()
}

// queuedUnits returns the most units of the item or buyer that the gate may have added to the
// ledger's when it refused o. Orders that Redis then lost left no trace, so they may be any number.
func (c *checker) queuedUnits(name string, o *op, from int64) int64 {
	switch {
	case !c.record.queued:
		return 0
	case slices.ContainsFunc(c.losses, o.overlaps):
		return 1e9
	}
	return c.backlog.most(name, o.end, from)
}

func (o *op) overlaps(s span) bool { return o.start < s.to && o.end > s.from }
