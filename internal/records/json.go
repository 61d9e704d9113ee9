package records

import (
	"errors"
	"io"
	"regexp"
	"strings"
)

// arrayOrIndented matches the start of a list of objects, or of an object spread over lines.
var arrayOrIndented = regexp.MustCompile(`^\s*(?:\[\s*\{\s*"|\{[ \t]*[\r\n]\s*")`)

func (in *input) spansLines() bool { return len(in.unread) == 0 && arrayOrIndented.Match(in.head()) }

func (in *input) readJSON(emit func(Record) bool) error {
	head := strings.TrimSpace(string(in.head()))
	if in.spansLines() || len(in.unread) == 0 && strings.HasPrefix(head, "[") && !strings.Contains(head, "]\n{") {
		return in.readValues(emit)
	}
	for l, ok := in.filled(); ok; l, ok = in.filled() {
		if !emit(Record{Line: l.number, Size: len(l.text), json: l.text, err: l.err}) {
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
	start, number, inList := 0, 1, false
	flush := func() bool {
		record := Record{Line: start, Size: len(text), json: decode(text)}
		if len(text) > MaxSize {
			record.err = errTooLong
		}
		text, v = text[:0], valueEnd{}
		return emit(record)
	}
	for {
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
		if len(text) <= MaxSize {
			text = append(text, c)
		}
		if v.at(c) {
			if inList = inList && v.depth >= 0; !flush() {
				return nil
			}
		}
	}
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
