// Package sale holds the rules. State, commands and the time go in; changes, events and answers
// come out. There is no SQL, Redis, HTTP or clock here.
//
// The JSON names in this package are the ledger's stored format, not the API's.
package sale

import (
	"math"
	"reflect"
	"slices"
	"time"
)

// Time is an instant in Unix milliseconds.
type Time int64

// The ends of a window that was left open.
const (
	NoStart Time = math.MinInt64
	NoEnd   Time = math.MaxInt64
)

// TimeOf drops what t has below a millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// UTC returns t for display and arithmetic outside the rules.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Admission is how an order reaches the ledger.
type Admission string

// The two kinds of admission.
const (
	AdmissionDirect Admission = "direct"
	AdmissionQueued Admission = "queued"
)

// Guards are what a sale asks of a buyer before an order is judged.
type Guards struct {
	Pass          bool  `json:"pass"`
	Challenge     bool  `json:"challenge"`
	ChallengeCost int64 `json:"challenge_cost"`
	MaxAttempts   int64 `json:"max_attempts"`
}

// NeedPass reports whether the plain order route is closed. A challenge implies a pass.
func (g Guards) NeedPass() bool { return g.Pass || g.Challenge }

// Settings are the part of a sale that orders never change.
type Settings struct {
	Title         string    `json:"title"`
	Currency      string    `json:"currency"`
	StartsAt      Time      `json:"starts_at"`
	EndsAt        Time      `json:"ends_at"`
	LimitPerBuyer int64     `json:"limit_per_buyer"`
	HoldSeconds   int64     `json:"hold_seconds"`
	Paused        bool      `json:"paused"`
	Admission     Admission `json:"admission"`
	Guards        Guards    `json:"guards"`
	Line          Line      `json:"line,omitzero"`
	// OrdersPerBuyer caps the orders that a buyer ever makes, rejected ones aside. 0 is no cap.
	OrdersPerBuyer int64     `json:"orders_per_buyer,omitzero"`
	Description    string    `json:"description,omitzero"`
	ImageURL       string    `json:"image_url,omitzero"`
	ShowStock      ShowStock `json:"show_stock,omitzero"`
	// Access lists the groups that may order early, or with GroupsOnly at all. Nobody changes the list.
	Access      []Access `json:"access,omitempty"`
	GroupsOnly  bool     `json:"groups_only,omitzero"`
	CheckoutURL string   `json:"checkout_url,omitempty"`
	SignInURL   string   `json:"sign_in_url,omitempty"`
	// Providers take the money for this sale. Nobody changes the list.
	Providers    []string `json:"providers,omitempty"`
	Shipping     Shipping `json:"shipping,omitzero"`
	AutomaticTax bool     `json:"automatic_tax,omitzero"`
	// AutoRefund is nil where it was never set, which means true.
	AutoRefund *bool `json:"auto_refund,omitzero"`
	// Mail has orders keep their buyer's email address, and has that buyer written to.
	Mail      bool  `json:"mail,omitzero"`
	CreatedAt Time  `json:"created_at"`
	Version   int64 `json:"version"`
	// VersionFloor is above every version that an order had before the last restore. An order's
	// next version is above it.
	VersionFloor int64 `json:"version_floor,omitzero"`
}

// Equal reports whether all settings are the same.
func (s *Settings) Equal(other *Settings) bool { return reflect.DeepEqual(s, other) }

// Item is one thing on sale. Stock is always Available + Held + Sold.
type Item struct {
	SKU       string `json:"sku"`
	Name      string `json:"name"`
	Price     int64  `json:"price"`
	Stock     int64  `json:"stock"`
	Available int64  `json:"available"`
	Held      int64  `json:"held"`
	Sold      int64  `json:"sold"`
	Offer
	// Applied is the running total of units from the gate's epoch that the ledger has judged.
	Applied int64 `json:"-"`
	// Ordered means that the item has an order, in any state.
	Ordered bool `json:"-"`
	// Line is nil until an order waits for the item.
	Line *ItemLine `json:"line,omitzero"`
}

// Ref is what never changes about a sale.
type Ref struct {
	// Number counts from 1 in order of creation. Order ids carry it.
	Number   int64
	ID       string
	Currency string
	// Salt is random, and part of the hashes in order ids. It tells the sale from one that had
	// its number before the database went back in time. It is 0 in a sale of format 1.
	Salt int64
	// Demo marks a sale whose buyers and payments are made up. No route can set it.
	Demo bool
}

// Sale is a sale at one instant. Once it is shared, nobody changes it.
type Sale struct {
	Number   int64  `json:"number"`
	ID       string `json:"id"`
	Salt     int64  `json:"-"`
	Demo     bool   `json:"-"`
	Settings `json:"settings"`
	Items    []Item `json:"items"`
	// Ended is set once an order was refused as ended under the lock. Until then an earlier
	// order may still be committing.
	Ended bool `json:"ended"`
	// Clock is the time of the last commit. See TimeAt.
	Clock Time `json:"-"`
	// Orders, Payments and Events are counts, and so the last number given to each.
	Orders   int64  `json:"-"`
	Payments int64  `json:"-"`
	Events   int64  `json:"-"`
	Totals   Totals `json:"-"`
	// Blocks is the last number given to a Block.
	Blocks int64    `json:"-"`
	Gate   GateMark `json:"-"`
	// LineState has the draw's secret, so no event carries it.
	LineState LineState `json:"-"`
	// Unreadable says why the stored settings cannot be read. They are then zero.
	Unreadable error `json:"-"`

	// indexes has where each SKU stood at the last IndexItems. Copies of the sale share it.
	indexes map[string]int
}

// Ref returns what never changes about s.
func (s *Sale) Ref() Ref { return Ref{s.Number, s.ID, s.Currency, s.Salt, s.Demo} }

// Is reports whether s is the sale that ref names, also while its settings cannot be read. After
// the database went back in time, the number or the id may be another sale's.
func (s *Sale) Is(ref Ref) bool {
	return s.Number == ref.Number && s.ID == ref.ID && s.Salt == ref.Salt && (s.Unreadable != nil || s.Currency == ref.Currency)
}

// Clone returns a copy that shares nothing with s.
func (s *Sale) Clone() *Sale {
	clone := *s
	clone.Items = slices.Clone(s.Items)
	return &clone
}

// maxClockSlip is how far the database's clock may step back while the sale's time stands still.
// After a longer step the sale's clock is the one that was wrong, and waiting for it would keep
// holds from lapsing.
const maxClockSlip = 5000

// TimeAt returns the sale's time when the database's clock shows now.
func (s *Sale) TimeAt(now Time) Time {
	if now < s.Clock-maxClockSlip {
		return now
	}
	return max(now, s.Clock)
}

// IndexItems spares a sale of many items a search for each order. Call it before the sale is shared.
func (s *Sale) IndexItems() {
	const few = 8
	s.indexes = nil
	if len(s.Items) > few {
		s.indexes = make(map[string]int, len(s.Items))
		for i := range s.Items {
			s.indexes[s.Items[i].SKU] = i
		}
	}
}

// Item returns nil if the sale has none with that SKU.
func (s *Sale) Item(sku string) *Item {
	if i := s.indexOf(sku); i >= 0 {
		return &s.Items[i]
	}
	return nil
}

func (s *Sale) indexOf(sku string) int {
	if i, found := s.indexes[sku]; found && i < len(s.Items) && s.Items[i].SKU == sku {
		return i
	}
	for i := range s.Items {
		if s.Items[i].SKU == sku {
			return i
		}
	}
	return -1
}

// ItemFor returns the index of the item that an order request names. A request without a SKU
// means the only item.
func (s *Sale) ItemFor(sku string) (int, error) {
	if sku == "" {
		if len(s.Items) > 1 {
			return 0, errWhichItem
		}
		return 0, nil
	}
	if i := s.indexOf(sku); i >= 0 {
		return i, nil
	}
	return 0, errNoSuchItem
}

// shortage returns why the item cannot give that many units, or nil.
func (i *Item) shortage(quantity int64) error {
	switch {
	case i.Available == 0:
		return ErrSoldOut
	case i.Available < quantity:
		return ErrNotEnoughStock
	}
	return nil
}
