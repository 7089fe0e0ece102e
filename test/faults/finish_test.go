package faults

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
)

// record is all that is known of one sale.
type record struct {
	id                                  string
	queued, hasLine, hasDraw, hasSource bool
	history                             []op
	losses                              []span
	// deaths has, for each node, the times from the last probe in service until it was killed.
	deaths map[int][]span
	tables
	feed []event
	mailbox
	// draw and list are the public record at the end.
	draw drawRecord
	list string
	moneyRecord
}

// tables is a sale's rows at one instant.
type tables struct {
	items    []item
	orders   []orderRow
	payments []paymentRow
	restocks []restockRow
	// blocked has the buyers whom blocks name.
	blocked        []string
	totals         totals
	number, events int64
}

type totals struct{ paid, refunded, refundDue int64 }

type orderRow struct {
	request
	id orderKey
	// details has the contact, among other things.
	sku, state, details                  string
	quantity, amount, version, fulfilled int64
}

type paymentRow struct {
	request
	order                        orderKey
	source, seq, outcome, reason string
	amount, extraCharge          int64
	writtenOff                   bool
	refunds                      []refundRow
}

type refundRow struct {
	Amount, Quantity  int64
	State, Key, Token string
	ProviderID        string `json:"provider_id"`
	DoneAt            int64  `json:"done_at"`
	WrittenOff        bool   `json:"written_off"`
	Asked             struct {
		Amount int64
		Send   bool
	}
}

type restockRow struct {
	seq, sku string
	delta    int64
}

// The stored numbers of states and outcomes.
var (
	states   = map[int]string{2: "held", 3: "paid", 4: "cancelled", 5: "expired", 6: "refunded", 7: "rejected", 8: "waiting"}
	outcomes = map[int]string{1: "applied", 2: "failed", 3: "refund_due", 4: "refunded"}
)

// finish stops the clients, lets the sales come to rest, and gathers the evidence.
func (c *crowd) finish() *evidence {
	c.halt()
	c.stripe.calm()
	var sales sync.WaitGroup
	for i, s := range c.opened {
		if s.hasLine {
			sales.Go(func() { c.emptyLine(s, i%3 == 1) })
		} else {
			sales.Go(func() { c.sellOff(s) })
		}
	}
	sales.Wait()
	db := c.database.Open(c.t)
	defer db.Close()
	for _, s := range c.opened {
		s.tables = c.readTables(db, s.id)
	}
	for _, s := range c.paying {
		c.settleMoney(db, s)
	}
	for _, s := range slices.Concat(c.opened, c.paying) {
		s.feed = c.readFeed(s.id, s.events)
		s.mailbox = c.shop.collect(s.id, s.events)
		if s.queued {
			c.edit(s, longAgo) // which frees its gate
		}
	}
	c.awaitPurges(db)
	return &c.evidence
}

func (c *crowd) edit(s *stall, body string) {
	if !within(recoveryLimit, func() bool { status, _ := c.admin(0, "PATCH", "/v1/sales/"+s.id, body); return status == http.StatusOK }) {
		c.violate(service, "%s cannot be edited", s.id)
	}
}

// atRest returns the sale's items if nothing is queued.
func (c *crowd) atRest(s *stall) ([]item, bool) {
	o := c.send(0, ask{verb: count, sale: s.id})
	return o.got.Items, o.verdict == yes && (!s.queued || o.got.Backlog != nil && o.got.Backlog.Orders == 0)
}

// sampledBuyers is how many buyers ask for their whole limit at the end of a round.
const sampledBuyers = 128

// sellOff shows that nothing is stranded: every hold returns, buyers get their whole limit, and
// all that is left of the scarce item can be bought. A gate that has drifted fails this.
func (c *crowd) sellOff(s *stall) {
	var items []item
	var resting bool
	if !within(recoveryLimit, func() bool { items, resting = c.atRest(s); return resting && items[0].Held+items[1].Held == 0 }) {
		c.violate(countsOnce, "%s keeps a backlog or lapsed holds: %+v", s.id, items)
		return
	}
	c.edit(s, `{"hold_seconds": 86400}`)

	mayHave := map[string]int64{} // whoever had a payment reported may still have those units
	for _, o := range s.history {
		if o.verb == pay {
			mayHave[o.Buyer] = buyerLimit
		} else if o.verb == order && o.verdict == unknown {
			mayHave[o.Buyer] += o.units
		}
	}
	var wanted []ask
	for i := len(s.won) - 1; i >= 0 && len(wanted) < sampledBuyers; i -= 1 + len(s.won)/1000 {
		if buyer := s.won[i].Buyer; mayHave[buyer] < buyerLimit {
			wanted = append(wanted, s.newOrder(request{buyer, "last"}, plenty, buyerLimit-mayHave[buyer]))
			mayHave[buyer] = buyerLimit
		}
	}
	for left := items[0].Available; left > 0; left -= buyerLimit {
		wanted = append(wanted, s.newOrder(request{c.name("last"), "k"}, scarce, min(left, buyerLimit)))
	}
	var buyers sync.WaitGroup
	for i, a := range wanted {
		buyers.Go(func() { c.buyAtRest(s, i%len(c.nodes), a) })
	}
	buyers.Wait()
	c.buyAtRest(s, 0, s.newOrder(request{c.name("last"), "k"}, scarce, 1))
}

// buyAtRest wants a hold, or a refusal that the ledger's counts bear out. A request that its client
// gave up on may still change those.
func (c *crowd) buyAtRest(s *stall, node int, a ask) {
	var o op
	if !within(recoveryLimit, func() bool {
		if o = c.do(s, node, a); o.verdict != no || a.sku != scarce {
			return o.got.State == "held"
		}
		items, resting := c.atRest(s)
		return resting && items[0].Available < a.units
	}) {
		c.violate(trueRefusal, "%s is at rest, and yet %v", s.id, o)
	}
}

func (r *rig) readTables(db *sql.DB, sale string) (t tables) {
	tx, err := db.BeginTx(context.Background(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	must(r.t, err)
	defer func() { _ = tx.Rollback() }() // it only reads
	each := func(query string, found func(), dest ...any) {
		rows, err := tx.Query(query)
		must(r.t, err)
		for rows.Next() {
			must(r.t, rows.Scan(dest...))
			found()
		}
		must(r.t, rows.Err())
	}
	must(r.t, tx.QueryRow("SELECT number, events, paid, refunded, refund_due FROM doorbuster_sales WHERE id = '"+sale+"'").
		Scan(&t.number, &t.events, &t.totals.paid, &t.totals.refunded, &t.totals.refundDue))
	number := t.number
	ofSale := fmt.Sprintf("place BETWEEN %d AND %d", number<<36, (number+1)<<36-1)
	var (
		i    item
		o    orderRow
		p    paymentRow
		s    restockRow
		code int
		text string
	)
	o.id.sale, p.order.sale = number, number
	each("SELECT sku, stock, available, held, sold FROM doorbuster_items WHERE "+ofSale+" ORDER BY place",
		func() { t.items = append(t.items, i) }, &i.SKU, &i.Stock, &i.Available, &i.Held, &i.Sold)
	each("SELECT buyer, request_key, sku, state, quantity, amount, version, buyer_hash, key_hash, fulfilled, COALESCE(details, '') FROM doorbuster_orders WHERE "+ofSale,
		func() { o.state = states[code]; t.orders = append(t.orders, o) },
		&o.Buyer, &o.Key, &o.sku, &code, &o.quantity, &o.amount, &o.version, &o.id.buyer, &o.id.key, &o.fulfilled, &o.details)
	each("SELECT COALESCE(o.buyer, ''), COALESCE(o.request_key, ''), p.seq, p.outcome, p.reason, p.amount, "+
		"p.source, p.extra_charge, p.buyer_hash, p.key_hash, COALESCE(p.refunds, '') "+
		"FROM doorbuster_payments p LEFT JOIN doorbuster_orders o ON o.place = p.order_place WHERE p."+ofSale,
		func() {
			if p.outcome, p.refunds = outcomes[code], nil; text != "" {
				must(r.t, json.Unmarshal([]byte(text), &p.refunds))
			}
			p.writtenOff = slices.ContainsFunc(p.refunds, func(r refundRow) bool { return r.WrittenOff })
			t.payments = append(t.payments, p)
		},
		&p.Buyer, &p.Key, &p.seq, &code, &p.reason, &p.amount, &p.source, &p.extraCharge, &p.order.buyer, &p.order.key, &text)
	each(fmt.Sprint("SELECT buyer FROM doorbuster_blocks WHERE sale = ", number), func() { t.blocked = append(t.blocked, text) }, &text)
	each(fmt.Sprint("SELECT request_key, sku, delta FROM doorbuster_stock_changes WHERE sale = ", number),
		func() { t.restocks = append(t.restocks, s) }, &s.seq, &s.sku, &s.delta)
	return t
}

// readFeed returns the events up to last, or as many as there are.
func (r *rig) readFeed(sale string, last int64) (feed []event) {
	for after := int64(0); after < last; after = feed[len(feed)-1].Seq {
		var page struct{ Data []event }
		within(recoveryLimit, func() bool {
			status, text := r.admin(0, "GET", fmt.Sprintf("/v1/sales/%s/events?after=%d&limit=%d", sale, after, min(1000, last-after)), "")
			return status == http.StatusOK && json.Unmarshal(text, &page) == nil
		})
		if len(page.Data) == 0 {
			break
		}
		feed = append(feed, page.Data...)
	}
	return feed
}
