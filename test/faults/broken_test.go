package faults

import (
	"bytes"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorbuster/doorbuster/internal/lib/sqlkind"
	"github.com/doorbuster/doorbuster/internal/testkit/testserver"
)

// first returns the first element that fits.
func first[T any](t *testing.T, list []T, fits func(T) bool) *T {
	t.Helper()
	i := slices.IndexFunc(list, fits)
	if i < 0 {
		t.Fatal("the run has nothing of the kind to break")
	}
	return &list[i]
}

func won(o op) bool { return o.verb == order && o.verdict == yes }

// afterAll adds a copy of the operation, with a refusal as its answer, at the end of the history.
func afterAll(r *record, o op, code string) {
	o.start, o.verdict, o.got = now(), no, document{Code: code}
	o.end = now()
	r.history = append(r.history, o)
}

func soldOutAtTheStart(_ *testing.T, r *record) {
	early := ask{verb: order, request: request{"early", "k"}, sku: scarce, units: 1}
	r.history = append(r.history, op{ask: early, verdict: no, got: document{Code: "sold_out"}})
}

func newcomerAtTheLimit(_ *testing.T, r *record) {
	afterAll(r, op{ask: ask{verb: order, request: request{"newcomer", "k"}, sku: plenty, units: 1}}, "limit_reached")
}

// repeatEvent adds the first event of that type to the end of the feed.
func repeatEvent(kind string) func(*testing.T, *record) {
	return func(t *testing.T, r *record) {
		again := *first(t, r.feed, func(e event) bool { return e.Type == kind })
		r.events++
		again.Seq = r.events
		r.feed = append(r.feed, again)
	}
}

// answerAgain gives an earlier answer to another verb, which therefore did nothing.
func answerAgain(v verb, fits func(op) bool) func(*testing.T, *record) {
	return func(t *testing.T, r *record) {
		o := *first(t, r.history, fits)
		o.verb = v
		r.history = append(r.history, o)
	}
}

func paymentWith(t *testing.T, r *record, outcome string) *paymentRow {
	return first(t, r.payments, func(p paymentRow) bool { return p.outcome == outcome })
}

// brokenHistory changes a sound record as a faulty system would. One harm trips several checks, so
// says is a pattern for the words of the one that is meant.
type brokenHistory struct {
	name    string
	promise promise
	says    string
	sale    int
	harm    func(*testing.T, *record)
}

// A round's first sales.
const (
	directSale = iota
	queuedSale
	listSale
	raffleSale
)

var brokenHistories = []brokenHistory{
	{"too many units are held for a moment", noOversell, "leaves -", directSale, func(t *testing.T, r *record) {
		e := first(t, r.feed, func(e event) bool { return e.Type == "order.held" && bytes.Contains(e.Data, []byte(scarce)) })
		e.Data = bytes.Replace(e.Data, []byte(`"quantity":`), []byte(`"quantity":99`), 1)
	}},
	{"an item vanishes", noOversell, "has the items", directSale, func(_ *testing.T, r *record) { r.items = r.items[1:] }},
	{"an order is made twice", oneOrder, "makes .* again", directSale, repeatEvent("order.held")},
	{"an order has another quantity", oneOrder, "not what was asked for", directSale, func(_ *testing.T, r *record) { r.orders[0].quantity++ }},
	{"a repeat gets another id", oneOrder, "came another order", directSale, func(t *testing.T, r *record) {
		again := *first(t, r.history, won)
		again.got.ID, again.replayed = "ANOTHER", true
		r.history = append(r.history, again)
	}},
	{"a request has two rows", oneOrder, "has two rows", queuedSale, func(_ *testing.T, r *record) { r.orders = append(r.orders, r.orders[0]) }},
	{"a hold passes the limit for a moment", withinLimit, "gives .* units", queuedSale, func(t *testing.T, r *record) {
		e := first(t, r.feed, func(e event) bool { return e.Type == "order.held" && bytes.Contains(e.Data, []byte(`"quantity":1`)) })
		e.Data = bytes.Replace(e.Data, []byte(`"quantity":1`), []byte(`"quantity":4`), 1)
	}},
	{"a 202 is never decided", committed, "no order came", queuedSale, func(t *testing.T, r *record) {
		lost := *first(t, r.history, func(o op) bool { return won(o) && o.got.State == "queued" })
		lost.Key, lost.got.Key = "lost", "lost"
		r.history = append(r.history, lost)
	}},
	{"a living node's 202 goes with Redis's data", committed, "no order came", queuedSale, func(t *testing.T, r *record) {
		lost := *first(t, r.history, func(o op) bool { return won(o) && o.got.State == "queued" })
		lost.Key, lost.got.Key = "lost", "lost"
		r.history, r.losses, r.deaths = append(r.history, lost), []span{{lost.start, lost.end}}, nil
	}},
	{"a 201 is rolled back", committed, "the ledger lacks", directSale, func(t *testing.T, r *record) {
		lost := first(t, r.history, won).request
		r.orders = slices.DeleteFunc(r.orders, func(o orderRow) bool { return o.request == lost })
	}},
	{"a restock is rolled back", committed, "the table lacks", directSale, func(_ *testing.T, r *record) { r.restocks = nil }},
	{"a cancel does nothing", committed, "did nothing", queuedSale, answerAgain(cancel, func(o op) bool { return o.got.State == "held" })},
	{"a refund does nothing", committed, "did nothing", queuedSale, answerAgain(refund, func(o op) bool { return o.got.Outcome == "applied" })},
	{"a refused order is stored", trueRefusal, "has what was refused", directSale, func(_ *testing.T, r *record) {
		for i, o := range r.history {
			if o.verb == order && o.request == r.orders[0].request {
				r.history[i].verdict = no
			}
		}
	}},
	{"an old version is read", committed, "before the stale", directSale, func(t *testing.T, r *record) {
		stale := *first(t, r.history, func(o op) bool { return won(o) && !o.replayed })
		stale.verb, stale.start, stale.end = read, now(), now()
		r.history = append(r.history, stale)
	}},
	{"sold out while units are there", trueRefusal, "bears out", directSale, soldOutAtTheStart},
	{"a gate is sold out while units are there", trueRefusal, "bears out", queuedSale, soldOutAtTheStart},
	{"a winner's repeat is refused", trueRefusal, "after the win", queuedSale, func(t *testing.T, r *record) { afterAll(r, *first(t, r.history, won), "sold_out") }},
	{"a newcomer is at the limit", trueRefusal, "bears out", directSale, newcomerAtTheLimit},
	{"a newcomer is at a gate's limit", trueRefusal, "bears out", queuedSale, newcomerAtTheLimit},
	{"a hold returns twice", countsOnce, "takes .* to expired", directSale, repeatEvent("order.expired")},
	{"a hold ends early", countsOnce, "ends a hold", directSale, func(t *testing.T, r *record) {
		first(t, r.feed, func(e event) bool { return e.Type == "order.expired" }).Timestamp = time.Time{}
	}},
	{"a payment is applied twice", countsOnce, "takes the payment", directSale, repeatEvent("payment.applied")},
	{"a payment has two rows", countsOnce, "has two rows", queuedSale, func(_ *testing.T, r *record) { r.payments = append(r.payments, r.payments[0]) }},
	{"a payment has another amount", countsOnce, "not what was reported", directSale, func(_ *testing.T, r *record) { r.payments[0].amount++ }},
	{"a wrong amount is applied", countsOnce, "with a wrong amount", directSale, func(t *testing.T, r *record) { paymentWith(t, r, "applied").amount++ }},
	{"a refund does the opposite with its units", countsOnce, "not what was asked for", directSale, func(t *testing.T, r *record) {
		p := paymentWith(t, r, "refunded")
		p.writtenOff = !p.writtenOff
	}},
	{"reported money vanishes", countsOnce, "the ledger has .* after", directSale, func(t *testing.T, r *record) {
		seq := first(t, r.history, func(o op) bool { return o.verb == pay && o.verdict == yes }).seq
		r.payments = slices.DeleteFunc(r.payments, func(p paymentRow) bool { return p.seq == seq })
	}},
	{"the feed has a gap", shopHears, "has the seq", directSale, func(_ *testing.T, r *record) { r.feed = slices.Delete(r.feed, 1, 2) }},
	{"the feed stops early", shopHears, `has \d+ of`, directSale, func(_ *testing.T, r *record) { r.events++ }},
	{"stock changes without an event", shopHears, "the feed leaves", directSale, func(_ *testing.T, r *record) { r.items[0].Available++ }},
	{"a payment changes without an event", shopHears, "does not end with", directSale, func(t *testing.T, r *record) {
		paymentWith(t, r, "applied").outcome = "refunded"
	}},
	{"a webhook never comes", shopHears, "never accepted", queuedSale, func(_ *testing.T, r *record) { delete(r.accepted, r.events/2) }},
	{"a webhook tells what was not committed", shopHears, "the shop got", directSale, func(_ *testing.T, r *record) { r.posted[0].Data = []byte("{}") }},
}

// brokenStore damages the real tables. The damages add up, so each must bring a new violation.
type brokenStore struct {
	promise   promise
	says, sql string
}

var brokenStores = []brokenStore{
	{noOversell, "the orders make it", "UPDATE doorbuster_items SET available = available + 1, stock = stock + 1"},
	{withinLimit, "units in the table", "UPDATE doorbuster_orders SET quantity = quantity + 3 WHERE state = 2"},
	{countsOnce, "has the payments", "UPDATE doorbuster_payments SET outcome = 1 WHERE outcome = 3"},
	{shopHears, "does not end with", "UPDATE doorbuster_orders SET version = version + 1 WHERE state = 5"},
	{committed, "has no row", "DELETE FROM doorbuster_orders WHERE state = 2"},
	{oneOrder, "nobody asked for", "UPDATE doorbuster_orders SET request_key = 'k'"},
}

func breaches(found []violation, p promise, says string) (count int) {
	words := regexp.MustCompile(says)
	for _, v := range found {
		if v.promise == p && words.MatchString(v.text) {
			count++
		}
	}
	return count
}

func TestTheCheckerCatchesEachBrokenPromise(t *testing.T) {
	t.Parallel()
	c := startRig(t, sqlkind.SQLite, 1).startCrowd()
	c.work(1500)
	c.nextDraw(100 * time.Millisecond)
	c.awaitDraw(c.opened[raffleSale])
	c.work(1500)
	c.fillLine(c.opened[listSale])
	testserver.Eventually(t, 5*time.Minute, "buyers pay in each way, and sales are deleted", func() bool { return c.visits.Load() >= visitKinds && c.remade.Load() })
	sound := c.finish()
	if new(tally).add(t, sound); t.Failed() {
		return
	}

	checkOrders := func(r *record) []violation { return check(r).violations }
	breakHistories(t, sound.sales, slices.Concat(brokenHistories, brokenLines), checkOrders)
	breakHistories(t, sound.paidSales, brokenMoney, checkMoney)
	breakLives(t, sound.lives)

	c.nodes[0].Kill()
	db := c.database.Open(t)
	c.breakStores(db, *sound.paidSales[0], brokenMoneyStores, checkMoney)
	c.breakStores(db, *sound.sales[0], brokenStores, checkOrders)
	_, err := db.Exec("DELETE FROM doorbuster_sales")
	if must(t, err); c.leftRows(db) == 0 {
		t.Error("the rows of deleted sales are not found")
	}
}

func breakHistories(t *testing.T, sound []*record, harms []brokenHistory, check func(*record) []violation) {
	for _, broken := range harms {
		t.Run(broken.name, func(t *testing.T) {
			r := sound[broken.sale].cloned()
			if broken.harm(t, r); breaches(check(r), broken.promise, broken.says) == 0 {
				t.Errorf("no violation of %s says %q", broken.promise, broken.says)
			}
		})
	}
}

func (r *rig) breakStores(db *sql.DB, sale record, harms []brokenStore, check func(*record) []violation) {
	for _, broken := range harms {
		before := breaches(check(&sale), broken.promise, broken.says)
		_, err := db.Exec(strings.ReplaceAll(broken.sql, "$sale", fmt.Sprint(sale.number)))
		must(r.t, err)
		if sale.tables = r.readTables(db, sale.id); breaches(check(&sale), broken.promise, broken.says) <= before {
			r.t.Errorf("no violation of %s says %q after %s", broken.promise, broken.says, broken.sql)
		}
	}
}

func TestPorcupineCatchesALateRefusal(t *testing.T) {
	step := func(verb verb, slot int, verdict verdict, got document) op {
		a := slotOrder("s", slot)
		a.verb = verb
		return op{ask: a, verdict: verdict, got: got}
	}
	held, soldOut := document{State: "held"}, document{Code: "sold_out"}
	for cancelled, legal := range map[verdict]bool{yes: false, unknown: true} {
		history := []op{
			step(order, 1, yes, held), step(order, 3, yes, held),
			step(cancel, 1, cancelled, document{State: "cancelled"}), step(order, 4, no, soldOut),
		}
		for i := range history {
			history[i].start = 2 * giveUp * time.Duration(i)
			history[i].end = history[i].start + giveUp
		}
		if violations, settled := linearize(history); !settled || legal != (len(violations) == 0) {
			t.Errorf("with the cancel's verdict %d, the violations are %v", cancelled, violations)
		}
	}
}
