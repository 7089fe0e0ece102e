package sheet

import (
	"bytes"
	"encoding/xml"
	"iter"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A spreadsheet allows a few hundred number formats of 255 characters.
const maxFormats, maxFormatBytes = 1000, 1000

// checkGrowth refuses a small workbook that would be huge to read. The library copies a shared
// text and parses a number format anew for each cell that names it.
func checkGrowth(book *excelize.File) error {
	if book.Styles != nil && book.Styles.NumFmts != nil {
		for i, format := range book.Styles.NumFmts.NumFmt {
			if i == maxFormats || len(format.FormatCode)+len(format.FormatCode16) > maxFormatBytes {
				return errSheetTooLarge
			}
		}
	}
	var shared struct {
		Texts []struct {
			XML string `xml:",innerxml"`
		} `xml:"si"`
	}
	if part := partOf(book, "xl/sharedStrings.xml"); len(part) > 0 {
		if err := xml.Unmarshal(part, &shared); err != nil {
			return err
		}
	}
	var size, cells int
	fits := true
	book.Pkg.Range(func(_, part any) bool {
		text, _ := part.([]byte)
		for i := range sharedTextsOfCells(book, text) {
			if cells++; i >= 0 && i < len(shared.Texts) {
				size += len(shared.Texts[i].XML)
			}
			if fits = size <= 4*maxUnzipped && cells <= maxCells; !fits {
				break
			}
		}
		return fits
	})
	if !fits {
		return errSheetTooLarge
	}
	return nil
}

func partOf(book *excelize.File, name string) []byte {
	part, _ := book.Pkg.Load(name)
	text, _ := part.([]byte)
	return text
}

// sharedTextsOfCells yields the index of each cell's shared text, or -1. A part that is no XML has no cells.
func sharedTextsOfCells(book *excelize.File, part []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		d := xml.NewDecoder(bytes.NewReader(part))
		d.CharsetReader = book.CharsetReader
		for token, err := d.Token(); err == nil; token, err = d.Token() {
			start, ok := token.(xml.StartElement)
			if !ok || start.Name.Local != "c" {
				continue
			}
			var cell struct {
				Type  string `xml:"t,attr"`
				Value string `xml:"v"`
			}
			index := -1
			if d.DecodeElement(&cell, &start) == nil && cell.Type == "s" {
				index, _ = strconv.Atoi(strings.TrimSpace(cell.Value)) // 0 otherwise, as the library has it
			}
			if !yield(index) {
				return
			}
		}
	}
}
