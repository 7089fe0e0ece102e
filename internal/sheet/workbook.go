package sheet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// maxUnzipped bounds a workbook's parts together, and the text of a sheet's cells. A shop's
	// export of 1,000 items has about a third of it.
	maxUnzipped = 10 << 20
	// maxSheets is how many sheets are searched for a header.
	maxSheets = 5
	// maxCells bounds a sheet's cells, with the empty ones between them, and those that a workbook stores.
	maxCells = 1_000_000
)

var errSheetTooLarge = errors.New("the sheet is too large; copy the table alone into a new workbook")

// isWorkbook tells an .xlsx file from text, and refuses the workbooks that cannot be read.
func isWorkbook(file []byte) (bool, error) {
	if bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")) {
		return false, errors.New("this is an .xls workbook, or one with a password; save it as .xlsx without one")
	}
	return bytes.HasPrefix(file, []byte("PK\x03\x04")), nil
}

// openWorkbook returns a workbook that has a sheet and is safe to read. The caller closes it.
func openWorkbook(file []byte) (*excelize.File, error) {
	// With both limits equal, nothing goes to a temporary file. The culture names Chinese Excel's date formats.
	book, err := excelize.OpenReader(bytes.NewReader(file),
		excelize.Options{UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: maxUnzipped, CultureInfo: excelize.CultureNameZhCN})
	if err != nil {
		return nil, fmt.Errorf("this is no .xlsx workbook of at most %d MiB unzipped: %w", maxUnzipped>>20, err)
	}
	if err = checkGrowth(book); err == nil && len(book.GetSheetList()) == 0 {
		err = errors.New(`this is no .xlsx workbook; save it as one, or as "CSV UTF-8"`)
	}
	if err != nil {
		_ = book.Close() // it has no temporary file
		return nil, err
	}
	return book, nil
}

func isHidden(book *excelize.File, sheet int) bool {
	state := book.WorkBook.Sheets.Sheet[sheet].State
	return state != "" && state != "visible"
}

// readWorkbook returns the records below the header, in the first visible sheet that has one.
func (s *headerSearch) readWorkbook(file []byte, t *Table) ([]record, error) {
	book, err := openWorkbook(file)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	names, searched := book.GetSheetList(), 0
	for i, name := range names {
		if isHidden(book, i) {
			continue
		}
		if searched++; searched > maxSheets {
			break
		}
		records, err := sheetRecords(book, name)
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		at := slices.IndexFunc(records, func(r record) bool { return r.line <= maxTitleLines && s.try(r.line, 0, r.cells) })
		if at < 0 {
			continue
		}
		if len(names) > 1 {
			others := quoted(slices.Concat(names[:i], names[i+1:]), ", ")
			t.Notes = append(t.Notes, Note{Kind: "sheets", Text: fmt.Sprintf("Sheet read: %q. Sheets not read: %s.", name, others)})
		}
		for _, title := range records[:at] {
			t.note(noteTitle, title.line)
		}
		return records[at+1:], applyLayout(book, i, records[at+1:])
	}
	return nil, s.failure()
}

// sheetRecords streams the rows that are not empty. The library's calls for single cells would
// build the whole grid first, and a tiny file can name a huge one.
func sheetRecords(book *excelize.File, name string) (records []record, err error) {
	stored, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	shown, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer shown.Close()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	var cells, size int
	for line := 1; stored.Next() && shown.Next(); line++ {
		r := record{line: line, stored: map[int]storedCell{}, hidden: stored.GetRowOpts().Hidden}
		if r.cells, err = stored.Columns(excelize.Options{RawCellValue: true}); err != nil {
			return nil, err
		}
		for _, value := range r.cells {
			size += len(value)
		}
		if cells += len(r.cells); cells > maxCells || size > maxUnzipped || line > excelize.TotalRows {
			return nil, errSheetTooLarge
		}
		texts, err := shown.Columns()
		if err != nil {
			return nil, err
		}
		texts = append(texts, make([]string, max(0, len(r.cells)-len(texts)))...)
		for i, value := range r.cells {
			text, cell := readCell(value, texts[i], from1904)
			r.cells[i] = strings.TrimFunc(newlines.Replace(text), isBlank)
			if cell != (storedCell{}) {
				r.stored[i] = cell
			}
		}
		if !isEmpty(r.cells) {
			records = append(records, r)
		}
		if len(records) > maxRows {
			return nil, errTooManyRows
		}
	}
	return records, cmp.Or(stored.Error(), shown.Error())
}
