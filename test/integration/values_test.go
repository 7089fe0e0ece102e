package integration

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/doorbuster/doorbuster/internal/testkit/testnode"
)

func quoted(text string) string {
	b, _ := json.Marshal(text)
	return string(b)
}

// Each name is the same as another under some collation, or means something to SQL, JSON or an array.
var lookAlikes = []string{"a", "A", "á", "a\u0301", "ss", "ß", "1", "01", "1.0", "😀", "😁", `'; --`, `\`, `"`, "?", "$1", "%", "NULL", "{a,b}"}

func TestIDsAreComparedByteForByte(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, p pair) {
		p.a.Sale("s", 100)
		for i, name := range lookAlikes {
			p.a.Admin("PUT", "/v1/sales/s/items/"+url.PathEscape("-"+name), `{"price": 1}`).Is("200", fmt.Sprintf("items.%d.sku=-%s", i+1, name))
		}
		pay := func(i int, order string) testnode.Reply {
			return p.either(i).Admin("POST", "/v1/orders/"+order+"/payments", fmt.Sprintf(
				`{"source": %s, "seq": %[1]s, "amount": 1999, "currency": "USD", "status": "succeeded"}`, quoted(lookAlikes[i%len(lookAlikes)])))
		}
		for i, name := range lookAlikes {
			order := p.either(i).As(name, "POST", "/v1/sales/s/orders", `{"sku": "a"}`, "Idempotency-Key", "k").Is("201", "buyer="+name)
			replayed(t, pay(i, order.Get("id")).Is("201", "outcome=applied"), false)
			replayed(t, pay(i+len(lookAlikes), order.Get("id")).Is("201", "source="+name, "seq="+name), true)
		}
		for _, name := range lookAlikes {
			equal(t, "a buyer's orders", column(p.b.Admin("GET", "/v1/sales/s/orders?buyer="+url.QueryEscape(name), ""), "buyer"), name)
		}
		p.b.Counts("s", 100-len(lookAlikes), 0, len(lookAlikes))

		p.a.Sale("keys", 0, `"limit_per_buyer": 0`)
		for _, repeat := range []bool{false, true} {
			for i, key := range []string{"k", "K", `"k "`, `" k"`, `\`, `'`, "?"} {
				replayed(t, p.either(i).Admin("POST", "/v1/sales/keys/stock", `{"sku": "a", "delta": 1}`, "Idempotency-Key", key).Is("200"), repeat)
				replayed(t, p.either(i).Buy("keys", "ann", key).Is("201"), repeat)
			}
		}
		p.b.Counts("keys", 0, 7, 0)
	})
}

func TestLargestInputs(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, p pair) {
		id, name, long := strings.Repeat("s", 64), strings.Repeat("😀", 200), strings.Repeat("李", 85)
		link, sku := "https://shop.example/"+strings.Repeat("x", 1979), strings.Repeat("é", 32)
		items := []string{fmt.Sprintf(`{"sku": %q, "name": %q, "price": 100000000000, "stock": 1000000000}`, sku, name)}
		for i := 1; i < 1000; i++ {
			items = append(items, fmt.Sprintf(`{"sku": "%064d", "name": "%0200d", "price": 0, "stock": 0}`, i, i))
		}
		body := fmt.Sprintf(`{"id":%q,"title":%q,"currency":"USD","limit_per_buyer":1000000000,"hold_seconds":604800,"checkout_url":%q,`+
			`"starts_at":"0000-01-01T00:00:00Z","ends_at":"9999-12-31T23:59:59.999Z","items":[%s]}`,
			id, name, link, strings.NewReplacer(": ", ":", ", ", ",").Replace(strings.Join(items, ",")))
		path := "/v1/sales/" + id
		p.a.Admin("POST", "/v1/sales", body+strings.Repeat(" ", 1<<20-len(body))).Is("201")
		p.b.Admin("GET", path, "").Is("200", "title="+name, "items.0.name="+name, "checkout_url="+link, "items.999.price=0", "ends_at=9999-12-31T23:59:59.999Z")
		p.b.Admin("PUT", path+"/items/more", `{"price": 1}`).Is("422 invalid", "field=sku")
		p.b.Admin("POST", path+"/stock", fmt.Sprintf(`{"sku": %q, "delta": 1}`, sku), "Idempotency-Key", "k").Is("422 invalid", "field=delta")

		key := strings.Repeat("~", 255)
		order := p.b.As(long, "POST", path+"/orders", fmt.Sprintf(`{"sku": %q, "quantity": 10000}`, sku), "Idempotency-Key", key).Is("201").Get("id")
		p.a.Admin("POST", "/v1/orders/"+order+"/payments",
			fmt.Sprintf(`{"source": %q, "seq": %q, "amount": 1000000000000000, "currency": "USD", "status": "succeeded"}`, sku, long)).Is("201", "outcome=applied")
		p.b.As(long, "GET", "/v1/orders/"+order, "").Is("200", "buyer="+long, "key="+key, "amount=1000000000000000", "payments.0.seq="+long)
		p.a.Admin("GET", path+"/events", "").Is("200", "data.0.data.items.0.name="+name, "data.3.data.buyer="+long)
		p.a.Counts(id, 999_990_000, 0, 10_000)
	})
}

func TestAPageOfSalesEndsAtTenThousandItems(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, p pair) {
		items := make([]string, 1000)
		for i := range items {
			items[i] = fmt.Sprintf(`{"sku": "%d", "price": 1, "stock": 1}`, i)
		}
		for i := range 12 {
			body := fmt.Sprintf(`{"id": "s%d", "title": "Many", "currency": "USD", "items": [%s]}`, i, strings.Join(items, ","))
			p.a.Admin("POST", "/v1/sales", body).Is("201")
		}
		first := p.a.Admin("GET", "/v1/sales", "").Is("200", "data.9.id=s9")
		rest := p.b.Admin("GET", "/v1/sales?cursor="+first.Get("next"), "").Is("200", "data.0.id=s10", "data.1.items.999.sku=999")
		if len(first.Each("data")) != 10 || len(rest.Each("data")) != 2 || rest.Get("next") != "" {
			t.Errorf("the pages have %d and %d sales, want 10 and 2", len(first.Each("data")), len(rest.Each("data")))
		}
	})
}

func TestListsPageInCommitOrder(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, p pair) {
		for _, id := range []string{"z", "s", "m"} {
			p.a.Sale(id, 100, `"limit_per_buyer": 0`)
			p.b.Buy(id, "eve", "0").Is("201")
		}
		for i := 1; i < 7; i++ {
			order := p.either(i).Buy("s", []string{"ann", "bob"}[i%2], fmt.Sprint(i)).Is("201")
			if i > 2 {
				p.either(i).Pay(order.Get("id"), fmt.Sprint(9-i), []string{"failed", "succeeded"}[min(1, i%3)]).Is("201")
			}
		}
		for _, list := range [][3]string{
			{"/v1/sales?", "id", "z s|m"},
			{"/v1/sales/s/orders?", "key", "0 1|2 3|4 5|6"},
			{"/v1/sales/s/orders?state=held&", "key", "0 1|2"},
			{"/v1/sales/s/orders?state=paid&", "key", "4 5"},
			{"/v1/sales/s/orders?state=expired&", "key", ""},
			{"/v1/sales/s/orders?buyer=ann&", "key", "2 4|6"},
			{"/v1/sales/s/orders?buyer=bob&state=cancelled&", "key", "3"},
			{"/v1/sales/s/orders?buyer=nobody&", "key", ""},
			{"/v1/sales/s/payments?", "seq", "6 5|4 3"},
			{"/v1/sales/s/payments?outcome=failed&", "seq", "6 3"},
		} {
			var pages []string
			for cursor := ""; len(pages) == 0 || cursor != ""; {
				page := p.either(len(pages)).Admin("GET", list[0]+"limit=2&cursor="+cursor, "")
				pages, cursor = append(pages, column(page, list[1])), page.Get("next")
			}
			equal(t, list[0], strings.Join(pages, "|"), list[2])
		}
		equal(t, "a buyer's list", column(p.a.As("bob", "GET", "/v1/sales/s/orders?buyer=ann", ""), "key"), "1 3 5")
		cursor := p.a.Admin("GET", "/v1/sales/s/orders?limit=1", "").Get("next")
		for _, other := range []string{"/v1/sales", "/v1/sales/z/orders", "/v1/sales/s/payments"} {
			p.a.Admin("GET", other+"?cursor="+cursor, "").Is("422 invalid", "field=cursor")
		}
		p.a.Admin("GET", "/v1/sales/s/events?after=9223372036854775807", "").Is("409 wrong_state")
	})
}
