package batch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

const (
	// headerWithin is how many lines of title may come before the header.
	headerWithin = 20
	// maxCells is four times what a spreadsheet holds in a row.
	maxCells = 1 << 16
	// spareCells is how far past the header's width a row may go on to further lines. Without that
	// bound, lines that each close a quote and open another would each read all the rest.
	spareCells = 16
)

var separators = []string{",", ";", "\t", "|"}

// header returns the column names of a line, and its separator, if one of the names is field.
func header(text, field string) (names []string, separator string) {
	for _, candidate := range separators {
		if cells := namesIn(text, candidate); slices.Contains(cells, Key(field)) && len(cells) > len(names) {
			names, separator = cells, candidate
		}
	}
	if len(names) == 1 {
		separator = "\n" // with one column, commas are part of the text
	}
	return names, separator
}

func namesIn(text, separator string) []string {
	cells, _ := split(text, separator, func(int) (string, bool) { return "", false })
	for i := range cells {
		cells[i] = Key(strings.TrimPrefix(cells[i], "#"))
	}
	return cells
}

func (in *input) findHeader(field string) ([]string, string, error) {
	var widest []string
	var tooLong []line
	for i := range headerWithin {
		l, ok := in.fitting(&tooLong)
		if !ok {
			break
		}
		if names, separator := header(l.text, field); names != nil {
			if at := slices.Index(names, Key(field)); slices.Contains(names[at+1:], Key(field)) {
				return nil, "", fmt.Errorf("line %d: two columns are named %q; rename one", l.number, field)
			}
			in.takeBack(tooLong)
			return names, separator, nil
		}
		for _, separator := range separators {
			if names := namesIn(l.text, separator); len(names) > len(widest) && (i == 0 || len(widest) < 2) && !strings.HasPrefix(l.text, "#") {
				widest = names
			}
		}
	}
	if len(tooLong) > 0 && in.err == nil {
		return nil, "", fmt.Errorf("line %d: %w, and no other line is a header", tooLong[0].number, errTooLong)
	}
	if widest == nil || in.err != nil {
		return nil, "", in.err
	}
	return nil, "", fmt.Errorf("no column is named %q; name the text's column with --field: %s", field, text.Hint(field, widest))
}

func (in *input) readCSV(field string, emit func(Record) bool) error {
	names, separator, err := in.findHeader(field)
	if names == nil {
		return err
	}
	for first, ok := in.filled(); ok; first, ok = in.filled() {
		cells, size, err := in.row(first, separator, len(names))
		filled := len(cells)
		for filled > 0 && strings.TrimSpace(cells[filled-1]) == "" {
			filled--
		}
		repeatsHeader := len(names) > 1 && slices.EqualFunc(cells, names, func(cell, name string) bool { return len(cell) < 100 && Key(cell) == name })
		if err == nil && (filled == 0 || repeatsHeader || len(names) > 1 && isFence(first.text)) {
			continue
		}
		if filled > len(names) {
			err = fmt.Errorf("it has %d cells, and the header has %d; put quotes around a text that holds %q", filled, len(names), separator)
		}
		record := Record{Line: first.number, Size: size, err: err, fields: make(Fields, len(names))}
		for i, cell := range cells[:min(len(cells), len(names))] {
			record.fields[names[i]] = cell
		}
		if !emit(record) {
			return nil
		}
	}
	return in.err
}

// row reads the row that begins on a line. If its quotes are broken, only that line is lost:
// the others that it took are read again.
func (in *input) row(first line, separator string, width int) (cells []string, size int, err error) {
	if first.err != nil {
		return nil, 0, first.err
	}
	var taken []line
	size = len(first.text)
	cells, err = split(first.text, separator, func(cell int) (string, bool) {
		if cell >= width+spareCells {
			return "", false
		}
		l, ok := in.next()
		if ok {
			const perLine = 64 // so that blank lines count too
			taken, size = append(taken, l), size+len(l.text)+1
			ok = l.err == nil && size+perLine*len(taken) <= 2*MaxRecordSize && size <= MaxRecordSize
		}
		return l.text, ok
	})
	if err != nil {
		in.takeBack(taken)
	}
	return cells, size, err
}

// split cuts a row into cells. more supplies the further lines of a quoted cell.
func split(text, separator string, more func(cell int) (string, bool)) ([]string, error) {
	var cells []string
	for len(cells) < maxCells {
		rest, quoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
		cell, found := "", false
		if !quoted {
			cell, text, found = strings.Cut(text, separator)
		} else {
			var closed bool
			if cell, rest, closed = unquote(rest, func() (string, bool) { return more(len(cells)) }); !closed {
				return nil, errors.New("a quote is never closed")
			}
			rest = strings.TrimLeft(rest, " ")
			if text, found = strings.CutPrefix(rest, separator); !found && strings.Trim(rest, ",;\t") != "" {
				return nil, errors.New(`a quoted cell does not end at its closing quote; inside a cell, write each quote as ""`)
			}
		}
		if cells = append(cells, cell); !found {
			return cells, nil
		}
	}
	return nil, fmt.Errorf("it has more than %d cells", maxCells)
}

func unquote(text string, more func() (string, bool)) (cell, rest string, closed bool) {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `"`)
		b.WriteString(before)
		switch {
		case !found:
			var ok bool
			if text, ok = more(); !ok {
				return "", "", false
			}
			b.WriteByte('\n')
		case strings.HasPrefix(after, `"`):
			b.WriteByte('"')
			text = after[1:]
		default:
			return b.String(), after, true
		}
	}
}
