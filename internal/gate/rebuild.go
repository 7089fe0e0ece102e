package gate

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/doorbuster/doorbuster/internal/engine"
	"github.com/doorbuster/doorbuster/internal/ledger"
	"github.com/doorbuster/doorbuster/internal/sale"
)

// loadPage keeps one call of a rebuild near 3 ms of Redis's time.
const loadPage = 1000

// rebuild makes the gate anew from the ledger, under a new epoch. Whatever is still in the
// stream or kept by this node is decided first, before new buyers can take its units.
func (c *consumer) rebuild(ctx context.Context) error {
	start := time.Now()
	closed, err := c.closeAndDrain(ctx)
	if err != nil {
		return err
	}
	// If the ledger has the newer epoch, an edit or a restore has asked for this, and nothing was lost.
	if closed.Epoch == 0 || closed.Epoch >= c.epoch {
		c.lostData.Store(true)
	}
	next := &sale.NewEpoch{After: c.epoch}
	if err := c.lane.Do(next); err != nil {
		return err
	}
	s := next.Sale
	c.epoch, c.levels = s.Gate.Epoch, levelsAt(status{Events: s.Events})
	if _, err := c.run(ctx, resetScript, c.epoch, s.Events, closed.Link); err != nil {
		return err
	}
	// Orders may change while they are loaded. Their events are after s.Events, so the push mends those.
	for t, loaded := termsOf(s), int64(0); loaded < s.Orders; {
		if loaded, err = c.load(ctx, t, loaded); err != nil {
			return err
		}
	}
	if err := c.pushLevels(ctx, true); err != nil {
		return err
	}
	if c.lostData.Swap(false) && s.Orders > 0 {
		c.gate.rebuilds.Inc()
		c.gate.Log.Warn("the gate was rebuilt from the ledger", "sale", s.ID, "orders", s.Orders, "seconds", time.Since(start).Seconds())
	}
	return nil
}

// load copies the page of orders after that number, and returns the number of its last.
func (c *consumer) load(ctx context.Context, t *terms, after int64) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, engine.StepLimit)
	defer cancel()
	orders, err := c.lane.Orders(ctx, ledger.OrderFilter{}, after, loadPage)
	if err != nil {
		return 0, err
	}
	if len(orders) == 0 {
		return 0, errDiverged
	}
	page := make([]byte, 0, 21*len(orders))
	for _, o := range orders {
		var units uint16
		if o.State.CountsAgainstLimit() {
			units = uint16(o.Units())
		}
		page = binary.BigEndian.AppendUint16(appendID(page, o.ID), units)
		page = append(binary.BigEndian.AppendUint16(page, uint16(t.scopeOf(o.SKU))), flag(t.sale.OrdersPerBuyer > 0 && o.State != sale.Rejected))
	}
	last := orders[len(orders)-1].Number
	_, err = c.run(ctx, loadScript, c.epoch, after, last, page)
	return last, err
}

// closeAndDrain stops admissions and has all that was admitted decided. It returns the status of
// the closed gate, by whose link a script can tell that nothing was admitted since.
func (c *consumer) closeAndDrain(ctx context.Context) (closed status, err error) {
	if err := c.gate.Redis.HDel(ctx, c.keys.state(), "open").Err(); err != nil {
		return closed, err
	}
	if closed, err = c.status(ctx); err != nil {
		return closed, err
	}
	for {
		entries, err := c.decideOldest(ctx)
		if err != nil && !errors.Is(err, errDiverged) {
			return closed, err
		}
		if entries == 0 {
			return closed, c.gate.handOver(c.ref, c.gate.kept.of(c.ref, time.Now()))
		}
	}
}

// retire removes the keys of a sale that has ended or was switched to direct. If it reopens,
// its gate is built again.
func (c *consumer) retire(ctx context.Context) error {
	closed, err := c.closeAndDrain(ctx)
	if err != nil {
		return err
	}
	if _, err := c.runOn(ctx, retireScript, c.keys.lasting(), []any{closed.Link}); err != nil {
		return err
	}
	c.wantedUntil.Store(0)
	return nil
}
