package sale

// EventType says what changed. The numbers are stored.
type EventType uint8

// The types of event.
const (
	SaleCreated EventType = iota + 1
	SaleUpdated
	SaleStockChanged
	OrderHeld
	OrderExtended
	OrderPaid
	OrderCancelled
	OrderExpired
	OrderRefunded
	OrderRejected
	PaymentApplied
	PaymentFailed
	PaymentRefundDue
	PaymentRefunded
	OrderWaiting
	SaleDrawn
	OrderUpdated
	PaymentPartlyRefunded
	PaymentRefundFailed
	OrderFulfilled
)

var eventNames = []string{
	"", "sale.created", "sale.updated", "sale.stock_changed",
	"order.held", "order.extended", "order.paid", "order.cancelled", "order.expired", "order.refunded", "order.rejected",
	"payment.applied", "payment.failed", "payment.refund_due", "payment.refunded",
	"order.waiting", "sale.drawn", "order.updated", "payment.partly_refunded", "payment.refund_failed", "order.fulfilled",
}

func (t EventType) String() string { return nameAt(eventNames, int(t)) }

// EventTypes is one more than the highest EventType.
const EventTypes = int(OrderFulfilled) + 1

// Actor is who made a change: one of the constants, key:NAME or provider:NAME.
type Actor string

// The actors that have no name of their own.
const (
	ActorBuyer  Actor = "buyer"
	ActorShop   Actor = "shop"
	ActorSystem Actor = "system"
	ActorAdmin  Actor = "admin"
)

// Event is one change. It has its Sale, Order or Payment as that was after the change. The event of
// a partial refund that took units back has the Order beside its Payment.
type Event struct {
	// Seq counts from 1 in each sale, without gaps.
	Seq  int64
	Type EventType
	At   Time
	// Actor is empty in an event that format 1 stored.
	Actor   Actor
	Sale    *Sale
	Order   *Order
	Payment *Payment
}

// Grants reports whether the event is the first to give its order units.
func (e *Event) Grants() bool { return e.Type == OrderHeld || e.Type == OrderPaid && isCoupon(e.Order) }
