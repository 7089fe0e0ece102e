package gate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/lib/packed"
	"github.com/doorbuster/doorbuster/internal/sale"
)

// pushSize is the most events in one read and the most buyers in one push, which bounds Redis's time.
const pushSize = 2000

// errRetired means that the sale has ended or was switched to direct.
var errRetired = errors.New("the sale needs no gate")

// levels is what the consumer knows of the gate's copy of the ledger.
type levels struct {
	// push names the last push, and digest its terms. It ended at pushed.
	pushed time.Time
	push   int64
	digest string
	// events is the last event that was looked at, and stale is the buyers whose units changed
	// up to there and are yet to be set.
	events int64
	stale  map[sale.BuyerHash]bool
	// handed is those of them with an order that another commit than this consumer's gave its units.
	// If that is still in the stream too, it counts twice.
	handed map[sale.BuyerHash]bool
	// ids are those buyers' orders. One that a node handed to the ledger is new to the gate.
	ids []byte
	// blocks is the number of the last block that the gate has.
	blocks int64
	// own is the later events that this consumer committed, and so need not read.
	own []span
}

func levelsAt(gate status) levels {
	return levels{push: gate.Push, events: gate.Events, blocks: gate.Blocks, stale: map[sale.BuyerHash]bool{}, handed: map[sale.BuyerHash]bool{}}
}

// span is the events after one and up to another.
type span struct{ after, upTo int64 }

// skip notes the consumer's latest events.
func (l *levels) skip(events span) {
	l.own = append(l.own, events)
	l.passOwn()
}

func (l *levels) passOwn() {
	for ; len(l.own) > 0 && l.own[0].after <= l.events; l.own = l.own[1:] {
		l.events = max(l.events, l.own[0].upTo)
	}
}

func (l *levels) recount(buyers ...sale.BuyerHash) {
	for _, buyer := range buyers {
		l.stale[buyer] = true
	}
}

// pushLevels brings the gate up to the ledger. It sends levels, never differences, so a push
// that comes twice or late cannot make the gate drift.
func (c *consumer) pushLevels(ctx context.Context, open bool) error {
	s, now, err := c.sale(ctx)
	switch {
	case err != nil:
		return err
	case s.Gate.Epoch != c.epoch:
		return sale.ErrStaleEpoch
	case !needsGate(s, now):
		return errRetired
	case s.Events < c.events, s.Blocks < c.blocks: // the database went back in time
		return errDiverged
	}
	if err := c.pushBlocks(ctx, s.Blocks); err != nil {
		return err
	}
	for {
		if err := c.readEvents(ctx, s.Events); err != nil {
			return err
		}
		done := c.events >= s.Events
		err := c.send(ctx, s, open, done)
		if errors.Is(err, errDiverged) {
			return c.confirmDiverged(ctx, s)
		}
		if err != nil || done {
			return err
		}
	}
}

// confirmDiverged makes sure that a push did not fail just because the ledger has moved on since
// s, as when a slow consumer commits after its lease is over.
func (c *consumer) confirmDiverged(ctx context.Context, s *sale.Sale) error {
	switch now, _, err := c.sale(ctx); {
	case err != nil:
		return err
	case now.Gate != s.Gate:
		return errSuperseded
	}
	return errDiverged
}

// readEvents notes whose units have changed, until it has a push's worth or reaches upTo.
func (c *consumer) readEvents(ctx context.Context, upTo int64) error {
	ctx, cancel := context.WithTimeout(ctx, engine.StepLimit)
	defer cancel()
	for c.events < upTo && len(c.ids) == 0 {
		end := upTo
		if len(c.own) > 0 {
			end = min(end, c.own[0].after)
		}
		events, err := c.lane.BareEvents(ctx, c.events, int(min(end-c.events, pushSize)))
		if err == nil && len(events) == 0 {
			return errDiverged
		}
		if err != nil {
			return err
		}
		for i := range events {
			if o := events[i].Order; o != nil {
				c.recount(o.ID.Buyer)
				c.ids = appendID(c.ids, o.ID)
				if events[i].Grants() {
					c.handed[o.ID.Buyer] = true
				}
			}
		}
		c.events = events[len(events)-1].Seq
		c.passOwn()
	}
	return nil
}

// send pushes the sale's levels and the stale buyers' units. A gate that is being built opens
// with the last of its pushes.
func (c *consumer) send(ctx context.Context, s *sale.Sale, building, last bool) error {
	buyers := slices.Collect(maps.Keys(c.stale))
	c.stale = map[sale.BuyerHash]bool{}
	for {
		page := buyers[:min(len(buyers), pushSize)]
		buyers = buyers[len(page):]
		// A successor reads the events on from the gate's mark, so that waits for every buyer.
		mode, mark := "follow", ""
		if len(buyers) == 0 && len(c.stale) == 0 {
			mark = strconv.FormatInt(c.events, 10)
		}
		whole := last && len(buyers) == 0
		if building && whole {
			mode = "open"
		} else if building {
			mode = "build"
		}
		if err := c.sendPage(ctx, s, page, mark, mode, whole); err != nil || len(buyers) == 0 {
			return err
		}
	}
}

// sendPage sets those buyers. whole means that no page or event of s is left after them.
func (c *consumer) sendPage(ctx context.Context, s *sale.Sale, buyers []sale.BuyerHash, mark, mode string, whole bool) error {
	reading, cancel := context.WithTimeout(ctx, engine.StepLimit)
	defer cancel()
	standings, err := c.lane.Standings(reading, buyers)
	if err != nil {
		return err
	}
	// Free units are the ceiling less the gate's running total: available - (admitted - applied).
	var ceilings []byte
	for _, item := range s.Items {
		ceilings = packed.Hashes(ceilings, uint64(item.Available+item.Applied))
	}
	t, name := termsOf(s), newName()
	if t.digest == c.digest {
		t.text = ""
	}
	var counts []any
	handed := map[sale.BuyerHash]bool{}
	for _, buyer := range buyers {
		handed[buyer] = c.handed[buyer]
		delete(c.handed, buyer)
		counts = append(counts, packed.Hashes(nil, uint64(buyer)), standings[buyer].Total().Units, t.tailOf(standings[buyer]), handed[buyer])
	}
	var exact int64
	if whole && len(c.handed) == 0 {
		exact = c.events
	}
	args := []any{c.epoch, c.push, name, s.Gate.Entry, s.Gate.Link, ceilings, t.digest, t.text, mark, mode, c.ids, exact}
	answer, err := c.run(ctx, pushScript, append(args, counts...)...)
	if err != nil {
		return err
	}
	c.push, c.pushed, c.digest, c.ids = name, time.Now(), t.digest, nil
	for _, name := range answer[1:] {
		buyer := sale.BuyerHash(packed.NewReader(name).Hash())
		if c.recount(buyer); handed[buyer] {
			c.handed[buyer] = true
		}
	}
	return nil
}
