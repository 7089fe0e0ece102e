package ledger

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/go-json-experiment/json"

	"github.com/doorbuster/doorbuster/internal/sale"
)

const saleColumns = "number, id, salt, demo, settings, commit_stamp, clock, ended, orders, payments, events, gate_epoch, gate_entry, gate_link, " +
	"line, offers_stamp, paid, refunded, refund_due, blocks, blocks_stamp"

// saleRow is a sale without its items, and with its settings still encoded.
type saleRow struct {
	sale.Sale
	settings, line []byte
	// stamp is random and new with each commit, and offersStamp with each that changes more of the
	// items than their counts.
	stamp, offersStamp int64
	// blocksStamp is new with each commit that changes a block.
	blocksStamp int64
}

// scan reads saleColumns and then the extra ones.
func (r *saleRow) scan(row scanner, extra ...any) error {
	var demo, ended int64
	err := row.Scan(append([]any{
		&r.Number, &r.ID, &r.Salt, &demo, &r.settings, &r.stamp, (*int64)(&r.Clock), &ended,
		&r.Orders, &r.Payments, &r.Events, &r.Gate.Epoch, &r.Gate.Entry, &r.Gate.Link, &r.line, &r.offersStamp,
		&r.Totals.Paid, &r.Totals.Refunded, &r.Totals.RefundDue, &r.Blocks, &r.blocksStamp,
	}, extra...)...)
	r.Demo, r.Ended = demo != 0, ended != 0
	return err
}

// decode returns a sale that is Unreadable rather than an error, so that it fails no other sale.
func (r *saleRow) decode() *sale.Sale {
	s := r.Sale
	err := json.Unmarshal(r.settings, &s.Settings)
	if err == nil && len(r.line) > 0 {
		err = json.Unmarshal(r.line, &s.LineState)
	}
	if err != nil {
		s.Settings, s.Unreadable = sale.Settings{}, fmt.Errorf("%w in the settings of sale %q: %w", errCorrupt, r.ID, err)
	}
	return &s
}

// checkSale returns nil if s is readable and the sale that ref names.
func checkSale(s *sale.Sale, ref sale.Ref) error {
	if !s.Is(ref) {
		return sale.ErrNoSale
	}
	return s.Unreadable
}

func encodeSettings(s *sale.Sale) string {
	text, _ := json.Marshal(&s.Settings) // texts were checked to be UTF-8
	return string(text)
}

// CreateSale stores a new sale and its first event. The draft must have passed Check.
func (l *Ledger) CreateSale(ctx context.Context, draft *sale.Draft) (*sale.Changes, error) {
	var changes *sale.Changes
	err := l.write(ctx, func(t *transaction) error {
		// Numbers come from a locked counter, so they are in commit order and a cursor skips none.
		var last, taken int64
		var now sale.Time
		err := t.send(
			query("SELECT sales FROM doorbuster_ledger WHERE one = 1"+l.forUpdate, into(&last)),
			query("SELECT count(*) FROM doorbuster_sales WHERE id = ?", into(&taken), draft.ID),
			l.selectNow(&now))
		if err != nil {
			return err
		}
		if taken > 0 {
			return sale.ErrSaleExists
		}
		if changes, err = draft.Create(last+1, rand.Int64(), newDrawSecret, now); err != nil {
			return err
		}
		s := changes.Sale
		writes := []statement{
			exec("UPDATE doorbuster_ledger SET sales = ? WHERE one = 1", s.Number),
			exec("INSERT INTO doorbuster_sales ("+saleColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0, 0, ?, 0, 0, 0, NULL, 0, 0, 0, 0, 0, 0)",
				s.Number, s.ID, s.Salt, flag(s.Demo), encodeSettings(s), rand.Int64(), int64(s.Clock), s.Events),
		}
		writes = append(writes, l.lineWrites(sale.LineState{}, s)...)
		items, _ := itemRows(s, nil)
		return t.commit(l.appendInserts(writes, items, eventRows(s.Number, changes.Events))...)
	})
	return changes, err
}

// Sales returns up to limit sales after the one with that number, and the ledger's time. Some may
// be Unreadable.
func (l *Ledger) Sales(ctx context.Context, after int64, limit int) ([]*sale.Sale, sale.Time, error) {
	return l.salesFrom(ctx, l.browsers, after, limit)
}

func (l *Ledger) salesFrom(ctx context.Context, from pool, after int64, limit int) (sales []*sale.Sale, now sale.Time, err error) {
	err = l.inTransaction(ctx, from, l.beginSnapshot, func(t *transaction) error {
		sales = nil
		err := t.send(l.selectSales("number > ? ORDER BY number LIMIT ?", &sales, after, limit), l.selectNow(&now))
		if err != nil || len(sales) == 0 {
			return err
		}
		return t.commit(selectItems(sales...))
	})
	return sales, now, err
}

func (l *Ledger) selectSales(condition string, sales *[]*sale.Sale, args ...any) statement {
	return query("SELECT "+saleColumns+" FROM doorbuster_sales WHERE "+condition, func(row scanner) error {
		var r saleRow
		if err := r.scan(row); err != nil {
			return err
		}
		*sales = append(*sales, r.decode())
		return nil
	}, args...)
}

// Sale returns the sale as it is now, and the ledger's time.
func (l *Ledger) Sale(ctx context.Context, ref sale.Ref) (*sale.Sale, sale.Time, error) {
	sales, now, err := l.salesFrom(ctx, l.readers, ref.Number-1, 1)
	if err != nil {
		return nil, 0, err
	}
	if len(sales) == 0 {
		return nil, 0, sale.ErrNoSale
	}
	if err := checkSale(sales[0], ref); err != nil {
		return nil, 0, err
	}
	return sales[0], sales[0].TimeAt(now), nil
}

// FindSales returns those of the sales with these ids or numbers that exist, without their items.
// Some may be Unreadable.
func (l *Ledger) FindSales(ctx context.Context, ids []string, saleNumbers []int64) ([]*sale.Sale, error) {
	var sales []*sale.Sale
	var statements []statement
	if len(ids) > 0 {
		in, args := l.inTexts(ids)
		statements = append(statements, l.selectSales("id "+in, &sales, args...))
	}
	if len(saleNumbers) > 0 {
		in, args := l.inNumbers(saleNumbers)
		statements = append(statements, l.selectSales("number "+in, &sales, args...))
	}
	err := l.read(ctx, statements...)
	return sales, err
}
