package wire

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Raw is valid JSON.
type Raw string

// MarshalJSON implements [json.Marshaler].
func (r Raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

// Text returns v as JSON on one line, with <, > and & left as a model would write them. It
// returns "{}" for a value that JSON cannot hold.
func Text(v any) string {
	text, err := appendValue(nil, v)
	if err != nil {
		return "{}"
	}
	return string(text)
}

// An appender is a long part of a request that writes itself. As a [json.Marshaler], all of it
// would be parsed again at every step of a conversation.
type appender interface {
	appendJSON(dst []byte) ([]byte, error)
}

// AppendRequest writes the body that [Format.Request] made.
func AppendRequest(dst []byte, body Object) (_ []byte, err error) {
	dst = append(dst, '{')
	for i, name := range slices.Sorted(maps.Keys(body)) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(AppendString(dst, name), ':')
		if dst, err = appendValue(dst, body[name]); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

func appendValue(dst []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case appender:
		return v.appendJSON(dst)
	case string:
		return AppendString(dst, v), nil
	}
	b := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

// AppendString writes text as a JSON string.
func AppendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // what is not UTF-8 becomes U+FFFD
	return dst
}
