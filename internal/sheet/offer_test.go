package sheet

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/doorbuster/doorbuster/internal/sale"
)

var testNow = time.Date(2029, 12, 31, 12, 0, 0, 0, time.FixedZone("", 8*3600))

// offers writes each item's price and offer, and then the notes' kinds and lines.
func offers(table Table) string {
	var all []string
	for _, item := range table.Items {
		fields := []string{item.SKU, fmt.Sprint(item.Price)}
		add := func(name, value string) {
			if value != "" && value != "0" && value != "01-01 00:00Z" {
				fields = append(fields, name+"="+value)
			}
		}
		add("usual", fmt.Sprint(item.ListPrice))
		add("product", item.Product)
		add("limit", fmt.Sprint(item.LimitPerBuyer))
		add("start", item.StartsAt.Format("01-02 15:04Z07"))
		add("end", item.EndsAt.Format("01-02 15:04Z07"))
		add("picture", item.ImageURL)
		add("text", item.Description)
		all = append(all, strings.Join(fields, " "))
	}
	for _, note := range table.Notes {
		all = append(all, fmt.Sprint(note.Kind, note.Lines))
	}
	return strings.Join(all, "; ")
}

func TestOffers(t *testing.T) {
	const base = "sku,price,stock,"
	for file, want := range map[string]string{
		base + "product,picture,description,usual price,limit,start,end\na,5,1,Boot,https://x.example/a.png,Warm,9,2,2030-01-01 10:00,2030-01-01 12:00": "a 500 usual=900 product=Boot limit=2 start=01-01 10:00+08 end=01-01 12:00+08 picture=https://x.example/a.png text=Warm",
		"货号,秒杀价,库存,商品,图片,描述,原价,每人限购(件),开始时间,结束时间\na,5,1,靴,http://x.example/a,暖,9,2件,2030年1月1日 10:00,12:00":                                              "a 500 usual=900 product=靴 limit=2 start=01-01 10:00+08 end=01-01 12:00+08 picture=http://x.example/a text=暖",

		base + "sale price\na,9,1,5\nb,9,1,":                 "a 500 usual=900; b 900",
		"sku,原价,stock\na,9,1":                                "a 900",
		base + "list price\na,9,1,5\nb,9,1,-":                "a 900; b 900; list_price[2]",
		base + "list price\na,9,1,€12":                       "! line 2: usual price",
		base + "限购\na,1,1,不限":                                "a 100",
		base + "limit\na,1,1,two":                            "! line 2: limit",
		base + "limit,限购\na,1,1,1,2":                         "! two columns could be the limit_per_buyer",
		base + "日期,场次,结束\na,1,1,2030/1/2,10:00,11:00":        "a 100 start=01-02 10:00+08 end=01-02 11:00+08",
		base + "date\na,1,1,2020-01-01":                      "a 100",
		base + "start date\na,1,1,2030-01-01":                "! has no time of day",
		base + "start\na,1,1,20:00":                          "! has no date",
		base + "start\na,1,1,2029-01-01 10:00":               "! more than a day ago",
		base + "start\na,1,1,2030-01-01 10:00\nb,1,1,":       "a 100 start=01-01 10:00+08; b 100; no_start[3]",
		base + "start,end\na,1,1,2030-01-01 22:00,02:00":     "! is not after the start",
		base + "date sale price starts\na,1,1,2029-1-1 0:00": "a 100 start=01-01 00:00+08",
		base + ",note\na,1,1,x,":                             "a 100; no_heading[2]",

		base + "image\na,1,1,javascript:alert(1)\nb,1,1,\"http://x.example/w_1,h_2/a, http://x.example/b\"": "a 100; b 100 picture=http://x.example/w_1,h_2/a; picture[2]",
		base + "description\na,1,1,<p>A &amp; B</p><script>x</script><p>C</p>\nb,1,1,1 < 2 <ok>":            "a 100 text=A & B\nC; b 100 text=1 < 2 <ok>",
		base + "description\na,1,1,<p>A</p>" + strings.Repeat("<style>x", 100_000):                          "a 100 text=A",
		base + "description\na,1,1,<p>A</p>" + strings.Repeat("<!--x", 100_000):                             "a 100 text=A",
		base + "product,description\na,1,1,P,A\nb,1,1,P,<p></p>":                                            "a 100 product=P text=A; b 100 product=P text=A",
		base + "image\na,1,1,http://x.example/" + strings.Repeat("a", 5000):                                 "a 100; picture[2]",
		base + "name\na,1,1," + strings.Repeat("a", 4001):                                                   "! line 2: name has more than 4000 bytes",
		base + strings.Repeat("x,", 1000) + "\na,1,1":                                                       "! line 1 has more than 1000 columns",
		base + "description\na,1,1," + strings.Repeat("长", 2001):                                            "a 100 text=" + strings.Repeat("长", 1999) + "…; description[2]",

		base + "name,size,limit\na,1,1,Boot,7,1\nb,1,1,Boot,8,\nc,1,1,Cap,M,":                     "a 100 product=Boot limit=1; b 100 product=Boot limit=1; c 100",
		base + "name,size,limit\na,1,1,Boot,7,\nb,1,1,Boot,8,1":                                   "a 100 product=Boot limit=1; b 100 product=Boot limit=1",
		base + "product,start\na,1,1,P,2030-01-01 10:00\nb,1,1,P,2030-01-01 14:00\nc,1,1,P,":      "a 100 product=P start=01-01 10:00+08; b 100 product=P start=01-01 14:00+08; c 100 product=P start=01-01 14:00+08",
		base + "type,configurable_variations\na,1,1,simple,\nP,1,0,configurable,\"sku=a,size=7\"": "a 100 product=P; parent[3]",

		export(t, "shopify"): "0071 2450 usual=3000 product=kettle text=Boils, and \"sings\".; 0072 2950 product=kettle text=Boils, and \"sings\".; TRAY 800; no_item[5]; picture[2 4 6]",
		export(t, "vendure"): "K-1 2450 product=kettle text=Boils, and sings; K-2 2950 product=kettle text=Boils, and sings; TRAY 800",
		export(t, "square"):  "K-1 1900 usual=2450 product=Kettle text=Boils; K-2 2450 product=Kettle text=Boils; TRAY 800",

		export(t, "woocommerce"): "K-1 1900 usual=2450 product=K; K-2 2450 product=K; TRAY 800; parent[2 6 7]; picture[3 4]",
	} {
		table, err := Items(strings.NewReader(file), Options{Currency: "USD", Now: testNow})
		expect(t, file, want, offers(table), err)
	}
}

func TestAColumnCanBeLeftUnread(t *testing.T) {
	table, err := Items(strings.NewReader("sku,price,stock,场次\na,1,1,第一场"), Options{Currency: "USD", Columns: map[string]string{"starts_at": ""}})
	expect(t, "the unread", "[场次]", table.Unread, err)
}

func TestAnEditMovesEachVariantAndKeepsItsProduct(t *testing.T) {
	const file = "sku,name,size,price,start\na,Boot,7,1,2020-01-01 10:00\nb,,8,1,"
	table, err := Items(strings.NewReader(file), Options{Currency: "USD", Now: testNow, Editing: true})
	expect(t, file, "a 100 start=01-01 10:00+08; b 100 start=01-01 10:00+08", offers(table), err)
}

func TestLongProductsStayApart(t *testing.T) {
	long := strings.Repeat("靴", 30)
	a, b := productID(long+"a"), productID(long+"b")
	if err := cmp.Or(checkItem("s", sale.ItemFields{Product: &a}), checkItem("s", sale.ItemFields{Product: &b})); err != nil || a == b {
		t.Error(a, b, err)
	}
}

func TestZoneNameIsReadAsTheSameZone(t *testing.T) {
	for _, name := range []string{"", "UTC", "Europe/Berlin", "-03:30"} {
		zone, _ := Zone(name)
		again, err := Zone(ZoneName(zone))
		if now := time.Now(); err != nil || again == time.Local || now.In(again).Format(TimeLayout) != now.In(zone).Format(TimeLayout) {
			t.Errorf("%q became %q: %v", name, ZoneName(zone), err)
		}
	}
}
