package batch

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// headerWithin is how many lines of title may come before the header.
const headerWithin = 20

// noSeparator is for a file of one column, where commas are part of the text. It is not a character.
const noSeparator = '\uffff'

var separators = []rune{',', ';', '\t', '|'}

var (
	errUnclosedQuote = errors.New("a quote is never closed")
	errStrayQuote    = errors.New(`a quoted cell does not end at its closing quote; inside a cell, write each quote as ""`)
)

// header returns the column names of a line, and its separator, if one of the names is field.
func header(line, field string) (names []string, separator rune) {
	for _, candidate := range separators {
		if cells := namesIn(line, candidate); slices.Contains(cells, Key(field)) && len(cells) > len(names) {
			names, separator = cells, candidate
		}
	}
	if len(names) == 1 {
		separator = noSeparator
	}
	return names, separator
}

func namesIn(line string, separator rune) []string {
	cells, _ := typedCells(line, separator) // a title need not be a row
	for i := range cells {
		cells[i] = Key(strings.TrimPrefix(cells[i], "#"))
	}
	return cells
}

// typedCells reads a row that may have a quote inside a cell, as in 5" disk.
func typedCells(row string, separator rune) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(row + "\n"))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	cells, err := reader.Read()
	if err == nil && strings.HasSuffix(cells[len(cells)-1], "\n") {
		return nil, errUnclosedQuote
	}
	return cells, err
}

func (in *input) findHeader(field string) ([]string, rune, error) {
	var widest []string
	var tooLong []line
	var garbled error
	for i := range headerWithin {
		l, ok := in.fitting(&tooLong)
		if !ok {
			break
		}
		if names, separator := header(l.text, field); names != nil {
			if at := slices.Index(names, Key(field)); slices.Contains(names[at+1:], Key(field)) {
				return nil, 0, fmt.Errorf("line %d: two columns are named %q; rename one", l.number, field)
			}
			in.takeBack(tooLong)
			return names, separator, nil
		}
		if l.err != nil && garbled == nil {
			garbled = fmt.Errorf("line %d: %w", l.number, l.err)
		}
		for _, separator := range separators {
			names := namesIn(l.text, separator)
			if len(names) > len(widest) && (i == 0 || len(widest) < 2) && !strings.HasPrefix(l.text, "#") {
				widest = names
			}
		}
	}
	if len(tooLong) > 0 && in.err == nil {
		return nil, 0, fmt.Errorf("line %d: %w, and no other line is a header", tooLong[0].number, errTooLong)
	}
	if widest == nil || in.err != nil || garbled != nil {
		return nil, 0, cmp.Or(in.err, garbled)
	}
	hint := text.Hint(field, widest)
	return nil, 0, fmt.Errorf("no column is named %q; name the text's column with --field: %s", field, hint)
}

func (in *input) readCSV(field string, emit func(Record) bool) error {
	names, separator, err := in.findHeader(field)
	if names == nil {
		return err
	}
	rows := &rowReader{in: in}
	rows.csv = csv.NewReader(rows)
	rows.csv.Comma, rows.csv.FieldsPerRecord = separator, -1
	isName := func(cell, name string) bool { return len(cell) < 100 && Key(cell) == name }
	for first, ok := in.filled(); ok; first, ok = in.filled() {
		cells, err := rows.row(first)
		filled := len(cells)
		for filled > 0 && strings.TrimSpace(cells[filled-1]) == "" {
			filled--
		}
		repeatsHeader := len(names) > 1 && slices.EqualFunc(cells, names, isName)
		if err == nil && (filled == 0 || repeatsHeader || isFence(first.text)) {
			continue
		}
		if filled > len(names) {
			const tooWide = "it has %d cells, and the header has %d; put quotes around a text that holds %q"
			err = fmt.Errorf(tooWide, filled, len(names), string(separator))
		}
		record := Record{Line: first.number, Size: rows.size, err: err, fields: Fields{}}
		for i, cell := range cells[:min(len(cells), len(names))] {
			record.fields[names[i]] = cell
		}
		if !emit(record) {
			return nil
		}
	}
	return in.err
}

// A rowReader gives encoding/csv one line at a time, so that it knows which lines a row took.
type rowReader struct {
	in    *input
	csv   *csv.Reader
	taken []line
	size  int
	rest  strings.Reader // of the last line taken
	// cutShort says that the row went on past the end of the file, or past MaxRecordSize.
	cutShort bool
}

// row reads the row that begins on a line. If its quotes are broken, only that line is lost:
// the others that it took are read again.
func (r *rowReader) row(first line) ([]string, error) {
	if errors.Is(first.err, errTooLong) {
		return nil, first.err
	}
	cells, err := r.parse(first, false)
	if errors.Is(err, csv.ErrBareQuote) && r.csv.Comma != '\t' {
		r.in.takeBack(r.taken[1:])
		cells, err = r.parse(first, true) // people type a space between the comma and the quote
	}
	if errors.Is(err, csv.ErrBareQuote) {
		// Only these lines are read so loosely, or an unclosed quote would swallow the rows after them.
		var lines []string
		for _, l := range r.taken {
			lines = append(lines, l.text)
		}
		cells, err = typedCells(strings.Join(lines, "\n"), r.csv.Comma)
	}
	switch {
	case err == nil:
		for _, l := range r.taken {
			if l.err != nil {
				return nil, l.err
			}
		}
		return cells, nil
	case r.cutShort:
		err = errUnclosedQuote
	case errors.Is(err, csv.ErrQuote):
		err = errStrayQuote
	}
	r.in.takeBack(r.taken[1:])
	return nil, err
}

func (r *rowReader) parse(first line, trimSpace bool) ([]string, error) {
	r.in.takeBack([]line{first})
	r.taken, r.size, r.cutShort = r.taken[:0], 0, false
	r.csv.TrimLeadingSpace = trimSpace
	return r.csv.Read()
}

// Read implements [io.Reader].
func (r *rowReader) Read(p []byte) (int, error) {
	if r.rest.Len() == 0 {
		l, ok := r.in.next()
		if ok {
			r.taken, r.size = append(r.taken, l), r.size+len(l.text)
		}
		const perLine = 64 // so that blank lines count too
		r.cutShort = !ok || errors.Is(l.err, errTooLong) || r.size > MaxRecordSize || perLine*len(r.taken) > MaxRecordSize
		if r.cutShort {
			return 0, io.EOF
		}
		r.rest.Reset(l.text + "\n")
	}
	return r.rest.Read(p)
}
