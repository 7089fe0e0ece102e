package ledger

import "github.com/doorbuster/doorbuster/internal/sale"

// writes returns the statements that store a batch. Their number does not grow with it.
func (l *Ledger) writes(loaded *loader, c *sale.Changes, stamp int64) (writes []statement, offersChanged bool) {
	before, s := loaded.state.Sale, c.Sale
	writes = []statement{exec("UPDATE doorbuster_sales SET commit_stamp = ?, clock = ?, ended = ?, orders = ?, payments = ?, events = ?, "+
		"gate_epoch = ?, gate_entry = ?, gate_link = ?, paid = ?, refunded = ?, refund_due = ? WHERE number = ?",
		stamp, int64(s.Clock), flag(s.Ended), s.Orders, s.Payments, s.Events, s.Gate.Epoch, s.Gate.Entry, s.Gate.Link,
		s.Totals.Paid, s.Totals.Refunded, s.Totals.RefundDue, s.Number)}
	items, offersChanged := itemRows(s, before.Items)
	if offersChanged {
		writes = append(writes, exec("UPDATE doorbuster_sales SET offers_stamp = ? WHERE number = ?", stamp, s.Number))
		writes = append(writes, l.moveDeadline(s.Number, sale.ReleaseDue, before.NextRelease(), s.NextRelease())...)
	}
	if s.Version != before.Version {
		writes = append(writes, exec("UPDATE doorbuster_sales SET settings = ? WHERE number = ?", encodeSettings(s), s.Number))
	}
	if n := len(c.PassedDeadlines); n > 0 {
		writes = append(writes, deleteDeadlines(s.Number, c.PassedDeadlines[n-1]))
	}
	if len(s.Items) < len(before.Items) {
		writes = append(writes, exec("DELETE FROM doorbuster_items WHERE place BETWEEN ? AND ?", rowKey(s.Number, int64(len(s.Items))), lastRowKey(s.Number)))
	}
	writes = append(writes, l.callWrites(s.Number, c.Calls, stamp)...)
	writes = append(writes, l.blockWrites(c, stamp)...)
	standings, buyerOrders := buyerRows(c, loaded.only)
	return l.appendInserts(append(writes, l.lineWrites(before.LineState, s)...),
		items,
		orderRows(c.NewOrders),
		orderRows(c.ChangedOrders, "expires_at", "version", "state", "reason", "history", "metadata"),
		standings, buyerOrders, joinedRows(c),
		paymentRows(c.NewPayments),
		paymentRows(c.ChangedPayments, "amount", "outcome", "written_off", "currency", "reason"),
		deadlineRows(s.Number, c.NewDeadlines),
		stockChangeRows(s.Number, c.StockChanges),
		eventRows(s.Number, c.Events)), offersChanged
}

func (l *Ledger) appendInserts(statements []statement, tables ...*rows) []statement {
	for _, r := range tables {
		if r != nil && r.count > 0 {
			statements = append(statements, l.insert(r)...)
		}
	}
	return statements
}
