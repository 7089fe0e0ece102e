package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	buyerLimit, holdSeconds = 3, 2
	// The scarce item sells out again and again. The other never does.
	scarce, plenty = "scarce", "plenty"
	// The first stalls last for the whole round: a direct sale, a queued one and a waiting list. Raffles follow them.
	plainStalls, lastingStalls = 2, 3
)

var openingStock = []item{{SKU: scarce, Stock: 30}, {SKU: plenty, Stock: 1e8}}

// crowd is one round: clients at work on new sales.
type crowd struct {
	*rig
	// opened has every stall of the round, of which raffles counts those with a draw.
	opened  []*stall
	raffles int
	// paying has the sales that take money through Stripe, and visits counts their buyers who got a checkout and have left.
	paying []*stall
	visits atomic.Int64
	// remade means that two short sales with one id were deleted.
	remade atomic.Bool
	// halt stops the clients and waits for them.
	halt    func()
	clients *sync.WaitGroup
	// persistent clients repeat a request until they have an answer.
	persistent atomic.Bool
	names      atomic.Int64

	mu sync.Mutex
	evidence
	// stalls are those at which the clients are now.
	stalls  []*stall
	answers answers
	// served is when the last probe that found all in service began.
	served  time.Duration
	freezes []span
}

// stall is a sale, with the earlier requests that later ones build on.
type stall struct {
	*record
	asked, won, paid, open []ask
	// started means that a raffle was given its real start.
	started bool
}

// answers counts operations, and those of them whose outcome is unknown.
type answers struct{ all, lost int }

// evidence is all that a round leaves for the checker.
type evidence struct {
	sales, paidSales []*record
	// lives has the history of each id of short sales, and unpurged counts the rows that those have left.
	duels, lives [][]op
	unpurged     int
	// violations are those of time limits, which only the live system shows.
	violations []violation
}

func (r *rig) newCrowd() *crowd {
	r.rounds++
	return &crowd{rig: r, clients: &sync.WaitGroup{}}
}

func (r *rig) startCrowd() *crowd {
	c := r.newCrowd()
	c.stalls = []*stall{
		c.open(&record{id: fmt.Sprint("direct-", r.rounds)}, `"admission": "direct"`),
		c.open(&record{id: fmt.Sprint("queued-", r.rounds), queued: true}, `"admission": "queued"`),
		c.open(&record{id: fmt.Sprint("list-", r.rounds), hasLine: true}, waitingList),
		c.openRaffle(),
	}
	c.openPayingSales()
	c.startClients(c.press, c.duel, c.sendVisitors, c.deleteSales)
	return c
}

// open makes the record's sale for the crowd.
func (c *crowd) open(r *record, settings string) *stall {
	s := c.create(r, holdSeconds, settings)
	c.opened, c.sales = append(c.opened, s), append(c.sales, r)
	return s
}

func (c *crowd) create(r *record, holdSeconds int, settings string) *stall {
	c.shop.expect(r.id)
	if !within(recoveryLimit, func() bool { return c.createSale(0, r.id, settings, buyerLimit, holdSeconds, openingStock...) }) {
		c.t.Fatalf("the sale %s cannot be made", r.id)
	}
	r.deaths = map[int][]span{}
	return &stall{record: r}
}

func (c *crowd) startClients(clients ...func(context.Context, *rand.Rand)) {
	ctx, stop := context.WithCancel(context.Background())
	running := c.clients // a cleanup that named the crowd would keep each round's history to the end
	c.halt = func() {
		stop()
		running.Wait()
	}
	c.t.Cleanup(c.halt)
	for i, client := range clients {
		c.clients.Go(func() { client(ctx, rand.New(rand.NewPCG(*seed, c.rounds<<8+uint64(i)))) })
	}
}

// press sends requests at the set rate, whether or not earlier ones were answered, up to a bound.
func (c *crowd) press(ctx context.Context, random *rand.Rand) {
	const ticksPerSecond = 50
	slots, tick := make(chan struct{}, *underWay), time.NewTicker(time.Second/ticksPerSecond)
	defer tick.Stop()
	for due := 0; ctx.Err() == nil; <-tick.C {
		for due += *pace; due >= ticksPerSecond; due -= ticksPerSecond {
			slots <- struct{}{}
			c.mu.Lock()
			s, node := c.stalls[random.IntN(len(c.stalls))], random.IntN(len(c.nodes))
			a := c.next(s, random)
			c.mu.Unlock()
			c.clients.Go(func() {
				defer func() { <-slots }()
				if c.persistent.Load() {
					c.insist(s, node, a)
				} else {
					c.do(s, node, a)
				}
			})
		}
	}
}

// recent favours the end of a list, where orders are still held and requests still under way.
func recent(random *rand.Rand, list []ask) ask {
	reach := []int{4, 60, 600, len(list)}[random.IntN(4)]
	return list[len(list)-1-random.IntN(min(reach, len(list)))]
}

func (c *crowd) name(prefix string) string { return fmt.Sprint(prefix, c.names.Add(1)) }

// next needs the lock.
func (c *crowd) next(s *stall, random *rand.Rand) (a ask) {
	join := s.hasLine && random.IntN(5) > 0
	switch dice := random.IntN(100); {
	case dice < 8 && len(s.open) > 0: // one whose answer was unknown
		a, s.open = s.open[len(s.open)-1], s.open[:len(s.open)-1]
		return a
	case dice < 22 && len(s.asked) > 0:
		a = recent(random, s.asked)
		a.failed = a.failed && random.IntN(2) == 0 // a payment may succeed after all
		a.join = join
		return a
	case dice < 24:
		a = ask{verb: restock, sale: s.id, sku: scarce, seq: c.name("r"), units: []int64{-2, 1, 3, 5}[random.IntN(4)]}
	case dice < 31 && len(s.paid) > 0:
		a = recent(random, s.paid)
		a.verb = refund
	case dice < 45 && len(s.won) > 0:
		a = recent(random, s.won)
		a.verb, a.seq, a.amount = pay, c.name("p"), price*a.units
		if a.failed, a.writeOff = random.IntN(8) == 0, random.IntN(4) == 0; random.IntN(12) == 0 {
			a.amount++
		}
	case dice < 60 && len(s.won) > 0:
		a = recent(random, s.won)
		a.verb = []verb{cancel, read}[random.IntN(2)]
	case dice >= 95 && s.hasDraw:
		return s.askOfDraw(random)
	default:
		// Buyers come and go, and each asks often enough to meet the limit.
		buyer := fmt.Sprint("b", len(s.asked)/12+random.IntN(40))
		a = s.newOrder(request{buyer, c.name("k")}, []string{scarce, plenty}[random.IntN(2)], 1+random.Int64N(4)/3)
		if a.join = join; join && random.IntN(8) == 0 { // a party that smaller orders may pass
			a.units = buyerLimit
		}
	}
	s.asked = append(s.asked, a)
	return a
}

func (s *stall) newOrder(r request, sku string, units int64) ask {
	return ask{verb: order, sale: s.id, request: r, sku: sku, units: units}
}

// do sends the request and records it.
func (c *crowd) do(s *stall, node int, a ask) op {
	o := c.send(node, a)
	c.mu.Lock()
	defer c.mu.Unlock()
	s.history = append(s.history, o)
	c.answers.all++
	switch {
	case o.verdict == unknown:
		c.answers.lost++
		s.open = append(s.open, a)
	case o.verdict == yes && a.verb == order:
		a.order = o.got.ID
		s.won = append(s.won, a)
	case o.verdict == yes && a.verb == pay:
		s.paid = append(s.paid, a)
	}
	return o
}

// insist repeats the request, on one node after another, until it is neither lost nor a 503.
func (c *crowd) insist(s *stall, node int, a ask) (o op) {
	if !within(recoveryLimit, func() bool {
		o, node = c.do(s, node, a), (node+1)%len(c.nodes)
		return o.verdict != unknown && o.got.Code != "overloaded"
	}) {
		c.violate(service, "a request failed although it was repeated: %v", o)
	}
	return o
}

func (c *crowd) violate(p promise, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.violations = append(c.violations, violation{p, fmt.Sprintf(format, args...)})
}

// recovers reports whether every node sells a unit of each sale without a line within the limit.
func (c *crowd) recovers(after string) bool {
	start := now()
	var failed atomic.Bool
	var probes sync.WaitGroup
	for node := range c.nodes {
		for _, s := range c.stalls[:plainStalls] {
			probes.Go(func() {
				var o op
				a := s.newOrder(request{c.name("probe"), "k"}, plenty, 1)
				if !within(recoveryLimit, func() bool { o = c.do(s, node, a); return o.verdict == yes && o.got.State != "queued" }) {
					failed.Store(true)
					c.violate(service, "%v after %s there is still %v", now()-start, after, o)
				}
			})
		}
	}
	probes.Wait()
	c.served = start
	return !failed.Load()
}
