package sheet

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/doorbuster/doorbuster/client"
	"github.com/doorbuster/doorbuster/internal/sale"
)

// maxDescription is the API's limit, in characters.
const maxDescription = 2000

var (
	// noValue is how people say that a cell does not apply.
	noValue = regexp.MustCompile(`(?i)^([-–—/]*|none|no limit|unlimited|n/a|无|不限购?|无限制?)$`)
	// furtherPictures follow the first in a shop's list.
	furtherPictures = regexp.MustCompile(`(?s)\s*[,;|\n]\s*https?://.*`)
	clockOnly       = regexp.MustCompile(`^\d\d?:\d\d`)

	lineTag   = regexp.MustCompile(`(?i)<(br|/(p|div|li|tr|h\d))\b[^<>]*>`)
	closeTag  = regexp.MustCompile(`(?i)</[a-z][a-z0-9]*>|<(br|img)\b[^<>]*>`)
	markup    = regexp.MustCompile(`(?is)<(script|style)\b.*?(</(script|style)>|$)|<!--.*?(-->|$)|</?[a-z][^<>]*>`)
	lineBreak = regexp.MustCompile(` ?\n[ \n]*`)
)

// offer reads what an item has beside its price and stock. What is only shown is left out with a
// note if the API would not take it. What decides who gets the item, and when, is refused instead.
func (o Options) offer(r row, price int64, mark string, t *Table) (offer client.Offer, err error) {
	offer.Product, offer.Description = r.product, r.description
	if o.Editing && r.productIsImplied { // a table of some sizes must not part them from the others
		offer.Product = ""
	}
	if text := []rune(offer.Description); len(text) > maxDescription {
		offer.Description = string(text[:maxDescription-1]) + "…"
		t.note(noteDescription, r.line)
	}
	offer.ImageURL = r.picture
	if checkItem(r.sku, sale.ItemFields{ImageURL: &offer.ImageURL}) != nil {
		offer.ImageURL = ""
		t.note(notePicture, r.line)
	}
	if !noValue.MatchString(r.listPrice) {
		usual, err := o.Currency.priceWith(r.listPrice, cmp.Or(mark, o.Currency.impliedMark(r.listPrice)))
		switch {
		case err != nil:
			return offer, needs("column.list_price", "usual price %v", err)
		case usual > price:
			offer.ListPrice = usual
		case usual != price && usual != 0:
			t.note(noteListPrice, r.line)
		}
	}
	if !noValue.MatchString(r.limit) {
		if offer.LimitPerBuyer, err = countWith(strings.TrimRight(r.limit, "件个"), mark); err != nil {
			return offer, needs("column.limit_per_buyer", "limit %v", err)
		}
	}
	offer.StartsAt, offer.EndsAt, err = o.window(r)
	return offer, err
}

func (o Options) window(r row) (start, end time.Time, err error) {
	if start, err = o.instant("start", r.startDate, r.start, o.SaleStart); err != nil {
		return start, end, err
	}
	if clockOnly.MatchString(plain(r.end)) {
		r.endDate = cmp.Or(r.endDate, r.startDate)
	}
	if end, err = o.instant("end", r.endDate, r.end, cmp.Or(start, o.SaleStart)); err != nil {
		return start, end, err
	}
	if !end.IsZero() && !end.After(start) {
		return start, end, fmt.Errorf("the end, %s, is not after the start, %s", end.Format(TimeLayout), start.Format(TimeLayout))
	}
	if o.Editing {
		return start, end, nil
	}
	if err := CheckRecent(start, o.Now); err != nil && !r.startIsOfPrice {
		return start, end, needs("column.starts_at", "start %v", err)
	}
	if err := CheckRecent(end, o.Now); err != nil {
		return start, end, needs("column.ends_at", "end %v", err)
	}
	return start, end, nil
}

// instant reads a time whose date may stand in a cell of its own. Without either, it is on day's date.
func (o Options) instant(name, date, text string, day time.Time) (time.Time, error) {
	switch bare := clockOnly.MatchString(plain(text)); {
	case noValue.MatchString(text) && noValue.MatchString(date):
		return time.Time{}, nil
	case noValue.MatchString(text):
		text = date
	case bare && date != "":
		text = strings.TrimSuffix(date, " 00:00:00") + " " + text
	case bare && day.IsZero():
		return time.Time{}, needs("starts_at", "%s %q has no date; add one, or give the sale a start on that day", name, text)
	case bare:
		text = day.In(o.Now.Location()).Format(time.DateOnly) + " " + text
	}
	t, err := Time(text, o.Now)
	if err != nil {
		return t, needs("column."+name+"s_at", "%s %v", name, err)
	}
	return t, nil
}

// firstCharacters cuts the text.
func firstCharacters(text string, count int) string {
	return fmt.Sprintf("%.*s", count, text)
}

// withoutMarkup makes plain text of the HTML that shops export. Other text stays as it is.
func withoutMarkup(text string) string {
	if closeTag.MatchString(text) {
		text = lineTag.ReplaceAllString(strings.Join(strings.Fields(text), " "), "\n")
		text = lineBreak.ReplaceAllString(html.UnescapeString(markup.ReplaceAllString(text, "")), "\n")
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text))
}
