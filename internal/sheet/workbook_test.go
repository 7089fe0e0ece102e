package sheet

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// formatted is a stored value, and the format that it is shown in.
type formatted struct {
	value  any
	format string
}

type formula string

func workbook(t *testing.T, rows [][]any, change func(*excelize.File) error) *bytes.Buffer {
	t.Helper()
	book := excelize.NewFile()
	var err error
	for y, row := range rows {
		for x, value := range row {
			cell := fmt.Sprintf("%c%d", 'A'+x, y+1)
			switch value := value.(type) {
			case formatted:
				style, failure := book.NewStyle(&excelize.Style{CustomNumFmt: &value.format})
				err = cmp.Or(err, failure, book.SetCellValue("Sheet1", cell, value.value), book.SetCellStyle("Sheet1", cell, cell, style))
			case formula:
				err = cmp.Or(err, book.SetCellFormula("Sheet1", cell, string(value)))
			default:
				err = cmp.Or(err, book.SetCellValue("Sheet1", cell, value))
			}
		}
	}
	if change != nil {
		err = cmp.Or(err, change(book))
	}
	file, failure := book.WriteToBuffer()
	if err := cmp.Or(err, failure); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestWorkbooks(t *testing.T) {
	const newYear = 47484 // 2030-01-01
	merge := func(from, to string) func(*excelize.File) error {
		return func(f *excelize.File) error { return f.MergeCell("Sheet1", from, to) }
	}
	for _, c := range []struct {
		rows     [][]any
		change   func(*excelize.File) error
		currency Currency
		want     string
	}{
		{rows: [][]any{{"a", formatted{19.99, "0"}, 1}, {"b", 19.990000000000002, formatted{1000, "#,##0"}}}, want: "a 1999; b 1999"},
		{rows: [][]any{{"a", formatted{19.999, "0.00"}, 1}}, want: "! line 2: price \"19.9990\" has more than 2 decimals"},
		{rows: [][]any{{"a", 1.299, 1}}, currency: "JPY", want: "! not a whole number"},
		{rows: [][]any{{"a", 1.25, 1}, {"b", 1.255, 1}}, currency: "KWD", want: "a 1250; b 1255"},
		{rows: [][]any{{"a", 19.99, 1}, {"b", "1.500", 1}}, want: "! line 3: price \"1.500\" is ambiguous"},
		{rows: [][]any{{"a", formatted{newYear, "d-mmm"}, 1}}, want: "! is not a price"},
		{rows: [][]any{{"007", "$5", 1}, {formatted{8, "000"}, formatted{5, `"¥"#,##0.00`}, 1}, {6901234567890, 5, 1}}, want: "007 500; 008 500; 6901234567890 500"},
		{rows: [][]any{{1.234567890123456e18, 5, 1}}, want: "! was rounded"},
		{rows: [][]any{{"12345678901234567890", 5, 1}}, want: "12345678901234567890 500"},

		{rows: [][]any{{"a", 1, 1, time.Date(2030, 1, 1, 10, 0, 0, 0, time.UTC), formatted{14.0 / 24, "h:mm"}}}, want: "a 100 start=01-01 10:00+08 end=01-01 14:00+08"},
		{rows: [][]any{{"a", 1, 1, formatted{newYear + 20.0/24, `m"月"d"日"`}}}, want: "a 100 start=01-01 20:00+08"},
		{rows: [][]any{{"a", 1, 1, formatted{newYear + 1, "yyyy-mm-dd hh:mm"}}}, want: "a 100 start=01-02 00:00+08"},
		{rows: [][]any{{"a", 1, 1, formatted{newYear, "yyyy-mm-dd"}}}, want: "! has no time of day"},
		{rows: [][]any{{"a", 1, 1, 10}}, want: `! start "10" is not a time`},
		{rows: [][]any{{"a", 1, 1, formula("D9+1")}}, want: "! #UNCALCULATED!"},
		{
			rows: [][]any{{"a", 1, 1, formatted{newYear - 1462 + 0.5, "yyyy-mm-dd hh:mm"}}}, want: "a 100 start=01-01 12:00+08",
			change: func(f *excelize.File) error {
				return f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
			},
		},

		{rows: [][]any{{"a", 1, 1, "2030-01-01 10:00"}, {"b", 1, 1}}, change: merge("D2", "D3"), want: "a 100 start=01-01 10:00+08; b 100 start=01-01 10:00+08"},
		{rows: [][]any{{"a", 1, 1}, {"b", 1}}, change: merge("C2", "C3"), want: "! line 3: stock is merged"},
		{rows: [][]any{{}, {"a", 1, 1, nil, nil, "x"}}, change: func(f *excelize.File) error { return f.SetRowVisible("Sheet1", 3, false) }, want: "a 100; no_heading[3]; hidden[3]"},
		{
			rows: [][]any{{"a", 1, 1}}, want: "a 100; sheets[]",
			change: func(f *excelize.File) error {
				_, err := f.NewSheet("说明")
				return cmp.Or(err, f.MoveSheet("说明", "Sheet1"))
			},
		},
		{
			want: "! the sheet is too large",
			change: func(f *excelize.File) (err error) {
				w, err := f.NewStreamWriter("Sheet1")
				for line := 1; line < 100 && err == nil; line++ {
					err = w.SetRow(fmt.Sprint("XFD", line), []any{1})
				}
				return cmp.Or(err, w.Flush())
			},
		},
	} {
		file := workbook(t, append([][]any{{"sku", "price", "stock", "start", "end"}}, c.rows...), c.change)
		table, err := Items(file, Options{Currency: cmp.Or(c.currency, "USD"), Now: testNow})
		expect(t, fmt.Sprint(c.rows), c.want, offers(table), err)
	}
}

func TestASmallWorkbookThatWouldGrowIsRefusedUnread(t *testing.T) {
	for name, fill := range map[string]func(*excelize.File) error{
		"one long text in many cells": func(f *excelize.File) error {
			return f.SetSheetRow("Sheet1", "A1", new(slices.Repeat([]string{strings.Repeat("x", 30_000)}, 1500)))
		},
		"empty cells": func(f *excelize.File) error {
			f.Pkg.Store("xl/worksheets/sheet2.xml", []byte("<worksheet>"+strings.Repeat("<c/>", maxCells+1)+"</worksheet>"))
			return nil
		},
	} {
		// An error from reading the rows would name the sheet.
		if _, err := Items(workbook(t, nil, fill), Options{Currency: "USD"}); err == nil || err.Error() != errSheetTooLarge.Error() {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOtherArchivesAreRefused(t *testing.T) {
	for size, want := range map[int]string{1: "! no .xlsx workbook", maxUnzipped + 1: "! at most 10 MiB unzipped"} {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		part, _ := archive.Create("content.xml")
		_, err := part.Write(make([]byte, size))
		if err := cmp.Or(err, archive.Close()); err != nil {
			t.Fatal(err)
		}
		table, err := Items(&file, Options{Currency: "USD"})
		expect(t, fmt.Sprint(size), want, offers(table), err)
	}
}
