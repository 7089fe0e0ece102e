package sale

import (
	"cmp"
	"errors"
)

// Request is what a buyer asks for. An empty SKU means the sale's only item.
type Request struct {
	ID         OrderID
	Buyer, Key string
	SKU        string
	Quantity   int64
	// Price is the one that the buyer was shown, or nil. Groups are the buyer's.
	Price    *int64
	Groups   []string
	Metadata Metadata
	// JoinLine lets the order wait where it cannot have its units now.
	JoinLine bool
	// Email and Language are for a sale with mail. Email may be any text.
	Email    string
	Language Language
	// By is the buyer, or the shop for the buyer.
	By Actor
}

// Check returns the refusal for a request that is wrong whatever the state.
func (r *Request) Check() error {
	if err := checkRange("quantity", r.Quantity, 1, MaxQuantity); err != nil {
		return err
	}
	if r.SKU != "" {
		if err := checkID("sku", r.SKU, maxShortID); err != nil {
			return err
		}
	}
	if r.Price != nil {
		if err := checkRange("price", *r.Price, 0, MaxPrice); err != nil {
			return err
		}
	}
	if !IsKey(r.Key) {
		return Invalid("key", "must be 1 to 255 printable ASCII characters")
	}
	return CheckBuyer(r.Buyer)
}

// Repeats returns nil if the request is the one that made the order with its id, and otherwise
// the refusal.
func (r *Request) Repeats(o *Order, s *Sale) error {
	sku := r.SKU
	switch {
	case sku != "":
	case s.indexOf(o.SKU) < 0: // it was deleted while the order was queued
		sku = o.SKU
	default:
		sku = s.Items[0].SKU // the only item, at the time when such a request could win
	}
	if o.SKU != sku {
		if _, err := s.ItemFor(r.SKU); err != nil {
			return err
		}
	}
	if o.SKU != sku || o.Quantity != r.Quantity || !o.Erased() && (o.Buyer != r.Buyer || o.Key != r.Key) {
		return ErrKeyReused
	}
	return nil
}

// Clearance is what the guards know of an order request.
type Clearance struct {
	// HasPass means that the request came with a pass whose signature is good.
	HasPass, PassExpired bool
	AttemptCounted       bool
}

// CheckGuards returns why the guards stop a request that is no repeat, or nil.
func (c *Place) CheckGuards(s *Settings) error {
	switch {
	case c.PassExpired:
		return ErrPassExpired
	case s.Guards.NeedPass() && !c.HasPass:
		return ErrPassRequired
	case s.CheckGroups(c.Groups) != nil:
		return ErrNotEligible
	case s.Guards.MaxAttempts > 0 && !c.AttemptCounted:
		return ErrAttemptNotCounted
	}
	return nil
}

// PriceChanged reports whether the request names another price than the item's.
func (r *Request) PriceChanged(item *Item) bool { return r.Price != nil && *r.Price != item.Price }

// Closed returns why the sale, or the item that the request names, is not open to it at now, or nil.
func (r *Request) Closed(s *Sale, now Time) error {
	i, err := s.ItemFor(r.SKU)
	if err != nil || r.JoinLine && s.TakesEntries(now) {
		return err
	}
	return s.ClosedFor(&s.Items[i], r.Groups, now)
}

// Place makes an order, or finds the one that the same request made.
type Place struct {
	Request
	Clearance

	Answer
	Order *Order
	// Sale is the sale after the batch, with the batch's time as its Clock.
	Sale *Sale
}

// Urgent returns false: buyers come in floods.
func (c *Place) Urgent() bool   { return false }
func (c *Place) needs(n *Needs) { n.toChange(c.ID) }

func (c *Place) likelyToWrite(o Outlook) bool {
	if o.Sale == nil || o.MayHaveBlock(c.ID.Buyer) {
		return false
	}
	item, err := c.reach(o.Sale, o.Now)
	if err != nil || (o.Sale.LimitPerBuyer == 1 || o.Sale.OrdersPerBuyer == 1) && o.MayHaveOrdered(c.ID.Buyer) {
		return false
	}
	return c.JoinLine && o.Sale.LineState.Waiting < o.Sale.Line.MaxWaiting || o.Sale.cannotGive(item, c.Quantity, o.Now) == nil
}

func (c *Place) apply(d *decision) {
	c.Answer, c.Order, c.Sale, d.actor = Answer{}, nil, d.Sale, c.By
	switch o := d.order(c.ID); {
	case c.JoinLine && !d.Sale.Line.Enabled:
		c.refusal = ErrNoLine
	case o == nil:
		c.Order, c.refusal = c.makeOrder(d)
	default:
		if c.refusal = c.Repeats(o, d.Sale); c.refusal == nil {
			c.Order, c.Replayed = o, true
		}
	}
}

func (c *Place) makeOrder(d *decision) (*Order, error) {
	if err := d.checkBlock(&c.Request); err != nil {
		return nil, err
	}
	item, err := c.reach(d.Sale, d.now)
	// The first such refusal is committed, because an earlier order may still be committing.
	if errors.Is(err, ErrEnded) {
		ended := d.Sale.hasEnded(nil, d.now)
		d.Dirty = d.Dirty || ended && !d.Sale.Ended || !ended && d.before.Sale.Clock < item.EndsAt
		d.Sale.Ended = ended
	}
	if err != nil {
		return nil, err
	}
	refusal := d.cannotTake(c.ID.Buyer, item, c.Quantity, 1)
	if refusal != nil && (!c.JoinLine || errors.Is(refusal, ErrLimitReached)) {
		return nil, refusal
	}
	o := &Order{
		ID: c.ID, Buyer: c.Buyer, Key: c.Key, SKU: item.SKU, Quantity: c.Quantity,
		Amount: item.Price * c.Quantity, Metadata: c.Metadata, Version: d.versionAfter(0), CreatedAt: d.now,
		Details: c.MailDetails(&d.Sale.Settings),
	}
	if refusal == nil {
		d.grant(o)
	} else if err := d.join(o, item); err != nil {
		return nil, err
	}
	return o, nil
}

// reach returns the item, if input, guards, window and price let the request get that far.
func (c *Place) reach(s *Sale, now Time) (*Item, error) {
	i, err := s.ItemFor(c.SKU)
	if err = cmp.Or(err, c.CheckGuards(&s.Settings), c.Closed(s, now)); err == nil && c.PriceChanged(&s.Items[i]) {
		err = ErrPriceChanged
	}
	return &s.Items[i], err
}

// grant gives a new order its units. There is nothing to pay for a coupon, so it is not held.
func (d *decision) grant(o *Order) {
	if isCoupon(o) {
		o.State = Paid
		d.putOrder(nil, o, OrderPaid)
		d.mail(o, OrderPaid, 0)
		return
	}
	o.State, o.ExpiresAt = Held, d.now+Time(d.Sale.HoldSeconds*1000)
	d.putOrder(nil, o, OrderHeld)
}

// FindRepeat finds the stored order that a request repeats. If there is none, Order is nil, and a
// buyer who is blocked is refused. It changes nothing.
type FindRepeat struct {
	Request
	Clearance

	Answer
	Order *Order
	// Obstacle is why a request that is no repeat could not have its units now, or nil.
	Obstacle error
	// Sale is the sale after the batch, with the batch's time as its Clock.
	Sale *Sale
}

// Urgent returns false: buyers come in floods.
func (c *FindRepeat) Urgent() bool               { return false }
func (c *FindRepeat) likelyToWrite(Outlook) bool { return false }
func (c *FindRepeat) needs(n *Needs)             { n.toChange(c.ID) }

func (c *FindRepeat) apply(d *decision) {
	c.Answer, c.Order, c.Obstacle, c.Sale = Answer{}, nil, nil, d.Sale
	if o := d.order(c.ID); o == nil {
		c.refusal, c.Obstacle = d.checkBlock(&c.Request), c.obstacle(d)
	} else if c.refusal = c.Repeats(o, d.Sale); c.refusal == nil {
		c.Order, c.Replayed = o, true
	}
}

func (c *FindRepeat) obstacle(d *decision) error {
	place := Place{Request: c.Request, Clearance: c.Clearance}
	item, err := place.reach(d.Sale, d.now)
	if err != nil {
		return err
	}
	return d.cannotTake(c.ID.Buyer, item, c.Quantity, 1)
}
