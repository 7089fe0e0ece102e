package faults

import (
	"bytes"
	"fmt"
	"time"
)

type promise string

const (
	noOversell    promise = "1 (no oversell)"
	oneOrder      promise = "2 (one request, one order)"
	withinLimit   promise = "3 (the buyer's limit)"
	committed     promise = "4 (a yes is committed)"
	trueRefusal   promise = "5 (a refusal is true)"
	countsOnce    promise = "6 (units and payments count once)"
	shopHears     promise = "7 (every change reaches the shop)"
	fairLine      promise = "8 (nobody passes the line)"
	booksAgree    promise = "Stripe and the ledger agree"
	fulfilledOnce promise = "an order is fulfilled once"
	blocksHold    promise = "a block holds"
	erasuresHold  promise = "an erased buyer is gone"
	deletionsHold promise = "a deleted sale is gone"
	linearizable  promise = "linearizability"
	service       promise = "service"
)

type violation struct {
	promise promise
	text    string
}

type span struct{ from, to time.Duration }

// checker holds one sale's record against the promises.
type checker struct {
	*record
	replay
	lineReplay
	backlog     backlog
	orderRows   map[request]orderRow
	paymentRows map[string]paymentRow
	// tries has the requests for each order, payment, refund and restock.
	tries map[deed][]*op

	violations []violation
	// changes counts the operations that changed the ledger, queued the orders that were seen
	// queued, and excused those of them that were lost with both Redis's data and their node.
	changes, queued, excused int
}

// deed is one thing that clients may ask for many times.
type deed struct {
	verb verb
	request
	seq string
}

func (a ask) deed() deed {
	if a.seq != "" {
		return deed{verb: a.verb, seq: a.seq}
	}
	return deed{verb: a.verb, request: a.request}
}

func check(r *record) *checker {
	c := &checker{record: r, lineReplay: newLineReplay(), orderRows: map[request]orderRow{}, paymentRows: map[string]paymentRow{}, tries: map[deed][]*op{}}
	for i := range r.history {
		o := &r.history[i]
		c.tries[o.deed()] = append(c.tries[o.deed()], o)
	}
	for _, row := range r.orders {
		if _, twice := c.orderRows[row.request]; twice {
			c.violate(oneOrder, "%v has two rows", row.request)
		}
		c.orderRows[row.request] = row
	}
	for _, row := range r.payments {
		if _, twice := c.paymentRows[row.seq]; twice {
			c.violate(countsOnce, "the payment %s has two rows", row.seq)
		}
		c.paymentRows[row.seq] = row
	}
	c.replayFeed()
	if r.hasDraw {
		c.checkDraw()
	}
	c.checkCounts()
	c.checkOrders()
	c.checkPayments()
	c.checkAnswers()
	c.checkWebhooks()
	return c
}

func (c *checker) violate(p promise, format string, args ...any) {
	c.violations = append(c.violations, violation{p, c.id + ": " + fmt.Sprintf(format, args...)})
}

// cause returns a request that may have done the deed. One that was refused cannot have.
func (c *checker) cause(d deed) *op {
	tries := c.tries[d]
	for _, o := range tries {
		if o.verdict != no {
			return o
		}
	}
	if len(tries) > 0 {
		c.violate(trueRefusal, "the ledger has what was refused: %v", tries[0])
	} else {
		c.violate(oneOrder, "the ledger has what nobody asked for: %+v", d)
	}
	return nil
}

// checkCounts recounts each item from the other tables.
func (c *checker) checkCounts() {
	want := map[string]*item{}
	for _, i := range openingStock {
		want[i.SKU] = &i
	}
	for _, row := range c.restocks {
		if o := c.cause(deed{verb: restock, seq: row.seq}); o != nil {
			want[o.sku].Stock += o.units
		}
	}
	for _, row := range c.payments {
		if o, ok := c.orderRows[row.request]; ok && row.writtenOff {
			want[o.sku].Stock -= o.quantity
		}
	}
	for _, row := range c.orders {
		switch row.state {
		case "held":
			want[row.sku].Held += row.quantity
		case "paid":
			want[row.sku].Sold += row.quantity
		}
	}
	if len(c.items) != len(want) {
		c.violate(noOversell, "the table has the items %+v", c.items)
	}
	for _, got := range c.items {
		w := want[got.SKU]
		if w.Available = w.Stock - w.Held - w.Sold; got != *w || w.Available < 0 {
			c.violate(noOversell, "the table has %+v, and the orders make it %+v", got, *w)
		}
		if free := c.free[got.SKU].last(); free != got.Available {
			c.violate(shopHears, "the feed leaves %d available, and the table has %+v", free, got)
		}
	}
}

func (c *checker) checkOrders() {
	units := map[string]int64{}
	for _, row := range c.orders {
		if o := c.cause(deed{verb: order, request: row.request}); o != nil && (o.sku != row.sku || o.units != row.quantity || row.amount != price*o.units) {
			c.violate(oneOrder, "%+v is not what was asked for in %v", row, o)
		}
		if countsAgainstLimit(row.state) {
			if units[row.Buyer] += row.quantity; units[row.Buyer] > buyerLimit {
				c.violate(withinLimit, "%s has %d units in the table", row.Buyer, units[row.Buyer])
			}
		}
		if v := c.versions[row.request]; len(v) == 0 || v[len(v)-1].Version != row.version || v[len(v)-1].State != row.state {
			c.violate(shopHears, "the feed does not end with %+v", row)
		}
	}
	for r := range c.versions {
		if _, ok := c.orderRows[r]; !ok {
			c.violate(committed, "%v is in the feed and has no row", r)
		}
	}
}

func (c *checker) checkPayments() {
	counted := map[request][]string{}
	for _, row := range c.payments {
		o := c.cause(deed{verb: pay, seq: row.seq})
		if o != nil && (o.request != row.request || o.amount != row.amount) {
			c.violate(countsOnce, "%+v is not what was reported in %v", row, o)
		}
		applied := row.outcome == "applied" || row.outcome == "refunded" && row.reason == ""
		if applied {
			counted[row.request] = append(counted[row.request], row.outcome)
		}
		if applied && row.amount != c.orderRows[row.request].amount {
			c.violate(countsOnce, "%+v was applied with a wrong amount", row)
		}
		if row.outcome == "refunded" {
			if o := c.cause(deed{verb: refund, seq: row.seq}); o != nil && row.writtenOff != (applied && o.writeOff) {
				c.violate(countsOnce, "%+v is not what was asked for in %v", row, o)
			}
		}
		if c.lastOutcome[row.seq] != row.outcome {
			c.violate(shopHears, "the feed does not end with %+v", row)
		}
	}
	for _, row := range c.orders {
		want := map[string]string{"paid": "[applied]", "refunded": "[refunded]"}[row.state]
		if got := counted[row.request]; (len(got) > 0 || want != "") && fmt.Sprint(got) != want {
			c.violate(countsOnce, "%+v has the payments %v", row, got)
		}
	}
}

// checkAccepted reports whether the feed is whole.
func (c *checker) checkAccepted() bool {
	if int64(len(c.feed)) != c.events {
		c.violate(shopHears, "the feed has %d of %d events", len(c.feed), c.events)
		return false
	}
	for _, e := range c.feed {
		if !c.accepted[e.Seq] {
			c.violate(shopHears, "the shop never accepted event %d, %s", e.Seq, e.Type)
		}
	}
	return true
}

func (c *checker) checkWebhooks() {
	if !c.checkAccepted() {
		return
	}
	for _, hook := range c.posted {
		if hook.Seq > c.events { // from after the tables were read
			continue
		}
		if e := c.feed[max(hook.Seq, 1)-1]; e.ID != hook.ID || e.Type != hook.Type || !bytes.Equal(e.Data, hook.Data) {
			c.violate(shopHears, "the shop got %s %s, and the feed has %s %s", hook.Type, hook.Data, e.Type, e.Data)
		}
	}
}
