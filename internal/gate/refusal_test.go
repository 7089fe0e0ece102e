package gate_test

import (
	"context"
	"encoding/binary"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/doorbuster/doorbuster/internal/gate"
	"github.com/doorbuster/doorbuster/internal/testkit/testnode"
	"github.com/doorbuster/doorbuster/internal/testkit/testserver"
)

// afterVerdicts calls then each time that the gate has judged a request of this node.
func afterVerdicts(s shop, then func()) {
	s.API.Gate.Redis.AddHook(around(func(ctx context.Context, command redis.Cmder, send redis.ProcessHook) error {
		err := send(ctx, command)
		if answer, _ := command.(*redis.Cmd); err == nil && runs(command, gate.AdmitScript) && answer.Val().([]any)[0] == "judged" {
			then()
		}
		return err
	}))
}

func TestAGateThatIsBehindRefusesNothingThatTheLedgerWouldGrant(t *testing.T) {
	t.Parallel()
	cancel := func(s shop, order string) { s.Admin("POST", order+"/cancel", "").Is("200") }
	for name, c := range map[string]struct {
		stock  int
		buyer  string
		change func(s shop, order string)
	}{
		"a cancel returns the unit": {1, "ann", cancel},
		"a cancel frees the limit":  {5, "first0", cancel},
		"the limit is raised":       {5, "first0", func(s shop, _ string) { s.edit("s", `{"limit_per_buyer": 2}`) }},
		"stock is added": {1, "ann", func(s shop, _ string) {
			s.Admin("POST", "/v1/sales/s/stock", `{"sku": "a", "delta": 1}`, "Idempotency-Key", "more").Is("200")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, _ := openPlain(t)
			s.Sale("s", c.stock, queued)
			order := s.holds("s", "first", 1)[0].Header.Get("Location")
			push, pushed := stopAround(s, gate.PushScript)
			pushed.resume()
			c.change(s, order)
			afterVerdicts(s, push.resume)
			s.decided(s.Buy("s", c.buyer, "again")).Is("200", "state=held")
		})
	}
}

func TestAGateThatIsBehindDelaysNoRefusalThatTheLedgerBearsOut(t *testing.T) {
	t.Parallel()
	s, _ := openPlain(t)
	s.Sale("s", 1, queued)
	s.holds("s", "first", 1)
	stopAround(s, gate.PushScript)
	s.edit("s", `{"title": "New"}`)
	s.Buy("s", "ann", "k").Is("409 sold_out")
	s.Buy("s", "first0", "again").Is("409 limit_reached")
}

// hideStream has the node's consumers find their streams empty until reveal. They go on pushing.
func hideStream(s shop) (reveal func()) {
	var revealed atomic.Bool
	s.API.Gate.Redis.AddHook(around(func(ctx context.Context, command redis.Cmder, send redis.ProcessHook) error {
		if command.Name() == "xrange" && !revealed.Load() {
			return nil
		}
		return send(ctx, command)
	}))
	return func() { revealed.Store(true) }
}

// lastUnit is a sale of two units. One is held by first, and the other is queued for ann on another
// node. The shop's stream is hidden.
type lastUnit struct {
	shop
	other  shop
	redis  *redis.Client
	first  string
	reveal func()
}

func withLastUnitQueued(t *testing.T) lastUnit {
	db, server := sqlite(t), testserver.StartRedis(t)
	u := lastUnit{shop: open(t, db, server.URL()), redis: server.Client(t)}
	u.Sale("s", 2, queued)
	u.first = u.holds("s", "first", 1)[0].Header.Get("Location")
	u.drained("s")
	u.reveal = hideStream(u.shop)
	u.other = open(t, db, server.URL())
	u.other.API.Gate.WaitForTheStream()
	u.other.buy("s", "ann").Is("202")
	return u
}

// countAnnTwice has ann's order handed over, once the gate knows that the first was cancelled.
func (u lastUnit) countAnnTwice() {
	ceilingIs := func(want uint64) func() bool {
		return func() bool {
			return binary.BigEndian.Uint64([]byte(u.redis.HGet(ctx, keyOf(u.redis, "s", "state"), "ceilings").Val())) == want
		}
	}
	u.eventually("the gate has the returned unit", ceilingIs(3))
	must(u.t, u.other.Close())
	u.eventually("the gate counts ann twice", ceilingIs(2))
}

func TestAnOrderThatIsHandedOverAndStillInTheStreamTakesOneUnit(t *testing.T) {
	t.Parallel()
	u := withLastUnitQueued(t)
	u.Buy("s", "early", "k").Is("409 sold_out")
	u.Admin("POST", u.first+"/cancel", "").Is("200")
	u.countAnnTwice()
	afterVerdicts(u.shop, u.reveal)
	u.decided(u.Buy("s", "bob", "k")).Is("200", "state=held")
	u.Counts("s", 0, 2, 0)
}

func TestAHandOverTakesNoUnitFromARequestThatWaitsForTheGate(t *testing.T) {
	t.Parallel()
	u := withLastUnitQueued(t)
	push, pushed := stopAround(u.shop, gate.PushScript)
	pushed.resume()
	u.Admin("POST", u.first+"/cancel", "").Is("200")

	var tries atomic.Int64
	secondTry, answer := newStop(t), make(chan testnode.Reply, 1)
	afterVerdicts(u.shop, func() {
		if tries.Add(1) == 2 {
			u.reveal()
		}
	})
	u.API.Gate.Redis.AddHook(around(func(ctx context.Context, command redis.Cmder, send redis.ProcessHook) error {
		if runs(command, gate.AdmitScript) && tries.Load() == 1 {
			secondTry.wait()
		}
		return send(context.WithoutCancel(ctx), command)
	}))
	go func() { answer <- u.Buy("s", "bob", "k") }()
	u.eventually("bob's request is tried again", func() bool { return secondTry.reached.Load() || len(answer) > 0 })
	push.resume()
	u.countAnnTwice()
	secondTry.resume()
	u.decided(<-answer).Is("200", "state=held")
}

func TestABuyersOldCountDelaysOnlyThatBuyer(t *testing.T) {
	t.Parallel()
	s, _ := openPlain(t)
	s.API.Gate.WaitForTheStream()
	s.Sale("s", 4, queued, `"limit_per_buyer": 2`)
	first := s.holds("s", "first", 1)[0].Header.Get("Location")
	s.drained("s")
	reveal := hideStream(s)
	s.Buy("s", "first0", "second").Is("202")
	s.Buy("s", "ann", "first").Is("202")
	s.Buy("s", "ann", "second").Is("202")
	s.Admin("POST", first+"/cancel", "").Is("200")

	s.Buy("s", "ann", "third").Is("409 limit_reached")
	s.As("bob", "POST", "/v1/sales/s/orders", `{"quantity": 2}`, "Idempotency-Key", "k").Is("409 not_enough_stock")
	afterVerdicts(s, reveal)
	s.decided(s.Buy("s", "first0", "third")).Is("200", "state=held")
	s.Counts("s", 0, 4, 0)
}
