package ledger

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/doorbuster/doorbuster/internal/sale"
)

// A row holds a run of one batch's events, under the seq of the last.
const (
	rowEvents = 256
	rowBytes  = 256 << 10
	// pageBytes ends a page of the feed early, as an event with a whole sale can be 1 MB.
	pageBytes = 4 << 20
)

// MaxEventAge is how long after a call of Events its result may still be sent anywhere. An erasure waits that long.
const MaxEventAge = 500 * time.Millisecond

func eventRows(saleNumber int64, events []sale.Event) *rows {
	var keys []int64
	var bodies [][]byte
	for len(events) > 0 {
		body := appendRowHead(make([]byte, 0, 64*min(len(events), rowEvents)), &events[0])
		count := 0
		for ; count < min(len(events), rowEvents) && len(body) < rowBytes; count++ {
			body = appendEvent(body, &events[count])
		}
		keys, bodies = append(keys, rowKey(saleNumber, events[count-1].Seq)), append(bodies, body)
		events = events[count:]
	}
	return eventTable(keys, bodies)
}

func eventTable(keys []int64, bodies [][]byte) *rows {
	return &rows{table: "doorbuster_events", count: len(keys), columns: []column{{name: "place", numbers: keys}, {name: "body", blobs: bodies}}}
}

// selectEvents calls found with the body of each row whose last event is after one seq and at
// most another, up to that many rows.
func selectEvents(saleNumber, after, upTo, rows int64, found func(body []byte) error) statement {
	return query("SELECT body FROM doorbuster_events WHERE place > ? AND place <= ? ORDER BY place LIMIT ?", func(row scanner) error {
		var body []byte
		if err := row.Scan(&body); err != nil {
			return err
		}
		return found(body)
	}, rowKeyAfter(saleNumber, after), rowKeyAfter(saleNumber, upTo), rows)
}

// Events returns the next events after that seq: at most limit, and at least one if there is any.
// An order's buyer, key, metadata and contact are as they are now.
func (l *Ledger) Events(ctx context.Context, saleNumber, after int64, limit int) ([]sale.Event, error) {
	events, err := bareEvents(ctx, l.browse, saleNumber, after, limit)
	var keys []int64
	for i := range events {
		if number := orderNumberOf(&events[i]); number != 0 {
			keys = append(keys, rowKey(saleNumber, number))
		}
	}
	if len(keys) == 0 {
		return events, err
	}
	stored := make(map[int64]sale.Order, len(keys))
	in, args := l.inNumbers(keys)
	err = l.browse(ctx, query("SELECT place, buyer, request_key, COALESCE(metadata, ''), COALESCE(details, '') FROM doorbuster_orders WHERE place "+in, func(row scanner) error {
		var key int64
		var details string
		var o sale.Order
		err := cmp.Or(row.Scan(&key, &o.Buyer, &o.Key, (*string)(&o.Metadata), &details), decodeJSON(details, &o.Details))
		stored[numberAt(key)] = o
		return err
	}, args...))
	if err != nil {
		return nil, fmt.Errorf("read the buyers of events after %d: %w", after, err)
	}
	for i := range events {
		e, now := &events[i], stored[orderNumberOf(&events[i])]
		if o := e.Order; o != nil {
			o.Buyer, o.Key, o.Metadata, o.Contact = now.Buyer, now.Key, now.Metadata, now.Contact
			if o.Fulfillment != nil {
				o.Fulfillment = cmp.Or(now.Fulfillment, o.Fulfillment)
			}
		}
		if e.Payment != nil {
			e.Payment.Buyer = now.Buyer
		}
	}
	return events, nil
}

// orderNumberOf returns 0 for an event about the sale.
func orderNumberOf(e *sale.Event) int64 {
	switch {
	case e.Order != nil:
		return e.Order.Number
	case e.Payment != nil:
		return e.Payment.OrderNumber
	}
	return 0
}

// BareEvents is Events without what the orders' rows have. It is for a gate, and waits behind no list.
func (l *Ledger) BareEvents(ctx context.Context, saleNumber, after int64, limit int) ([]sale.Event, error) {
	return bareEvents(ctx, l.read, saleNumber, after, limit)
}

func bareEvents(ctx context.Context, read func(context.Context, ...statement) error, saleNumber, after int64, limit int) (events []sale.Event, err error) {
	after = numberAt(rowKeyAfter(saleNumber, after))
	size := 0
	err = read(ctx, selectEvents(saleNumber, after, after+int64(limit)+rowEvents-1, int64(limit), func(body []byte) error {
		if len(events) == limit || size > pageBytes {
			return nil
		}
		size += len(body)
		return decodeEvents(saleNumber, body, func(e *sale.Event) {
			if e.Seq > after && len(events) < limit {
				events = append(events, *e)
			}
		})
	}))
	if err != nil {
		return nil, fmt.Errorf("read events after %d: %w", after, err)
	}
	return events, nil
}
