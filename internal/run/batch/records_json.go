package batch

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// arrayOrIndented matches the start of a list of objects, or of an object spread over lines.
var arrayOrIndented = text.Lazy(`^\s*(?:\[\s*\{\s*"|\{[ \t]*[\r\n]\s*")`)

func (in *input) spansLines() bool { return len(in.unread) == 0 && arrayOrIndented().Match(in.head()) }

// isAside reports whether a line is a fence or a comment.
func isAside(text string) bool {
	text = strings.TrimSpace(text)
	return isFence(text) || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "#")
}

// looseJSON matches a string, to pass over it, or what Python and people write and JSON forbids.
var looseJSON = text.Lazy(`"(?:[^"\\]|\\.)*"|\bNaN\b|-?\bInfinity\b|,\s*[}\]]`)

// tighten makes null of NaN and Infinity, and drops a comma before a closing bracket.
func tighten(text string) string {
	return looseJSON().ReplaceAllStringFunc(text, func(found string) string {
		switch found[0] {
		case '"':
			return found
		case ',':
			return found[1:]
		}
		return "null"
	})
}

func (in *input) readJSON(emit func(Record) bool) error {
	for len(in.unread) == 0 {
		if first, _, whole := bytes.Cut(in.head(), []byte{in.lineEnd}); !whole || !isAside(string(first)) && len(bytes.TrimSpace(first)) > 0 {
			break
		}
		in.next()
	}
	head := strings.TrimSpace(string(in.head()))
	if in.spansLines() || len(in.unread) == 0 && strings.HasPrefix(head, "[") && !strings.Contains(head, "]\n{") {
		return in.readValues(emit)
	}
	for l, ok := in.filled(); ok; l, ok = in.filled() {
		if !isAside(l.text) && !emit(Record{Line: l.number, Size: len(l.text), json: l.text, err: l.err}) {
			return nil
		}
	}
	return in.err
}

// readValues yields the items of a list, or objects one after another. It only finds where each
// ends, so one that is not valid JSON does not stop the rest.
func (in *input) readValues(emit func(Record) bool) error {
	var v valueEnd
	var text []byte
	start, number, inList := 0, in.number+1, false
	flush := func() bool {
		record := Record{Line: start, err: errTooLong}
		if len(text) <= MaxRecordSize {
			record = Record{Line: start, Size: len(text), json: string(text), err: checkEncoding(text)}
		}
		text, v = text[:0], valueEnd{}
		return isAside(record.json) || emit(record)
	}
	for {
		if v.quoted && !v.escaping {
			if plain := in.plainText(); len(text) <= MaxRecordSize {
				text = append(text, plain...)
			}
		}
		c, err := in.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			if len(text) > 0 {
				flush()
			} else if inList {
				emit(Record{Line: number, err: errors.New("the list is not closed; the file may be cut short")})
			}
			return nil
		case err != nil:
			return err
		case c == in.lineEnd:
			number++
		}
		if len(text) == 0 {
			if c == '[' && !inList || c == ']' && inList {
				inList = !inList
				continue
			}
			if start = number; c <= ' ' || c == ',' {
				continue
			}
		}
		if len(text) <= MaxRecordSize {
			text = append(text, c)
		}
		if v.at(c) {
			if inList = inList && v.depth >= 0; !flush() {
				return nil
			}
		}
	}
}

// plainText takes the part of a string that has been read ahead and holds no quote, escape or line end.
func (in *input) plainText() []byte {
	plain := in.head()
	if end := bytes.IndexAny(plain, "\"\\\r\n"); end >= 0 {
		plain = plain[:end]
	}
	_, _ = in.Discard(len(plain)) // it is in the buffer
	return plain
}

// A valueEnd follows the bytes of one JSON value.
type valueEnd struct {
	depth            int
	quoted, escaping bool
}

// at reports whether the value ends with c.
func (v *valueEnd) at(c byte) bool {
	switch {
	case v.escaping:
		v.escaping = false
	case v.quoted:
		// A string cannot hold a line end, so one that was left open stops there.
		v.escaping, v.quoted = c == '\\', c != '"' && c != '\n'
		return !v.quoted && v.depth == 0
	case c == '"':
		v.quoted = true
	case c == '{' || c == '[':
		v.depth++
	case c == '}' || c == ']':
		v.depth--
		return v.depth <= 0
	case c == ',' || c == '\n':
		return v.depth == 0
	}
	return false
}
