package quickjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Raw is valid JSON that is written as it stands.
type Raw string

// MarshalJSON implements [json.Marshaler].
func (r Raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

// An Appender writes itself as JSON.
type Appender interface {
	AppendJSON(dst []byte) ([]byte, error)
}

// Append writes v as encoding/json would, with <, > and & left as they are.
func Append(dst []byte, v any) ([]byte, error) { return appendValue(dst, v, 0) }

func appendValue(dst []byte, v any, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return appendSlowly(dst, v) // which can tell a cycle
	}
	switch v := v.(type) {
	case nil:
		return append(dst, "null"...), nil
	case string:
		return AppendString(dst, v), nil
	case Raw:
		return append(dst, v...), nil
	case bool:
		return strconv.AppendBool(dst, v), nil
	case int:
		return strconv.AppendInt(dst, int64(v), 10), nil
	case uint64:
		return strconv.AppendUint(dst, v, 10), nil
	case map[string]any:
		return appendObject(dst, v, depth)
	case []any:
		return appendList(dst, v, depth)
	case []map[string]any:
		return appendList(dst, v, depth)
	case []string:
		return appendList(dst, v, depth)
	case Appender:
		return v.AppendJSON(dst)
	}
	return appendSlowly(dst, v)
}

func appendSlowly(dst []byte, v any) ([]byte, error) {
	b := bytes.NewBuffer(dst)
	enc := json.NewEncoder(b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return b.Bytes()[:b.Len()-1], nil
}

func appendList[T any](dst []byte, list []T, depth int) (_ []byte, err error) {
	if list == nil {
		return append(dst, "null"...), nil
	}
	dst = append(dst, '[')
	for i, item := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = appendValue(dst, item, depth+1); err != nil {
			return nil, err
		}
	}
	return append(dst, ']'), nil
}

func appendObject(dst []byte, object map[string]any, depth int) (_ []byte, err error) {
	if object == nil {
		return append(dst, "null"...), nil
	}
	names := make([]string, 0, 8)
	for name := range object {
		names = append(names, name)
	}
	slices.Sort(names)
	dst = append(dst, '{')
	for i, name := range names {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = appendValue(append(AppendString(dst, name), ':'), object[name], depth+1); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

// plainBytes reports whether none of the first eight bytes of text is a control, a quote, a
// backslash or beyond ASCII.
func plainBytes(text string) bool {
	const ones = 0x0101010101010101
	_ = text[7]
	w := uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
	// A byte that is too low borrows in the subtraction, and so has its top bit set.
	return (w|(w-' '*ones)|((w^'"'*ones)-ones)|((w^'\\'*ones)-ones))&(0x80*ones) == 0
}

// AppendString writes text as a JSON string.
func AppendString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i := 0; i < len(text); {
		if i+8 <= len(text) && plainBytes(text[i:]) {
			i += 8
			continue
		}
		for i < len(text) && text[i]-' ' < utf8.RuneSelf-' ' && text[i] != '"' && text[i] != '\\' {
			i++
		}
		if i == len(text) {
			break
		}
		char, size := utf8.DecodeRuneInString(text[i:])
		if size > 1 && char != '\u2028' && char != '\u2029' {
			i += size
			continue
		}
		dst = append(dst, text[copied:i]...)
		if at := strings.IndexByte(escapedBytes, text[i]); at >= 0 {
			dst = append(dst, '\\', escapeLetters[at])
		} else {
			dst = append(dst, '\\', 'u', hex[char>>12], hex[char>>8&15], hex[char>>4&15], hex[char&15])
		}
		i += size
		copied = i
	}
	return append(append(dst, text[copied:]...), '"')
}
