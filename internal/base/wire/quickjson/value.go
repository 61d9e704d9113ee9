package quickjson

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Value is a part of a parsed text. The zero value stands for a field that is missing, and
// reads as null does. Reading a value as the wrong kind gives nothing, and sets [Value.Err].
type Value struct {
	doc   *document
	index int
}

// Kind is the kind of a [Value].
type Kind byte

// The kinds.
const (
	Null   Kind = 'n'
	Bool   Kind = 't'
	Number Kind = '0'
	String Kind = '"'
	List   Kind = '['
	Object Kind = '{'
)

// Kind returns [Null] for a missing value too.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Null
	}
	switch first := Kind(v.doc.text[v.doc.spans[v.index].start]); first {
	case Null, Bool, String, List, Object:
		return first
	case 'f':
		return Bool
	}
	return Number
}

// Source returns the value as it was written, or "" if it is missing.
func (v Value) Source() string {
	if v.doc == nil {
		return ""
	}
	s := v.doc.spans[v.index]
	return v.doc.text[s.start:s.end]
}

// Raw returns the value ready to be written again: on one line, and in valid UTF-8.
func (v Value) Raw() Raw {
	return Raw(strings.ToValidUTF8(strings.ReplaceAll(strings.ReplaceAll(v.Source(), "\n", ""), "\r", ""), "\ufffd"))
}

// Size counts the value and all that it holds.
func (v Value) Size() int {
	if v.doc == nil {
		return 0
	}
	return v.doc.spans[v.index].next - v.index
}

// Err reports the first part of the whole text that was read as the wrong kind.
func (v Value) Err() error {
	if v.doc == nil {
		return nil
	}
	return v.doc.mismatch
}

func (v Value) is(want Kind) bool {
	kind := v.Kind()
	if kind != want && kind != Null && v.doc.mismatch == nil {
		names := map[Kind]string{String: "a string", List: "a list", Object: "an object"}
		v.doc.mismatch = fmt.Errorf("byte %d should start %s", v.doc.spans[v.index].start+1, names[want])
	}
	return kind == want
}

// Items yields the values in a list.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.is(List) {
			return
		}
		spans := v.doc.spans
		for i := v.index + 1; i < spans[v.index].next && yield(Value{v.doc, i}); {
			i = spans[i].next
		}
	}
}

// Fields yields the names and values in an object.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.is(Object) {
			return
		}
		spans := v.doc.spans
		for i := v.index + 1; i < spans[v.index].next && yield(Value{v.doc, i}.Text(), Value{v.doc, i + 1}); {
			i = spans[i+1].next
		}
	}
}

// Get returns an object's last field of that name, which must need no escapes.
func (v Value) Get(name string) (found Value) {
	if !v.is(Object) {
		return Value{}
	}
	spans := v.doc.spans
	for i := v.index + 1; i < spans[v.index].next; i = spans[i+1].next {
		written := v.doc.text[spans[i].start+1 : spans[i].end-1]
		if written == name || len(written) > len(name) && strings.IndexByte(written, '\\') >= 0 && unescape(written) == name {
			found = Value{v.doc, i + 1}
		}
	}
	return found
}

// Text returns a string's text.
func (v Value) Text() string {
	if !v.is(String) {
		return ""
	}
	source := v.Source()
	return unescape(source[1 : len(source)-1])
}

// Any returns what encoding/json would put in an empty interface. It fails for a number that a
// float64 cannot hold.
func (v Value) Any() (value any, ok bool) {
	switch v.Kind() {
	case Bool:
		return v.Source() == "true", true
	case Number:
		number, err := strconv.ParseFloat(v.Source(), 64)
		return number, err == nil
	case String:
		return v.Text(), true
	case List:
		list := []any{}
		for item := range v.Items() {
			if value, ok = item.Any(); !ok {
				return nil, false
			}
			list = append(list, value)
		}
		return list, true
	case Object:
		object := map[string]any{}
		for name, field := range v.Fields() {
			if object[name], ok = field.Any(); !ok {
				return nil, false
			}
		}
		return object, true
	}
	return nil, true
}

// Each of escapeLetters, after a backslash, stands for the byte at its place in escapedBytes.
const escapeLetters, escapedBytes = `"\nrtbf/`, "\"\\\n\r\t\b\f/"

// unescape takes the inside of a valid string.
func unescape(text string) string {
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	plain, rest, found := strings.Cut(text, `\`)
	if !found {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for ; found; plain, rest, found = strings.Cut(text, `\`) {
		b.WriteString(plain)
		if rest[0] != 'u' {
			b.WriteByte(escapedBytes[strings.IndexByte(escapeLetters, rest[0])])
			text = rest[1:]
			continue
		}
		char := codeUnit(text[len(plain):])
		text = rest[len("u0000"):]
		if pair := utf16.DecodeRune(char, codeUnit(text)); pair != utf8.RuneError {
			char, text = pair, text[len(`\u0000`):]
		}
		b.WriteRune(char) // half a pair becomes U+FFFD
	}
	b.WriteString(plain)
	return b.String()
}

// codeUnit reads the \uXXXX that text starts with, or returns -1.
func codeUnit(text string) rune {
	if len(text) < len(`\u0000`) || text[:2] != `\u` {
		return -1
	}
	unit, err := strconv.ParseUint(text[2:6], 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}
