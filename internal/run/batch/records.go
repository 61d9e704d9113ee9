package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/quintain/quintain/internal/base/value"
)

// MaxRecordSize is the most bytes in one record.
const MaxRecordSize = 16 << 20

var errTooLong = fmt.Errorf("the record is longer than %d MB", MaxRecordSize>>20)

// The formats.
const (
	Auto  = "auto"
	Lines = "text"  // each line is a record
	Whole = "whole" // the file is one record
	JSON  = "jsonl" // JSON Lines, a JSON array, or indented objects
	CSV   = "csv"
)

// Formats lists the formats.
var Formats = []string{Auto, Lines, Whole, JSON, CSV}

// A Record is one line, object or row.
type Record struct {
	// Line is where it begins, from 1.
	Line int
	// Size is its length in bytes.
	Size int
	// Idle says that reading the next record may mean waiting for it.
	Idle bool

	fields Fields
	json   string
	err    error
}

// Fields decodes the record. That is left until now, so that it can be done in parallel.
func (r Record) Fields() (Fields, error) {
	if r.json == "" || r.err != nil {
		return r.fields, r.err
	}
	fields, err := decodeJSON(r.json)
	if err != nil {
		if mended, again := decodeJSON(tighten(r.json)); again == nil {
			return mended, nil
		}
	}
	return fields, err
}

// asLogged keeps the digits of a number, and the last of several fields with one name.
var asLogged = sync.OnceValue(func() jsonv2.Options {
	keepDigits := jsonv2.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
		*value = nil
		if decoder.PeekKind() != jsontext.KindNumber {
			return errors.ErrUnsupported // so the library reads it
		}
		digits, err := decoder.ReadValue()
		*value = json.Number(digits)
		return err
	})
	return jsonv2.JoinOptions(
		jsonv2.WithUnmarshalers(keepDigits), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
})

func decodeJSON(text string) (Fields, error) {
	data := []byte(strings.TrimRight(text, ", \t\r\n"))
	var object map[string]any // the usual case, and quicker by its own type
	if jsonv2.Unmarshal(data, &object, asLogged()) == nil && object != nil {
		return byKey(object), nil
	}
	var value any
	err := jsonv2.Unmarshal(data, &value, asLogged())
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if json.Valid(data[:broken.ByteOffset]) {
			return nil, errors.New("something follows the JSON value; put one object on each line")
		}
		err = broken.Err
	}
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	if whole, ok := value.(string); ok {
		return Fields{wholeRecord: whole}, nil
	}
	return nil, errors.New("not a JSON object")
}

// byKey renames fields. Of several names with one key, the key itself wins, and then the first in order.
func byKey(fields Fields) Fields {
	var odd []string
	for name := range fields {
		if Key(name) != name {
			odd = append(odd, name)
		}
	}
	slices.Sort(odd)
	for _, name := range odd {
		if _, taken := fields[Key(name)]; !taken {
			fields[Key(name)] = fields[name]
			delete(fields, name)
		}
	}
	return fields
}

// Fields are a record's values, by [Key].
type Fields map[string]any

// wholeRecord is the key of a record that is one text with no name.
const wholeRecord = "\x00"

// Key returns the form of a name in which case, outer spaces and word separators do not matter.
func Key(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r < '_' || r > 'z' }) {
		return name
	}
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '-' || r == '\u00a0' {
			return '_'
		}
		return r
	}, strings.ToLower(strings.TrimSpace(name)))
}

// Bare returns the text of a record that has no fields.
func (f Fields) Bare() (string, bool) {
	text, ok := f[wholeRecord].(string)
	return text, ok
}

// Names returns the fields' names, sorted.
func (f Fields) Names() []string { return slices.Sorted(maps.Keys(f)) }

// Get returns a field, or what lies at a path such as choices.0.text. A path that leads to several
// values names no field.
func (f Fields) Get(name string) (any, bool) {
	if v, ok := f[Key(name)]; ok || name == "" {
		return v, ok
	}
	if found := value.AtFolded(map[string]any(f), name, Key); len(found) == 1 {
		return found[0], true
	}
	return nil, false
}

// ReadOptions say how to read a file.
type ReadOptions struct {
	// Format is one of [Formats]. With [Auto] the name's extension decides, or else the content.
	Format string
	// Field names a column that the file must have. It tells a CSV file's header from a title.
	Field string
	// NeedsFields refuses a file of plain lines.
	NeedsFields bool
}

// ReadRecords yields the records of a text, JSON or CSV file, one at a time. A bad record is yielded
// like any other, and fails in [Record.Fields]. An error ends the file.
func ReadRecords(name string, r io.Reader, opts ReadOptions) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		in, err := open(r)
		if err == nil {
			err = in.read(name, opts, func(record Record) bool {
				record.Idle = in.Buffered() == 0 && len(in.unread) == 0
				return yield(record, nil)
			})
		}
		if err != nil {
			yield(Record{}, fmt.Errorf("%s: %w", name, err))
		}
	}
}

func (in *input) read(name string, opts ReadOptions, emit func(Record) bool) error {
	format := opts.Format
	if format == Auto || format == "" {
		format = in.format(name, opts.Field)
	}
	switch {
	case format == JSON:
		return in.readJSON(emit)
	case format == CSV:
		return in.readCSV(opts.Field, emit)
	case opts.NeedsFields:
		return errors.New("it reads as plain text, which has no fields; give JSON Lines or CSV, or name the format with --format")
	case format == Whole:
		text, err := io.ReadAll(io.LimitReader(in, MaxRecordSize+1))
		whole := strings.ReplaceAll(string(text), "\r\n", "\n")
		record := Record{Line: 1, Size: len(text), fields: Fields{wholeRecord: whole}, err: checkEncoding(text)}
		if len(text) > MaxRecordSize {
			record.err = errTooLong
		}
		if err == nil {
			emit(record)
		}
		return err
	}
	for l, ok := in.filled(); ok; l, ok = in.filled() {
		if !emit(Record{Line: l.number, Size: len(l.text), fields: Fields{wholeRecord: l.text}, err: l.err}) {
			return nil
		}
	}
	return in.err
}

func (in *input) format(name, field string) string {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".jsonl", ".ndjson", ".json":
		return JSON
	case ".csv", ".tsv":
		return CSV
	}
	if in.spansLines() {
		return JSON
	}
	var tooLong []line
	first, ok := in.fitting(&tooLong)
	if !ok {
		in.takeBack(tooLong)
		return Lines
	}
	in.takeBack(append(tooLong, first))
	if fields, err := (Record{json: first.text}).Fields(); err == nil && strings.HasPrefix(strings.TrimSpace(first.text), "{") && len(fields) > 0 {
		return JSON
	}
	// A sentence can hold ", text," too, so every cell must look like a name.
	if names, _ := header(first.text, field); len(names) > 1 && !slices.ContainsFunc(names, func(n string) bool { return strings.Count(n, "_") > 3 }) ||
		strings.HasPrefix(first.text, "sep=") {
		return CSV
	}
	return Lines
}
