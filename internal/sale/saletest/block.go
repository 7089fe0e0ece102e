package saletest

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/doorbuster/doorbuster/internal/sale"
)

func (m *Model) drawBlock(t *rapid.T) *sale.BlockBuyers {
	c := &sale.BlockBuyers{Lift: pick(t, false, len(m.blocked) > 0), By: m.actor}
	for range pick(t, 1, 1, 2) {
		buyer := m.target(t).buyer
		if c.Lift {
			buyer = pick(t, append([]string{buyer}, m.blocked...)...)
		}
		c.Buyers, c.Hashes = append(c.Buyers, buyer), append(c.Hashes, m.ids.Buyer(m.ref, buyer))
	}
	return c
}

func (m *Model) isBlocked(buyer string) bool { return slices.Contains(m.blocked, buyer) }

func (m *Model) block(c *sale.BlockBuyers) string {
	changed, cancelled := 0, 0
	for _, buyer := range c.Buyers {
		switch at := slices.Index(m.blocked, buyer); {
		case c.Lift && at >= 0:
			m.blocked, changed = slices.Delete(m.blocked, at, at+1), changed+1
		case !c.Lift && at < 0:
			m.blocked, changed = append(m.blocked, buyer), changed+1
		}
	}
	for _, o := range m.orders {
		if !c.Lift && slices.Contains(c.Buyers, o.buyer) && (o.state == "held" || o.state == "waiting") {
			m.move(o, "cancelled", "admin")
			cancelled++
		}
	}
	return line(changed, cancelled)
}

func (m *Model) findRepeat(r sale.Request) string {
	if o := m.order(r.ID); o != nil {
		return m.repeat(r, o)
	}
	o, obstacle := m.reach(&sale.Place{Request: r})
	if obstacle == "" {
		obstacle = m.cannotTake(o)
	}
	if obstacle == "" || m.isBlocked(r.Buyer) {
		return obstacle
	}
	return "stopped by " + obstacle
}
