package integration

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorbuster/doorbuster/internal/lib/sqlkind"
	"github.com/doorbuster/doorbuster/internal/testkit/testnode"
	"github.com/doorbuster/doorbuster/internal/testkit/testserver"
)

// waitingFeed asks for what follows a sale's first event, and returns the answer to come.
func waitingFeed(n *testnode.Node, sale string) func() testnode.Reply {
	reply := make(chan testnode.Reply, 1)
	go func() { reply <- n.Admin("GET", "/v1/sales/"+sale+"/events?after=1&wait=30s", "") }()
	return func() testnode.Reply { return <-reply }
}

func awaitFeeds(t *testing.T, n *testnode.Node, count int) {
	t.Helper()
	line := fmt.Sprintf("doorbuster_requests_in_flight{room=\"feeds\"} %d\n", count)
	testserver.Eventually(t, patience, line, func() bool { return strings.Contains(n.Admin("GET", "/metrics", "").Body, line) })
}

func TestAFeedWaitsForAnyNodesEvent(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, p pair) {
		p.a.Sale("s", 5)
		p.a.Sale("quiet", 5)
		equal(t, "what is there", column(p.a.Admin("GET", "/v1/sales/s/events?wait=30s", ""), "seq"), "1")
		p.a.Admin("GET", "/v1/sales/s/events?after=1&wait=50ms", "").Is("200", "data=[]")
		p.a.Admin("GET", "/v1/sales/s/events?after=2&wait=30s", "").Is("409 wrong_state")
		p.a.Admin("GET", "/v1/sales/none/events?wait=30s", "").Is("404 not_found")
		for _, wait := range []string{"31s", "-1s", "10"} {
			p.a.Admin("GET", "/v1/sales/s/events?wait="+wait, "").Is("422 invalid", "field=wait")
		}

		first, second, quiet := waitingFeed(p.a, "s"), waitingFeed(p.a, "s"), waitingFeed(p.a, "quiet")
		awaitFeeds(t, p.a, 3)
		p.b.Buy("s", "ann", "k").Is("201")
		first().Is("200", "data.0.seq=2", "data.0.data.buyer=ann")
		second().Is("200", "data.0.seq=2", "data.0.data.buyer=ann")
		awaitFeeds(t, p.a, 1)

		must(t, p.a.Close()) // which would cut off a request that it had waited for in vain
		quiet().Is("200", "data=[]")
	})
}

func TestWaitingFeedsKeepNoPaymentOut(t *testing.T) {
	t.Parallel()
	const room = 4
	n := oneNode(t, "--max-in-flight", fmt.Sprint(room))
	n.Sale("s", 5)
	order := n.Buy("s", "ann", "k").Is("201").Get("id")
	var feeds []func() testnode.Reply
	for i := range room {
		feeds = append(feeds, waitingFeed(n, n.Sale(fmt.Sprint("quiet", i), 5).Get("id")))
		awaitFeeds(t, n, i+1)
	}
	n.Admin("GET", "/v1/sales/s/events?after=2&wait=30s", "").Is("503 overloaded")
	n.Pay(order, "p1", "succeeded").Is("201")
	must(t, n.Close())
	for _, feed := range feeds {
		feed().Is("200")
	}
}

func TestAWaitingFeedLearnsOfAnOutage(t *testing.T) {
	onEveryServer(t, func(t *testing.T, kind sqlkind.Kind) {
		db := testserver.NewDatabase(t, kind)
		proxy := testserver.StartProxy(t, db.Addr)
		db.Addr = proxy.Addr
		n := testnode.Start(t, db)
		n.Sale("s", 5)
		feed := waitingFeed(n, "s")
		awaitFeeds(t, n, 1)
		proxy.Cut()
		feed().Is("503 unavailable")
	})
}

// saleReads counts the statements that read the table of sales, on their way to a database server.
type saleReads struct{ atomic.Int64 }

func (c *saleReads) Write(sent []byte) (int, error) {
	c.Add(int64(bytes.Count(sent, []byte("FROM doorbuster_sales"))))
	return len(sent), nil
}

// relay returns an address that leads to the server.
func (c *saleReads) relay(t *testing.T, server string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			node, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer node.Close()
				if db, err := net.Dial("tcp", server); err == nil {
					defer db.Close()
					go func() { _, _ = io.Copy(node, db) }()
					_, _ = io.Copy(db, io.TeeReader(node, c))
				}
			}()
		}
	}()
	return listener.Addr().String()
}

func TestAThousandWaitingFeedsCostOneQueryATick(t *testing.T) {
	const feeds, sales, tick = 1000, 50, 200 * time.Millisecond
	onEveryServer(t, func(t *testing.T, kind sqlkind.Kind) {
		var reads saleReads
		db := testserver.NewDatabase(t, kind)
		db.Addr = reads.relay(t, db.Addr)
		unprepared := map[sqlkind.Kind]string{sqlkind.PostgreSQL: "&default_query_exec_mode=cache_describe"} // so that each read has its text
		n := testnode.Start(t, db, "--database="+db.URL()+unprepared[kind])
		for i := range sales {
			n.Sale(fmt.Sprint("s", i), 1)
		}
		var answered sync.WaitGroup
		for i := range feeds {
			feed := waitingFeed(n, fmt.Sprint("s", i%sales))
			answered.Go(func() { feed() })
		}
		awaitFeeds(t, n, feeds)

		start, before := time.Now(), reads.Load()
		testserver.Eventually(t, patience, "ten reads", func() bool { return reads.Load() >= before+10 })
		// A slow machine only lengthens the time. The node's other work reads sales less than once a tick.
		if count, ticks := reads.Load()-before, int64(time.Since(start)/tick)+1; count > 2*ticks {
			t.Errorf("%d reads in %d ticks", count, ticks)
		}
		must(t, n.Close())
		answered.Wait()
	})
}

func TestSalesAreListedByState(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, p pair) {
		for i, fields := range []string{`"paused": false`, farStart, `"paused": true`, `"paused": false`, `"paused": false`, farStart, farStart} {
			p.a.Sale(fmt.Sprint("s", i), i+1, fields)
		}
		p.a.Admin("PATCH", "/v1/sales/s6", `{"starts_at": "", "ends_at": "2020-01-01T00:00:00Z"}`).Is("200")
		for state, want := range map[string]string{"open": "s0 s3 s4", "scheduled": "s1 s5", "paused": "s2", "ended": "s6"} {
			equal(t, state, column(p.b.Admin("GET", "/v1/sales?state="+state, ""), "id"), want)
		}
		equal(t, "the stock", column(p.b.Admin("GET", "/v1/sales?state=open", ""), "items.0.stock"), "1 4 5")

		first := p.b.Admin("GET", "/v1/sales?state=scheduled&limit=1", "").Is("200", "data.0.id=s1", "data.1=")
		p.a.Admin("GET", "/v1/sales?state=scheduled&limit=1&cursor="+first.Get("next"), "").Is("200", "data.0.id=s5", "next=")
		p.a.Admin("GET", "/v1/sales?state=running", "").Is("422 invalid", "field=state")
	})
}
