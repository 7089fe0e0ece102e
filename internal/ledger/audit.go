package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/doorbuster/doorbuster/internal/sale"
)

// errCorrupt marks a stored value that cannot be read. For the audit that is a finding.
var errCorrupt = errors.New("a stored value is corrupt")

// Audit recounts a sale from one snapshot and returns it with what does not add up. It takes no
// lock, and rows stream through it.
func (l *Ledger) Audit(ctx context.Context, ref sale.Ref, ids *sale.IDs) (s *sale.Sale, violations []string, err error) {
	err = l.browseSnapshot(ctx, func(t *transaction) error {
		var sales []*sale.Sale
		var now sale.Time
		if err := t.send(l.selectSales("number = ? AND id = ?", &sales, ref.Number, ref.ID), l.selectNow(&now)); err != nil {
			return err
		}
		if len(sales) == 0 {
			return sale.ErrNoSale
		}
		if err := cmp.Or(t.send(selectItems(sales...)), checkSale(sales[0], ref)); err != nil {
			return err
		}
		audit := sale.NewAudit(sales[0], ids, now)
		if err := l.recount(t, ref.Number, audit); err != nil {
			return err
		}
		s, violations = sales[0], audit.Violations()
		return nil
	})
	if errors.Is(err, errCorrupt) {
		return &sale.Sale{Number: ref.Number, ID: ref.ID}, []string{err.Error()}, nil
	}
	return s, violations, err
}

func (l *Ledger) recount(t *transaction, saleNumber int64, audit *sale.Audit) error {
	first, last := rowKey(saleNumber, 0), lastRowKey(saleNumber)
	var indexed int64
	list := sha256.New()
	err := t.send(
		query("SELECT count(*) FROM doorbuster_orders WHERE sale = ?", into(&indexed), saleNumber),
		selectEvents(saleNumber, 0, last, math.MaxInt64, func(body []byte) error {
			if err := decodeEvents(saleNumber, body, audit.Event); err != nil {
				audit.Violated(err.Error())
			}
			return nil
		}),
		selectDeadlines(saleNumber, " ORDER BY due, kind, first_order", audit.Deadline),
		selectCallKeys(saleNumber, audit.Call),
		selectStockChanges(saleNumber, "", audit.StockChange),
		selectBlocks("sale = ?", audit.Block, saleNumber),
		l.selectOrders("doorbuster_orders WHERE place BETWEEN ? AND ? ORDER BY place", audit.Order, first, last),
		selectPayments("place BETWEEN ? AND ? ORDER BY place", audit.Payment, first, last),
		selectQueueEntries(saleNumber, "", audit.QueueEntry),
		selectListParts(first, last, func(part []byte) { list.Write(part) }))
	if err != nil {
		return err
	}
	audit.Indexed(indexed)
	audit.StoredList(hex.EncodeToString(list.Sum(nil)))
	return l.recountBuyers(t, saleNumber, audit)
}

// sumIn sums a value over those of a group of orders that are in the states. As a filter, that could
// lead a planner to the state index.
func sumIn(value string, states ...sale.OrderState) string {
	list := strings.Join(each(states, func(s sale.OrderState) string { return strconv.Itoa(int(s)) }), ", ")
	return "SUM(CASE WHEN state IN (" + list + ") THEN " + value + " ELSE 0 END)"
}

// recountBuyers holds the orders of each buyer who has several against what is stored of them.
func (l *Ledger) recountBuyers(t *transaction, saleNumber int64, audit *sale.Audit) error {
	const several = "(SELECT buyer_hash AS several, MIN(buyer) AS name FROM doorbuster_orders WHERE sale = ? GROUP BY buyer_hash HAVING count(*) > 1) b"
	counted, stored, names := map[sale.BuyerHash]sale.Standing{}, map[sale.BuyerHash]sale.Standing{}, map[sale.BuyerHash]string{}
	var listable, listed int64
	err := t.send(
		query("SELECT several, MIN(name), sku, count(*), "+sumIn("1", sale.Waiting)+", "+sumIn("1", sale.Rejected)+", "+sumIn("quantity - refunded_quantity", sale.LimitedStates...)+
			" FROM "+several+" CROSS JOIN doorbuster_orders WHERE sale = ? AND buyer_hash = several GROUP BY several, sku ORDER BY several, sku", func(row scanner) error {
			var hash int64
			var name string
			var s sale.ItemStanding
			err := row.Scan(&hash, &name, &s.SKU, &s.Orders, &s.Waiting, &s.Rejected, &s.Units)
			buyer := sale.BuyerHash(hash)
			counted[buyer], names[buyer], listable = append(counted[buyer], s), name, listable+s.Orders
			return err
		}, saleNumber, saleNumber),
		selectStandingRows(storedStandings+"sale = ? ORDER BY buyer_hash, sku", func(buyer sale.BuyerHash, s sale.ItemStanding) {
			stored[buyer] = append(stored[buyer], s)
		}, saleNumber),
		query("SELECT count(*) FROM doorbuster_buyer_orders b WHERE sale = ? AND state = (SELECT state FROM doorbuster_orders o WHERE o.place = b.number + ?)",
			into(&listed), saleNumber, rowKey(saleNumber, 0)))
	for buyer, standing := range counted {
		audit.Buyer(names[buyer], standing, stored[buyer])
	}
	if listed != listable || len(stored) > len(counted) {
		audit.Violated(fmt.Sprintf("%d buyers have several orders, %d in all, but %d are stored with %d rightly listed", len(counted), listable, len(stored), listed))
	}
	return err
}
