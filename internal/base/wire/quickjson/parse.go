// Package quickjson reads and writes the JSON of model requests and replies, which is most of
// what a scan spends on a request. It agrees with encoding/json, but reads a text in one pass,
// needs no reflection, and has limits.
package quickjson

import (
	"errors"
	"fmt"
	"strings"
)

// The limits of one text. The names of fields count as values.
const (
	MaxDepth  = 128
	MaxValues = 1_000_000
)

// ErrLimit is wrapped by the error for a text that is over a limit.
var ErrLimit = errors.New("over the limit")

var (
	errDeep = fmt.Errorf("its JSON is nested %w of %d levels", ErrLimit, MaxDepth)
	// ErrTooMany is the error for more than [MaxValues].
	ErrTooMany = fmt.Errorf("its JSON is %w of %d values", ErrLimit, MaxValues)
	errSyntax  = errors.New("it is not valid JSON")
)

// A document is a text and the place of every value in it, in order.
type document struct {
	text     string
	spans    []span
	at       int
	mismatch error
}

type span struct {
	start, end int
	next       int // the first span that is not inside this one
}

// Parse reads a text that is one JSON value. The strings that the value gives share its memory.
func Parse(text string) (Value, error) {
	d := &document{text: text, spans: make([]span, 0, min(len(text)/8+1, 128))}
	if err := d.value(0); err != nil {
		return Value{}, err
	}
	if d.peek(); d.at < len(text) {
		return Value{}, errSyntax
	}
	return Value{d, 0}, nil
}

// ParsePrefix reads the JSON value that a text starts with. It returns how far it read, even
// with an error.
func ParsePrefix(text string) (Value, int, error) {
	d := &document{text: text}
	if err := d.value(0); err != nil {
		return Value{}, d.at, err
	}
	return Value{d, 0}, d.at, nil
}

// peek skips white space and returns the next byte, or 0 at the end.
func (d *document) peek() byte {
	for ; d.at < len(d.text); d.at++ {
		if c := d.text[d.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (d *document) value(depth int) (err error) {
	first, index := d.peek(), len(d.spans)
	if index == MaxValues {
		return ErrTooMany
	}
	d.spans = append(d.spans, span{start: d.at})
	switch first {
	case '{', '[':
		err = d.members(first, depth+1)
	case '"':
		err = d.quoted()
	case 't':
		err = d.word("true")
	case 'f':
		err = d.word("false")
	case 'n':
		err = d.word("null")
	default:
		err = d.number()
	}
	d.spans[index].end, d.spans[index].next = d.at, len(d.spans)
	return err
}

func (d *document) members(opener byte, depth int) error {
	if depth > MaxDepth {
		return errDeep
	}
	closer := opener + 2 // for both kinds of bracket
	if d.at++; d.peek() == closer {
		d.at++
		return nil
	}
	for {
		if opener == '{' {
			if d.peek() != '"' {
				return errSyntax
			}
			if err := d.value(depth); err != nil {
				return err
			}
			if d.peek() != ':' {
				return errSyntax
			}
			d.at++
		}
		if err := d.value(depth); err != nil {
			return err
		}
		next := d.peek()
		if next != ',' && next != closer {
			return errSyntax
		}
		if d.at++; next == closer {
			return nil
		}
	}
}

func (d *document) quoted() error {
	text, i := d.text, d.at+1
	for i < len(text) && text[i] >= ' ' {
		switch text[i] {
		case '"':
			d.at = i + 1
			return nil
		case '\\':
			switch {
			case i+1 < len(text) && strings.IndexByte(escapeLetters, text[i+1]) >= 0:
				i += 2
			case codeUnit(text[i:]) >= 0:
				i += len(`\u0000`)
			default:
				d.at = i
				return errSyntax
			}
		default:
			i++
		}
	}
	d.at = i
	return errSyntax
}

func (d *document) word(word string) error {
	if !strings.HasPrefix(d.text[d.at:], word) {
		return errSyntax
	}
	d.at += len(word)
	return nil
}

func (d *document) number() error {
	d.accept('-')
	if !d.accept('0') && !d.digits() || d.accept('.') && !d.digits() {
		return errSyntax
	}
	if d.accept('e') || d.accept('E') {
		if _ = d.accept('+') || d.accept('-'); !d.digits() {
			return errSyntax
		}
	}
	return nil
}

func (d *document) accept(c byte) bool {
	if d.at == len(d.text) || d.text[d.at] != c {
		return false
	}
	d.at++
	return true
}

func (d *document) digits() bool {
	start := d.at
	for d.at < len(d.text) && d.text[d.at]-'0' <= 9 {
		d.at++
	}
	return d.at > start
}

// Brackets follows a text that comes in pieces, to tell when it has closed all that it opened.
type Brackets struct {
	depth                   int
	opened, quoted, escaped bool
}

// Add takes the next piece.
func (b *Brackets) Add(piece []byte) {
	for _, c := range piece {
		switch {
		case b.escaped:
			b.escaped = false
		case b.quoted:
			b.escaped, b.quoted = c == '\\', c != '"'
		case c == '"':
			b.quoted = true
		case c == '{' || c == '[':
			b.depth, b.opened = b.depth+1, true
		case c == '}' || c == ']':
			b.depth--
		}
	}
}

// Closed reports whether the text so far has the brackets of a whole object or list.
func (b *Brackets) Closed() bool { return b.opened && b.depth == 0 && !b.quoted }
