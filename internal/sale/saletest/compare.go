package saletest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/doorbuster/doorbuster/internal/sale"
)

// The model and the real thing are each written out as text, and the texts are compared.

func line(values ...any) string { return "[" + strings.TrimSpace(fmt.Sprintln(values...)) + "]" }

func (o *order) String() string {
	return line(o.id, o.shownBuyer(), o.sku, o.quantity, o.amount, o.state, o.reason, o.version, o.createdAt, o.expiresAt, o.place, o.returned, o.parcel != "")
}

func orderText(o *sale.Order) string {
	if o == nil {
		return ""
	}
	return line(o.ID, o.Buyer, o.SKU, o.Quantity, o.Amount, o.State, o.Reason, o.Version, o.CreatedAt, o.ExpiresAt, max(o.Place, 0), o.RefundedQuantity, o.Fulfillment != nil)
}

func (p *payment) String() string {
	text := line(p.ref, p.order.id, p.order.shownBuyer(), p.amount, p.charged, p.sum("done"), p.currency, p.outcome, p.reason)
	for _, r := range p.refunds {
		text += line(r.amount, r.quantity, r.state)
	}
	return text
}

func paymentText(p *sale.Payment) string {
	if p == nil {
		return ""
	}
	text := line(p.PaymentRef, p.Order, p.Buyer, p.Amount, p.Charged, p.RefundedAmount(), p.Currency, p.Outcome, p.Reason)
	for _, r := range p.Refunds {
		text += line(r.Amount, r.Quantity, r.State)
	}
	return text
}

func (m *Model) String() string {
	text := line(m.version, m.startsAt, m.endsAt, m.limit, m.hold, m.paused, m.needPass, m.line.on, m.line.draw, m.line.source, m.line.maxWaiting, m.line.maxHeld, m.line.hold)
	for _, i := range m.items {
		waiting, serving := m.itemLine(i.sku)
		text += line(i.product, i.limit, i.startsAt, i.endsAt, len(i.releases), waiting, serving, i.sku, i.price, i.stock, m.available(i), m.units(i.sku, "held"), m.units(i.sku, "paid"))
	}
	return text
}

func saleText(s *sale.Sale) string {
	if s == nil {
		return ""
	}
	text := line(s.Version, s.StartsAt, s.EndsAt, s.LimitPerBuyer, s.HoldSeconds, s.Paused, s.Guards.Pass,
		s.Line.Enabled, s.Line.Draw, s.Line.PublicSource, s.Line.MaxWaiting, s.Line.MaxHeld, s.Line.HoldSeconds)
	for _, i := range s.Items {
		text += line(i.Product, i.LimitPerBuyer, i.StartsAt, i.EndsAt, len(i.Pending()),
			i.LineOrZero().Waiting, i.LineOrZero().Serving, i.SKU, i.Price, i.Stock, i.Available, i.Held, i.Sold)
	}
	return text
}

func answerText(command sale.Command) string {
	if refusal, ok := errors.AsType[*sale.Refusal](command.Refused()); ok {
		return refusal.Code
	} else if err := command.Refused(); err != nil {
		return err.Error()
	}
	again := map[bool]string{true: "again "}
	switch c := command.(type) {
	case *sale.Place:
		return again[c.Replayed] + orderText(c.Order)
	case *sale.FindRepeat:
		if obstacle, found := errors.AsType[*sale.Refusal](c.Obstacle); found {
			return "stopped by " + obstacle.Code
		}
		return again[c.Replayed] + orderText(c.Order)
	case *sale.Cancel:
		return orderText(c.Order)
	case *sale.Extend:
		return orderText(c.Order)
	case *sale.Pay:
		return again[c.Replayed] + paymentText(c.Payment)
	case *sale.Refund:
		return again[c.Replayed] + paymentText(c.Payment)
	case *sale.RecordRefund:
		return paymentText(c.Payment)
	case *sale.Fulfill:
		return again[c.Replayed] + orderText(c.Order)
	case *sale.Edit:
		return saleText(c.Sale)
	case *sale.PutItem:
		return saleText(c.Sale)
	case *sale.CallOffRelease:
		return saleText(c.Sale)
	case *sale.UpdateOrder:
		return orderText(c.Order) + string(c.Order.Metadata)
	case *sale.DeleteItem:
		return saleText(c.Sale)
	case *sale.Restore:
		return saleText(c.Sale)
	case *sale.DecideQueued:
		return fmt.Sprint("decided ", c.Decided)
	case *sale.ChangeStock:
		return again[c.Replayed] + saleText(c.Sale)
	case *sale.BlockBuyers:
		return line(c.Changed, c.Cancelled)
	case *sale.EraseBuyer:
		return line(c.Orders, c.Next)
	case *sale.NewEpoch:
		return saleText(c.Sale)
	case *sale.Admit:
		return fmt.Sprint("diverged ", c.Diverged, " repeats ", len(c.Repeated))
	}
	return ""
}

func same(t *rapid.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is\n%s\nbut the model has\n%s", what, got, want)
	}
}

// Compare fails unless the commands, once decided, hold the model's answers.
func (b Batch) Compare(t *rapid.T) {
	for i, command := range b.Commands {
		same(t, fmt.Sprintf("the answer to command %d, a %T,", i, command), answerText(command), b.answers[i])
	}
}

// Compare fails unless what is stored is what the model has.
func (m *Model) Compare(t *rapid.T, s *sale.Sale, orders []*sale.Order, payments []*sale.Payment, events []sale.Event) {
	same(t, "the sale", saleText(s), m.String())
	same(t, "the totals", line(s.Totals), line(m.totals()))
	same(t, "the gate's mark", line(s.Gate), line(m.gate))
	same(t, "the tally", line(len(orders), len(payments), len(events)), line(len(m.orders), len(m.payments), len(m.events)))
	for i, item := range s.Items {
		same(t, "an item's applied units", line(item.Applied), line(m.items[i].applied))
		if item.Available < 0 {
			t.Fatalf("item %s is oversold", item.SKU)
		}
	}
	for i, o := range orders {
		same(t, "an order", orderText(o), m.orders[i].String())
	}
	for i, p := range payments {
		same(t, "a payment", paymentText(p), m.payments[i].String())
	}
	for i, e := range events {
		same(t, "an event", fmt.Sprint(e.Seq, " ", e.Type, " ", e.At, " ", e.Actor, " ", cmp.Or(paymentText(e.Payment), orderText(e.Order), saleText(e.Sale))), m.events[i])
	}
}
