package sale

import (
	"cmp"
	"fmt"
	"slices"
)

// maxReleases bounds the stock that is still to come for one item.
const maxReleases = 100

// StockChange adds units to an item or takes available ones away, once per key and sale.
type StockChange struct {
	Key   string
	SKU   string
	Delta int64
	// At is when the units are to be added. 0, or a time that has passed, means now.
	At        Time
	CalledOff bool
}

// Release is a StockChange whose time has not come.
type Release struct {
	Key   string `json:"key"`
	At    Time   `json:"at"`
	Delta int64  `json:"delta"`
}

// Pending returns the item's releases.
func (o *Offer) Pending() []Release {
	if o.Releases == nil {
		return nil
	}
	return *o.Releases
}

func (o *Offer) setPending(releases []Release) {
	o.Releases = nil
	if len(releases) > 0 {
		o.Releases = &releases
	}
}

// stockToCome is the item's stock once all of its releases have happened.
func (i *Item) stockToCome() int64 {
	stock := i.Stock
	for _, r := range i.Pending() {
		stock += r.Delta
	}
	return stock
}

// NextRelease returns when an item next gets stock, or 0.
func (s *Sale) NextRelease() (next Time) {
	for i := range s.Items {
		if pending := s.Items[i].Pending(); len(pending) > 0 && (next == 0 || pending[0].At < next) {
			next = pending[0].At
		}
	}
	return next
}

// releaseStock adds the units whose time has come. Every batch begins with it, so no request that
// arrives later misses them.
func (d *decision) releaseStock() {
	if next := d.Sale.NextRelease(); next == 0 || next > d.now {
		return
	}
	for i := range d.Sale.Items {
		item := &d.Sale.Items[i]
		for pending := item.Pending(); len(pending) > 0 && pending[0].At <= d.now; pending = pending[1:] {
			item.restock(pending[0].Delta)
			item.setPending(pending[1:])
		}
	}
	d.announce(SaleStockChanged)
}

func (d *decision) stockChange(key string) (StockChange, bool) {
	if at := slices.IndexFunc(d.StockChanges, func(s StockChange) bool { return s.Key == key }); at >= 0 {
		return d.StockChanges[at], true
	}
	change, found := d.before.StockChanges[key]
	return change, found
}

func (d *decision) putStockChange(change StockChange) *Sale {
	d.StockChanges = append(slices.DeleteFunc(d.StockChanges, func(s StockChange) bool { return s.Key == change.Key }), change)
	return d.announce(SaleStockChanged)
}

// ChangeStock carries out a StockChange.
type ChangeStock struct {
	StockChange
	By Actor

	trusted
	Answer
	Sale *Sale
}

// Check returns the refusal for a change that is wrong whatever the state.
func (c *ChangeStock) Check() error {
	if c.Delta == 0 {
		return Invalid("delta", "is required and cannot be 0")
	}
	return cmp.Or(checkID("sku", c.SKU, maxShortID), checkRange("delta", c.Delta, -MaxStock, MaxStock))
}

func (c *ChangeStock) needs(n *Needs) { n.StockKeys = append(n.StockKeys, c.Key) }

func (c *ChangeStock) apply(d *decision) {
	c.Answer, c.Sale, d.actor = Answer{}, nil, c.By
	earlier, repeated := d.stockChange(c.Key)
	earlier.CalledOff = false
	switch item := d.Sale.Item(c.SKU); {
	case repeated && earlier == c.StockChange:
		c.Sale, c.Replayed = d.Sale.Clone(), true
	case item == nil:
		c.refusal = errNoSuchItem
	case repeated:
		c.refusal = ErrKeyReused
	case item.stockToCome()+c.Delta > MaxStock:
		c.refusal = Invalid("delta", fmt.Sprintf("would take the stock past %d", MaxStock))
	case c.At > d.now:
		if c.refusal = c.schedule(d.Sale, item); c.refusal == nil {
			c.Sale = d.putStockChange(c.StockChange)
		}
	case item.Available+c.Delta < 0:
		c.refusal = ErrNotEnoughStock
	default:
		item.restock(c.Delta)
		c.Sale = d.putStockChange(c.StockChange)
	}
}

// schedule leaves the sale as it is if it returns a refusal.
func (c *ChangeStock) schedule(s *Sale, item *Item) error {
	was := item.Offer
	switch {
	case c.Delta < 0:
		return Invalid("delta", "must be positive when at is ahead")
	case len(was.Pending()) == maxReleases:
		return Invalid("at", fmt.Sprintf("cannot be added, because an item has at most %d releases", maxReleases))
	}
	pending := append(slices.Clone(was.Pending()), Release{c.Key, c.At, c.Delta})
	slices.SortStableFunc(pending, func(a, b Release) int { return cmp.Compare(a.At, b.At) })
	item.setPending(pending)
	err := s.checkSize("at")
	if err != nil {
		item.Offer = was
	}
	return err
}

// CallOffRelease takes back a StockChange whose time has not come.
type CallOffRelease struct {
	Key string
	By  Actor

	trusted
	Answer
	Sale *Sale
}

// Check returns the refusal for a key that no change can have.
func (c *CallOffRelease) Check() error {
	if !IsKey(c.Key) {
		return ErrNoRelease
	}
	return nil
}

func (c *CallOffRelease) needs(n *Needs) { n.StockKeys = append(n.StockKeys, c.Key) }

func (c *CallOffRelease) apply(d *decision) {
	c.Answer, c.Sale, d.actor = Answer{}, nil, c.By
	change, found := d.stockChange(c.Key)
	isIt := func(r Release) bool { return r.Key == c.Key }
	switch item := d.Sale.Item(change.SKU); {
	case !found || item == nil:
		c.refusal = ErrNoRelease
	case change.CalledOff:
		c.Sale, c.Replayed = d.Sale.Clone(), true
	case !slices.ContainsFunc(item.Pending(), isIt):
		c.refusal = ErrReleased
	default:
		item.setPending(slices.DeleteFunc(slices.Clone(item.Pending()), isIt))
		change.CalledOff = true
		c.Sale = d.putStockChange(change)
	}
}

func (i *Item) restock(units int64) {
	i.Stock += units
	i.Available += units
}
