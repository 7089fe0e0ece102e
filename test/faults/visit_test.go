package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/doorbuster/doorbuster/internal/testkit/stripestandin"
)

// visit is one buyer in a sale that takes money through Stripe, and what staff do about that buyer.
type visit struct {
	*crowd
	ctx    context.Context
	random *rand.Rand
	sale   *stall
	// first is the buyer's first order, session its checkout, and intent the payment through that.
	first           ask
	session, intent string
}

const (
	visitsPerSecond, maxVisits = 12, 100
	moneyHoldSeconds           = 3
	shippingFee                = 300
)

// Each visit has one way to pay and one thing that happens afterwards. The numbers of the two, and
// of the sales, have no common factor, so that all combinations come.
var (
	waysToPay = []func(*visit){
		(*visit).payAtOnce, (*visit).paySlowly, (*visit).payLate, (*visit).payTwice, (*visit).payAndReport, (*visit).abandon, (*visit).payWhileBlocked,
		(*visit).payAtOnce, (*visit).payWhileErased,
	}
	afterwards = []func(*visit){(*visit).fulfillTwice, (*visit).sendRefunds, (*visit).refundAtStripe, (*visit).refundEverywhere, (*visit).leave}
)

var visitKinds = int64(2 * len(waysToPay) * len(afterwards))

// sendVisitors starts visits at a steady rate, up to a bound.
func (c *crowd) sendVisitors(ctx context.Context, random *rand.Rand) {
	c.stripe.failCalls(usualCallFaults)
	c.stripe.deliver(usualDelivery)
	slots := make(chan struct{}, maxVisits)
	for n := 0; pause(ctx, time.Second/visitsPerSecond); n++ {
		if n%visitsPerSecond == 0 {
			c.stripe.settleRefunds()
		}
		c.stripe.SetNewRefunds([]stripestandin.RefundStatus{stripestandin.RefundSucceeded, stripestandin.RefundPending}[random.IntN(5)/4])
		v := &visit{crowd: c, ctx: ctx, random: rand.New(rand.NewPCG(random.Uint64(), 0)), sale: c.paying[n%len(c.paying)]}
		slots <- struct{}{}
		c.clients.Go(func() {
			defer func() { <-slots }()
			// The full stop keeps one buyer's id from being part of another's.
			if v.checkOut(fmt.Sprint("payer-", c.rounds, "-", n, ".")) {
				waysToPay[n%len(waysToPay)](v)
				afterwards[n%len(afterwards)](v)
				c.visits.Add(1)
			}
		})
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// answered reports whether repeating the request would tell no more.
func (o op) answered() bool {
	return o.verdict != unknown && o.got.Code != "overloaded" && o.got.State != "queued"
}

// ask repeats the request on any node until it is answered or the round ends.
func (v *visit) ask(a ask) (o op) {
	for again := v.ctx.Err() == nil; again; again = !o.answered() && pause(v.ctx, 250*time.Millisecond) {
		o = v.do(v.sale, rand.IntN(len(v.nodes)), a)
	}
	return o
}

// race makes the requests at once.
func (v *visit) race(asks ...ask) {
	var racers sync.WaitGroup
	for _, a := range asks {
		racers.Go(func() { v.ask(a) })
	}
	racers.Wait()
}

// about returns a request about the first order.
func (v *visit) about(what verb) ask {
	return ask{verb: what, sale: v.sale.id, request: v.first.request, order: v.first.order}
}

// another returns a new order of the same buyer.
func (v *visit) another(units int64) ask {
	return v.sale.newOrder(request{v.first.Buyer, v.name(v.first.Buyer)}, plenty, units)
}

func (v *visit) checkOut(buyer string) bool {
	v.first.Buyer = buyer
	v.first = v.another(1 + v.random.Int64N(2))
	if v.first.order = v.ask(v.first).got.ID; v.first.order == "" {
		return false
	}
	var repeat sync.WaitGroup
	defer repeat.Wait()
	repeat.Go(func() { v.ask(v.about(checkOut)) })
	o := v.ask(v.about(checkOut))
	v.session = stripestandin.SessionID(o.got.URL)
	return o.verdict == yes
}

// payAtOnce leaves intent empty if the checkout is closed.
func (v *visit) payAtOnce() { v.intent, _ = v.stripe.Pay(v.session, v.contact()) }

func (v *visit) contact() stripestandin.Buyer {
	return stripestandin.Buyer{Name: v.first.Buyer, Line1: "The house of " + v.first.Buyer}
}

// payAround starts a slow payment, which ends after meanwhile has. One in five fails.
func (v *visit) payAround(meanwhile func()) {
	intent, err := v.stripe.PayLater(v.session, v.contact())
	meanwhile()
	if succeeds := v.random.IntN(5) > 0; err == nil && v.stripe.SettlePayment(intent, succeeds) == nil && succeeds {
		v.intent = intent
	}
}

func (v *visit) paySlowly() {
	v.payAround(func() { pause(v.ctx, time.Duration(v.random.Int64N(int64(1.5*moneyHoldSeconds*float64(time.Second))))) })
}

// payLate pays for a cancelled order, which is too late if the buyer has taken the whole limit since.
func (v *visit) payLate() {
	if v.ask(v.about(cancel)); v.random.IntN(3) > 0 {
		v.ask(v.another(buyerLimit))
	}
	v.payAtOnce()
}

func (v *visit) report(source, seq string) {
	a := v.about(pay)
	a.source, a.seq, a.amount = source, seq, price*v.first.units
	v.ask(a)
}

// payTwice also pays the shop, which later reports that it has paid that back.
func (v *visit) payTwice() {
	seq := v.name("p")
	if v.random.IntN(2) == 0 {
		v.payAtOnce()
		pause(v.ctx, usualDelivery.Delay)
		v.report(v.sale.id, seq)
	} else {
		v.payAround(func() { v.report(v.sale.id, seq) })
	}
	part := v.refundOf(v.sale.id, seq, 101)
	if v.race(part, part, v.refundOf(v.sale.id, seq, 102)); v.random.IntN(2) == 0 {
		v.ask(v.refundOf(v.sale.id, seq, 0))
	}
}

// payAndReport has the shop report the payment that Stripe tells of too.
func (v *visit) payAndReport() {
	if v.payAtOnce(); v.intent != "" {
		v.report("stripe", v.intent)
	}
}

func (v *visit) abandon() {}

func (v *visit) payWhileBlocked() {
	v.payAround(func() {
		if v.race(v.about(block), v.another(1)); v.random.IntN(3) == 0 {
			v.ask(v.about(erase))
		}
		v.race(v.about(inspect), v.another(1), v.another(1))
	})
	if v.random.IntN(2) == 0 {
		v.ask(v.about(unblock))
		v.ask(v.another(1))
	}
}

func (v *visit) payWhileErased() {
	v.payAround(func() {
		v.do(v.sale, 0, v.another(1)) // which may still be queued
		v.ask(v.about(erase))
		v.ask(v.about(inspect))
	})
}

// awaitPayment reports whether the ledger has heard from Stripe of a payment.
func (v *visit) awaitPayment() bool {
	for v.intent != "" && pause(v.ctx, 300*time.Millisecond) {
		if slices.ContainsFunc(v.ask(v.about(inspect)).got.Payments, func(p document) bool { return p.Seq == v.intent && p.ByProvider }) {
			return true
		}
	}
	return false
}

func (v *visit) fulfillTwice() {
	one, other := v.about(fulfill), v.about(fulfill)
	if one.staffKey, other.staffKey = "one", "other"; v.awaitPayment() {
		v.race(one, one, other)
	}
}

// refundOf returns a refund of that amount, or with 0 of all. Its amount is also its key.
func (v *visit) refundOf(source, seq string, amount int64) ask {
	a := v.about(payBack)
	a.source, a.seq, a.amount, a.staffKey, a.send = source, seq, amount, fmt.Sprint(amount), source == "stripe"
	return a
}

// sendRefunds sends a small refund, one of more than half with a unit, and at times the rest.
func (v *visit) sendRefunds() {
	if !v.awaitPayment() {
		return
	}
	small, large := v.refundOf("stripe", v.intent, 103), v.refundOf("stripe", v.intent, price*v.first.units+1)
	large.units = 1
	if v.race(small, small, large); v.random.IntN(2) == 0 {
		rest := v.refundOf("stripe", v.intent, 0)
		v.race(rest, rest)
	}
}

// refundAtStripe pays back more than the goods cost, before the ledger may know of the payment. At
// times the bank sends that back, and it is made again.
func (v *visit) refundAtStripe() {
	if v.intent == "" {
		return
	}
	amount := price*v.first.units + 2
	if id := v.stripe.refundByHand(v.intent, amount); id != "" && v.random.IntN(3) == 0 {
		v.stripe.sendBack(id)
		v.stripe.refundByHand(v.intent, amount)
	}
}

// refundEverywhere reports a refund that Stripe tells of too, while staff send all that is left.
func (v *visit) refundEverywhere() {
	if !v.awaitPayment() {
		return
	}
	reported := v.refundOf("stripe", v.intent, 104)
	if reported.send, reported.refundID = false, v.stripe.refundByHand(v.intent, reported.amount); reported.refundID != "" {
		v.race(reported, v.refundOf("stripe", v.intent, 0))
	}
}

// leave erases one buyer in three, who then asks for the whole limit again.
func (v *visit) leave() {
	if v.awaitPayment() && v.random.IntN(3) == 0 {
		v.ask(v.about(erase))
		v.race(v.about(inspect), v.another(buyerLimit))
	}
}
