package ledger

import (
	"context"
	"fmt"

	"github.com/doorbuster/doorbuster/internal/sale"
)

const (
	// searchStep is how many sales a search has in memory, beside those that it has found.
	searchStep = 500
	// pageItems ends a page early, as a sale of many items can be 1 MB.
	pageItems = 10 * sale.MaxItems
)

// SaleSearch asks for the sales that pass a test which SQL cannot make.
type SaleSearch struct {
	// After is the number of the sale after which the search starts.
	After int64
	// Limit bounds the sales that are found, and Examine those that are looked at.
	Limit, Examine int
	// Matches gets a sale without its items, which may be Unreadable, and the ledger's time.
	Matches func(*sale.Sale, sale.Time) bool
}

// FoundSales is what a search found in one snapshot. A corrupt item makes its sale Unreadable.
type FoundSales struct {
	Sales []*sale.Sale
	Now   sale.Time
	// Next is the After of a search that goes on from this one, or 0 if no further sale matches.
	Next int64
}

// SearchSales reads the items only of the sales that match.
func (l *Ledger) SearchSales(ctx context.Context, search SaleSearch) (found FoundSales, err error) {
	err = l.browseSnapshot(ctx, func(t *transaction) error {
		found = FoundSales{}
		if err := t.send(l.selectNow(&found.Now)); err != nil {
			return err
		}
		if err := l.matchSales(t, search, &found); err != nil {
			return err
		}
		if err := keepToPageItems(t, &found); err != nil {
			return err
		}
		return t.commit(selectItemsOfRuns(found.Sales)...)
	})
	return found, err
}

func (l *Ledger) matchSales(t *transaction, search SaleSearch, found *FoundSales) error {
	after := search.After
	// The first step is enough if all match: a page, and one more to learn that it is not the last.
	for left, step := search.Examine, search.Limit+1; left > 0; left, step = left-step, searchStep {
		step = min(step, left)
		var sales []*sale.Sale
		if err := t.send(l.selectSales("number > ? ORDER BY number LIMIT ?", &sales, after, step)); err != nil {
			return err
		}
		for _, s := range sales {
			if search.Matches(s, found.Now) {
				if len(found.Sales) == search.Limit {
					found.Next = after
					return nil
				}
				found.Sales = append(found.Sales, s)
			}
			after = s.Number
		}
		if len(sales) < step {
			return nil
		}
	}
	found.Next = after
	return nil
}

// keepToPageItems leaves the sales past pageItems to the next page.
func keepToPageItems(t *transaction, found *FoundSales) error {
	if len(found.Sales)*sale.MaxItems <= pageItems {
		return nil
	}
	counts := map[int64]int{}
	err := t.send(query(fmt.Sprintf("SELECT place >> %d, count(*) FROM doorbuster_items WHERE place BETWEEN ? AND ? GROUP BY 1", numberBits), func(row scanner) error {
		var number int64
		var count int
		err := row.Scan(&number, &count)
		counts[number] = count
		return err
	}, rowKey(found.Sales[0].Number, 0), lastRowKey(found.Sales[len(found.Sales)-1].Number)))
	items := 0
	for i, s := range found.Sales {
		if items += counts[s.Number]; items > pageItems && i > 0 {
			found.Sales, found.Next = found.Sales[:i], found.Sales[i-1].Number
			break
		}
	}
	return err
}

// selectItemsOfRuns is selectItems for sales that have others between them.
func selectItemsOfRuns(sales []*sale.Sale) (statements []statement) {
	first := 0
	for i, s := range sales {
		if i+1 == len(sales) || sales[i+1].Number != s.Number+1 {
			statements = append(statements, selectItems(sales[first:i+1]...))
			first = i + 1
		}
	}
	return statements
}
