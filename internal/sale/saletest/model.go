// Package saletest has a plain model of the rules, for property tests of the rules and of the
// ledger. It takes one command at a time, keeps lists, and counts afresh whenever it needs a number.
package saletest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorbuster/doorbuster/internal/sale"
)

type item struct {
	sku                   string
	price, stock, applied int64
	product               string
	limit                 int64
	// A time that is not set is 0.
	startsAt, endsAt sale.Time
	releases         []sale.StockChange
	ordered          bool
}

type order struct {
	id                        sale.OrderID
	buyer, sku, state, reason string
	quantity, amount, version int64
	createdAt, expiresAt      sale.Time
	place                     int64
	note                      string
	// unserved means that it joined the line and got no units.
	unserved bool
	// returned is the units that partial refunds took back, and parcel the key of its fulfillment.
	returned int64
	parcel   string
	erased   bool
}

type payment struct {
	ref                       sale.PaymentRef
	order                     *order
	amount                    int64
	currency, outcome, reason string
	charged                   int64
	byProvider                bool
	refunds                   []*refund
}

// Model is one sale in USD.
type Model struct {
	// Now is the time of the next batch.
	Now sale.Time

	ids *sale.IDs
	ref sale.Ref
	// floor is below every version from the last restore on.
	floor                int64
	createdAt            sale.Time
	actor                sale.Actor
	startsAt, endsAt     sale.Time
	limit, hold, version int64
	paused, needPass     bool
	gate                 sale.GateMark
	items                []*item
	orders               []*order
	payments             []*payment
	calledOff            map[string]bool
	stockChanges         map[string]sale.StockChange
	line                 waitingLine
	// ordersCap is orders_per_buyer, and membersFrom the start of the one group, or 0.
	ordersCap   int64
	membersFrom sale.Time
	membersOnly bool
	blocked     []string
	events      []string
}

func find[T any](list []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		return list[i]
	}
	return nil
}

func (m *Model) order(id sale.OrderID) *order {
	return find(m.orders, func(o *order) bool { return o.id == id })
}

func (m *Model) item(sku string) *item {
	return find(m.items, func(i *item) bool { return i.sku == sku })
}

func (m *Model) payment(ref sale.PaymentRef) *payment {
	return find(m.payments, func(p *payment) bool { return p.ref == ref })
}

// units counts the orders of a buyer or of a SKU that are in one of the states.
func (m *Model) units(buyerOrSKU string, states ...string) (units int64) {
	for _, o := range m.orders {
		if (o.buyer == buyerOrSKU || o.sku == buyerOrSKU) && slices.Contains(states, o.state) {
			units += o.quantity - o.returned
		}
	}
	return units
}

func (m *Model) available(i *item) int64 { return i.stock - m.units(i.sku, "held", "paid") }

func (m *Model) cannotTake(o *order) string {
	switch left := m.available(m.item(o.sku)); {
	case m.isBlocked(o.buyer):
		return "not_eligible"
	case m.overLimit(o):
		return "limit_reached"
	case left == 0:
		return "sold_out"
	case left < o.quantity:
		return "not_enough_stock"
	case m.lineGoesFirst(o):
		return "line_first"
	}
	return ""
}

func (m *Model) emit(kind string, data fmt.Stringer) {
	m.events = append(m.events, fmt.Sprint(len(m.events)+1, " ", kind, " ", m.Now, " ", m.actor, " ", data))
}

func (m *Model) move(o *order, state, reason string) {
	o.state, o.reason = state, reason
	o.version = max(o.version, m.floor) + 1
	m.emit("order."+state, o)
}

func (m *Model) add(o *order) {
	m.orders = append(m.orders, o)
	if i := m.item(o.sku); i != nil {
		i.ordered = true
	}
}

func (m *Model) grant(o *order) {
	m.add(o)
	m.give(o, m.hold)
}

func (m *Model) give(o *order, hold int64) {
	if o.amount == 0 {
		m.move(o, "paid", "")
		return
	}
	o.expiresAt = m.Now + sale.Time(1000*hold)
	m.move(o, "held", "")
}

func (m *Model) repeat(r sale.Request, o *order) string {
	sku := r.SKU
	if sku == "" && (o.sku == m.items[0].sku || m.item(o.sku) == nil) {
		sku = o.sku
	}
	switch {
	case sku == "" && len(m.items) > 1, sku != "" && sku != o.sku && m.item(sku) == nil:
		return "invalid"
	case sku != o.sku || r.Quantity != o.quantity:
		return "idempotency_key_reused"
	}
	return "again " + o.String()
}

func (m *Model) place(c *sale.Place) string {
	if c.JoinLine && !m.line.on {
		return "invalid"
	}
	if o := m.order(c.ID); o != nil {
		return m.repeat(c.Request, o)
	}
	o, refusal := m.reach(c)
	if refusal != "" {
		return refusal
	}
	if refusal := m.cannotTake(o); refusal == "limit_reached" || refusal != "" && !c.JoinLine {
		return refusal
	} else if refusal != "" {
		return m.join(o)
	}
	m.grant(o)
	return o.String()
}

// reach returns the order that a new request asks for, or what stops it before limits and stock.
func (m *Model) reach(c *sale.Place) (*order, string) {
	i, member := m.item(c.SKU), slices.Contains(c.Groups, "members")
	if c.SKU == "" && len(m.items) == 1 {
		i = m.items[0]
	}
	switch {
	case i == nil:
		return nil, "invalid"
	case m.isBlocked(c.Buyer):
		return nil, "not_eligible"
	case c.PassExpired:
		return nil, "pass_invalid"
	case m.needPass && !c.HasPass:
		return nil, "pass_required"
	case m.membersOnly && !member:
		return nil, "not_eligible"
	case m.ended(i):
		return nil, "ended"
	case m.paused:
		return nil, "paused"
	case m.Now < i.startsAt, m.Now < m.startsAt && (!c.JoinLine || !m.takesEntries()) && (!member || m.membersFrom == 0 || m.Now < m.membersFrom):
		return nil, "not_started"
	case c.Price != nil && *c.Price != i.price:
		return nil, "price_changed"
	}
	return &order{id: c.ID, buyer: c.Buyer, sku: i.sku, quantity: c.Quantity, amount: c.Quantity * i.price, createdAt: m.Now}, ""
}

func (m *Model) cancel(c *sale.Cancel) string {
	o, admin := m.order(c.ID), c.AsAdmin
	switch {
	case o == nil || !admin && (o.buyer != c.Buyer || o.erased):
		return "not_found"
	case o.state == "refunded", o.state == "paid" && (!admin || o.amount > 0):
		return "wrong_state"
	case admin && o.state != "rejected" && o.reason != "admin":
		m.move(o, "cancelled", "admin")
	case o.state == "held" || o.state == "waiting":
		m.move(o, "cancelled", "buyer")
	}
	return o.String()
}

func (m *Model) extend(c *sale.Extend) string {
	o := m.order(c.ID)
	switch {
	case c.Until-m.Now > 7*24*3600*1000:
		return "invalid"
	case o == nil:
		return "not_found"
	case o.state != "held":
		return "wrong_state"
	case c.Until > o.expiresAt:
		o.expiresAt = c.Until
		o.version = max(o.version, m.floor) + 1
		m.emit("order.extended", o)
	}
	return o.String()
}

func (m *Model) expire() string {
	for _, o := range m.orders {
		if o.state == "held" && o.expiresAt <= m.Now {
			m.move(o, "expired", "")
		}
	}
	return ""
}

func (m *Model) pay(c *sale.Pay) string {
	o, p, currency := m.order(c.Order), m.payment(c.PaymentRef), strings.ToUpper(c.Currency)
	switch {
	case o == nil:
		return "not_found"
	case p == nil:
		p = &payment{ref: c.PaymentRef, order: o}
		m.payments = append(m.payments, p)
	case p.order != o:
		return "payment_conflict"
	case !c.Succeeded:
		return "again " + p.String()
	case p.outcome == "failed":
	case p.amount == c.Amount && p.currency == currency:
		if c.Through != nil && !p.byProvider && p.outcome != "refunded" && p.sum("done") < c.Through.Charged {
			p.takenByProvider(c.Through)
		}
		return "again " + p.String()
	default:
		return "payment_conflict"
	}
	p.amount, p.currency, p.outcome = c.Amount, currency, "refund_due"
	switch {
	case !c.Succeeded:
		p.outcome = "failed"
	case o.unserved:
		p.reason = "not_held"
	case c.Amount != o.amount || currency != "USD":
		p.reason = "wrong_amount"
	case o.state == "held":
		p.outcome = "applied"
	case o.state == "paid" || o.state == "refunded":
		p.reason = "duplicate"
	case (o.state == "expired" || o.state == "cancelled" && o.reason != "admin") && m.cannotTake(o) == "":
		p.outcome = "applied"
	default:
		p.reason = "too_late"
	}
	if p.charged, p.byProvider = c.Amount, false; c.Through != nil {
		p.takenByProvider(c.Through)
	}
	m.emit("payment."+p.outcome, p)
	if p.outcome == "applied" {
		m.move(o, "paid", "")
	} else if p.outcome == "failed" && o.state == "held" {
		m.move(o, "cancelled", "payment_failed")
	}
	return p.String()
}
