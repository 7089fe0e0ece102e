package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// record is one line's cells, trimmed.
type record struct {
	line  int
	cells []string
	// stored has what a workbook knows of some cells beside their text, by index.
	stored map[int]storedCell
	hidden bool
}

func isEmpty(cells []string) bool {
	for _, cell := range cells {
		if cell != "" {
			return false
		}
	}
	return true
}

// row is what one row below the header says, still as text. Its variants may inherit any text but
// their list, and each reads that again, so none is longer than it takes to tell that it is too long.
type row struct {
	line                               int
	sku, name, price, listPrice, stock string
	currency, option, handle, typ      string
	product, variants                  string
	picture, description, limit        string
	start, startDate, end, endDate     string
	// startIsOfPrice means that start is when a shop's offer price began, which may be long ago.
	startIsOfPrice bool
	// productIsImplied means that no cell names the product.
	productIsImplied bool
}

// maxCell bounds a cell that is read, except in the longColumns.
const maxCell = 4000

var (
	longColumns = map[string]bool{"description": true, "image_url": true, "variants": true}
	// failedFormula is #N/A, #REF! and their like, in several languages.
	failedFormula = regexp.MustCompile(`^(#(N/?[ABDV]|[\p{Lu}¡¿/0]+[!?]|##+)|Err:\d+)$`)
	// onlyOption is what shops call the variant of a product that has no others.
	onlyOption = regexp.MustCompile(`(?i)^(default( title| variant| option value)?|regular)$`)
)

// rows reads the records below the header.
func (h header) rows(records []record, t *Table) (rows []row, err error) {
	for _, record := range records {
		r, err := h.row(record)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", record.line, err)
		}
		if h.hasUnnamed(record.cells) {
			t.note(noteNoHeading, r.line)
		}
		if record.hidden {
			t.note(noteHidden, r.line)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (h header) row(from record) (row, error) {
	var err error
	all := func(column string) (values []string) {
		at, _ := h.filled(from.cells, column)
		for _, i := range at {
			value, stored := from.cells[i], from.stored[i]
			switch {
			case failedFormula.MatchString(value):
				err = fmt.Errorf("%s is %s, a spreadsheet's error; mend its formula", column, value)
			case len(value) > maxCell && !longColumns[column]:
				err = fmt.Errorf("%s has more than %d bytes", column, maxCell)
			case column == "stock" && stored.merged:
				err = errors.New("stock is merged with the row above, but items cannot share it; give each its own")
			case column != "option" || !onlyOption.MatchString(value):
				values = append(values, stored.textFor(column, value))
			}
		}
		return values
	}
	first := func(column string) string { return append(all(column), "")[0] }
	// A spreadsheet's apostrophe says that what follows is text. A name may begin with one of its own.
	unmarked := func(column string) string { return strings.TrimPrefix(first(column), "'") }
	_, startRank := h.filled(from.cells, "starts_at")
	r := row{
		line: from.line, sku: unmarked("sku"), name: first("name"), price: unmarked("price"), listPrice: unmarked("list_price"),
		stock: unmarked("stock"), currency: first("currency"), option: strings.Join(all("option"), " / "),
		handle: first("handle"), typ: strings.Join(all("type"), " / "), product: unmarked("product"), variants: first("variants"),
		picture:     firstCharacters(furtherPictures.ReplaceAllString(first("image_url"), ""), maxCell),
		description: firstCharacters(withoutMarkup(first("description")), maxDescription+1),
		limit:       unmarked("limit_per_buyer"),
		start:       unmarked("starts_at"), startDate: unmarked("start_date"), end: unmarked("ends_at"), endDate: unmarked("end_date"),
		startIsOfPrice: startRank == priceStartRank,
	}
	if strings.HasPrefix(r.typ, "simple") { // its attributes describe it, and are no choice
		r.option = ""
	}
	return r, err
}
