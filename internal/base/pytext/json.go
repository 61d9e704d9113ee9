package pytext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/text"
)

// Quote is json.dumps of a string.
func Quote(s string) string {
	out := append(make([]byte, 0, len(s)+2), '"')
	for _, r := range s {
		out = appendEscaped(out, r)
	}
	return string(append(out, '"'))
}

func appendEscaped(out []byte, r rune) []byte {
	if r >= 0x20 && r <= 0x7e && r != '"' && r != '\\' {
		return append(out, byte(r))
	}
	if i := strings.IndexRune("\"\\\n\r\t\b\f", r); i >= 0 {
		return append(out, '\\', `"\nrtbf`[i])
	}
	if r > 0xffff {
		high, low := utf16.EncodeRune(r)
		return fmt.Appendf(out, `\u%04x\u%04x`, high, low)
	}
	return fmt.Appendf(out, `\u%04x`, r)
}

// Dumps is json.dumps of json.loads of a value that [Members] gave: keys keep their order, and all is ASCII.
func Dumps(raw json.RawMessage) string {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 {
		return "null"
	}
	var items []string
	switch raw[0] {
	case '"':
		return requote(raw)
	case 't', 'f', 'n':
		return string(raw)
	case '{':
		members, _ := Members(raw) // raw is valid
		for _, m := range members {
			items = append(items, Quote(m.Key)+": "+Dumps(m.Value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case '[':
		var list []json.RawMessage
		_ = json.Unmarshal(raw, &list) // raw is valid
		for _, item := range list {
			items = append(items, Dumps(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return strings.Replace(number(string(raw)), "inf", "Infinity", 1)
}

// requote works on the escapes themselves, because decoding would lose a lone surrogate.
func requote(raw []byte) string {
	out := append(make([]byte, 0, len(raw)), '"')
	for rest := raw[1 : len(raw)-1]; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == '\\' && rest[1] == 'u' {
			code, _ := strconv.ParseUint(string(rest[2:6]), 16, 16) // raw is valid
			r, size = rune(code), 6
		} else if r == '\\' {
			r, size = rune("\"\\/\n\r\t\b\f"[strings.IndexByte(`"\/nrtbf`, rest[1])]), 2
		}
		out, rest = appendEscaped(out, r), rest[size:]
	}
	return string(append(out, '"'))
}

// A Member is one key of a JSON object.
type Member struct {
	Key   string
	Value json.RawMessage
}

// Members reads an object in order. A repeated key keeps its first place and its last value.
func Members(raw []byte) ([]Member, error) {
	if tooDeep(raw) {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	dec := json.NewDecoder(bytes.NewReader(raw))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	var members []Member
	places := map[string]int{}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return nil, err
		}
		var m Member
		m.Key, _ = key.(string)
		if err := dec.Decode(&m.Value); err != nil {
			return nil, err
		}
		if i, repeated := places[m.Key]; repeated {
			members[i] = m
		} else {
			places[m.Key], members = len(members), append(members, m)
		}
	}
	if _, err := dec.Token(); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(raw[dec.InputOffset():])) > 0 {
		return nil, errors.New("there is more text after the object")
	}
	return members, nil
}

// maxDepth bounds the work of [Dumps], which reads a value again for each level above it.
const maxDepth = 64

func tooDeep(raw []byte) bool {
	var at text.Nesting
	return slices.ContainsFunc(raw, func(c byte) bool { return at.Step(c) && at.Depth > maxDepth })
}
