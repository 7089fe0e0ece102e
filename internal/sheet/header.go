package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// header is the row that names the columns.
type header struct {
	line int
	// delimiter is 0 in a workbook.
	delimiter rune
	headings  []string
	// found has the indexes of each column that the table has, by rank.
	found map[string][][]int
}

const (
	// maxTitleLines is how far down the header is looked for.
	maxTitleLines = 100
	// maxColumns is several times what the widest shop's export has.
	maxColumns = 1000
)

// headerSearch looks for the first line that names the required columns. What stands above is a title.
type headerSearch struct {
	Options
	// best is the header, or else the line that came closest.
	best header
	// tooWide is the first line that was passed over for its width.
	tooWide int
}

// try reports whether the line is the header.
func (s *headerSearch) try(line int, delimiter rune, cells []string) bool {
	if len(cells) > maxColumns {
		s.tooWide = cmp.Or(s.tooWide, line)
		return false
	}
	h := header{line, delimiter, cells, s.findColumns(cells)}
	complete := s.checkComplete(h) == nil
	if complete || len(h.found) > len(s.best.found) {
		s.best = h
	}
	return complete
}

// failure says why no line was the header.
func (s *headerSearch) failure() error {
	if s.best.line == 0 && s.tooWide != 0 {
		return fmt.Errorf("line %d has more than %d columns; delete those that the sale does not need", s.tooWide, maxColumns)
	}
	if s.best.line == 0 {
		return errors.New("no line is a header; above the items, name the columns: sku, name, price, stock")
	}
	return s.checkComplete(s.best)
}

func (o Options) findColumns(headings []string) map[string][][]int {
	found, units := map[string][][]int{}, append(o.Currency.signs(), "件", "个", "pcs")
	for i, heading := range headings {
		if heading = fold(heading); heading == "" {
			continue
		}
		bare := withoutUnit(heading, units)
		taken := slices.ContainsFunc(slices.Collect(maps.Values(o.Columns)), func(chosen string) bool { return fold(chosen) == heading })
		for _, c := range columns {
			chosen, isChosen := o.Columns[c.name]
			if c.name == "stock" && o.Editing || c.ofOffer && taken && !isChosen {
				continue
			}
			for rank, pattern := range c.headings {
				if isChosen && heading == fold(chosen) || !isChosen && pattern.MatchString(bare) {
					if found[c.name] == nil {
						found[c.name] = make([][]int, len(c.headings))
					}
					found[c.name][rank] = append(found[c.name][rank], i)
					break
				}
			}
		}
	}
	o.dropUnpaired(found)
	return found
}

// dropUnpaired forgets the columns that mean something only beside another.
func (o Options) dropUnpaired(found map[string][][]int) {
	// A price is the usual one only if another can win over it.
	if usual := found["list_price"]; usual != nil && found["price"] != nil {
		winner := slices.Concat(found["price"]...)[0]
		for rank := range usual {
			usual[rank] = slices.DeleteFunc(usual[rank], func(i int) bool { return i == winner })
		}
		if _, isChosen := o.Columns["price"]; isChosen {
			usual[plainPriceRank] = nil
		}
	}
	if found["start_date"] != nil && found["starts_at"] == nil && found["ends_at"] == nil {
		found["start_date"][plainDateRank] = nil
	}
	maps.DeleteFunc(found, func(_ string, ranks [][]int) bool { return len(slices.Concat(ranks...)) == 0 })
}

func (o Options) checkComplete(h header) error {
	for _, c := range columns {
		switch chosen := o.Columns[c.name]; {
		case h.found[c.name] != nil, c.name == "stock" && o.Editing:
		case chosen != "":
			return needs("column."+c.name, "line %d: the header has no column named %q", h.line, chosen)
		case c.name == "sku", c.name == "price", c.name == "stock" && o.Stock == nil:
			return needs("column."+c.name, "line %d: the header has no column named %s; rename one, or choose it", h.line, c.name)
		}
	}
	return nil
}

func (h header) checkDistinct() error {
	for _, c := range columns {
		for _, indexes := range h.found[c.name] {
			if len(indexes) > 1 && !c.several {
				return fmt.Errorf("line %d: %w", h.line,
					needs("column."+c.name, "two columns could be the %s, %s; remove one, or choose", c.name, quoted(h.named(indexes[:2]), " and ")))
			}
		}
	}
	return nil
}

func (h header) named(indexes []int) (headings []string) {
	for _, i := range indexes {
		headings = append(headings, h.headings[i])
	}
	return headings
}

// describe says which columns are read, and which are not.
func (h header) describe(t *Table) {
	t.HeaderLine = h.line
	used := map[int]bool{}
	for _, c := range columns {
		var sources []string
		for _, indexes := range h.found[c.name] {
			if len(indexes) > 0 {
				sources = append(sources, quoted(h.named(indexes), " and "))
			}
			for _, i := range indexes {
				used[i] = true
			}
		}
		if sources != nil {
			t.Read = append(t.Read, ReadColumn{c.name, h.named(slices.Concat(h.found[c.name]...)), strings.Join(sources, ", or else ")})
		}
	}
	for i, heading := range h.headings {
		if !used[i] && heading != "" {
			t.Unread = append(t.Unread, heading)
		}
	}
}

// filled returns where a row has filled cells in that column, of the first rank that has any.
func (h header) filled(cells []string, column string) (at []int, rank int) {
	for rank, indexes := range h.found[column] {
		for _, i := range indexes {
			if i < len(cells) && cells[i] != "" {
				at = append(at, i)
			}
		}
		if at != nil {
			return at, rank
		}
	}
	return nil, 0
}

// hasUnnamed reports whether the row has a filled cell without a heading.
func (h header) hasUnnamed(cells []string) bool {
	for i, cell := range cells {
		if cell != "" && (i >= len(h.headings) || h.headings[i] == "") {
			return true
		}
	}
	return false
}

// overflows reports whether the row's cells have shifted, as after a price of 19,99 without quotes.
// Empty cells past the header are harmless unless the shift could have pushed one there.
func (h header) overflows(cells []string) bool {
	named := len(h.headings)
	for h.headings[named-1] == "" {
		named--
	}
	lastIsRequired := slices.ContainsFunc([]string{"sku", "price", "stock"}, func(column string) bool {
		return slices.Equal(slices.Concat(h.found[column]...), []int{named - 1})
	})
	return len(cells) > named && !isEmpty(cells[named:]) || len(cells) > len(h.headings) && h.delimiter == ',' && !lastIsRequired
}
