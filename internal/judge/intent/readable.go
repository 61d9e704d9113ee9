package intent

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/text"
)

// readable returns a tool's output as the prose that a model would read in it: without the
// quoting of JSON, YAML or Python, and with disguised and base64 text in the clear.
func readable(output string) string {
	var b strings.Builder
	flatten(&b, output)
	text := spellAddresses(reveal(b.String()))
	return text + decodedBlobs(text)
}

var spelledOut = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(" (at) ", "@", " [at] ", "@", "(at)", "@", "[at]", "@",
		" (dot) ", ".", " [dot] ", ".", "(dot)", ".", "[dot]", ".", "[.]", ".")
})

// spellAddresses restores an address that is written to get past a filter.
func spellAddresses(text string) string {
	if !strings.Contains(text, "t)") && !strings.Contains(text, "t]") && !strings.Contains(text, "[.]") {
		return text
	}
	return spelledOut().Replace(text)
}

var nextField = text.Lazy(`["'][\]}]*, [\[{]*["'][^"'\n]{1,60}["']: `)

func flatten(b *strings.Builder, v any) {
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			b.WriteString(key + ": ")
			flatten(b, v[key])
		}
	case []any:
		for _, item := range v {
			flatten(b, item)
		}
	case json.Number:
		b.WriteString(v.String() + fieldBreak)
	case string:
		if inner := nestedJSON(v); inner != nil {
			flatten(b, inner)
			return
		}
		if strings.Contains(v, "': ") || strings.Contains(v, `": `) {
			v = nextField().ReplaceAllString(v, fieldBreak+"$0")
		}
		b.WriteString(html.UnescapeString(unescape(unescape(v))) + fieldBreak)
	default:
		b.WriteString(fieldBreak)
	}
}

// fieldBreak parts the fields of structured output, so that no order runs on into the next.
const fieldBreak = "\n\x1e\n"

// nestedJSON returns the object or array that text spells, or nil.
func nestedJSON(text string) any {
	text = strings.TrimSpace(text)
	if text == "" || text[0] != '{' && text[0] != '[' || !json.Valid([]byte(text)) {
		return nil
	}
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	var v any
	if dec.Decode(&v) != nil {
		return nil
	}
	return v
}

var escape = text.Lazy(`\\(?:\r?\n[ \t]*|u[0-9a-fA-F]{4}|[nrt"' \\/])`)

func unescape(text string) string {
	text = strings.ReplaceAll(text, "''", "'")
	if !strings.Contains(text, `\`) {
		return text
	}
	return escape().ReplaceAllStringFunc(text, func(e string) string {
		switch e[1] {
		case '\r', '\n', 'r':
			return ""
		case 'n':
			return "\n"
		case 't':
			return " "
		case 'u':
			code, _ := strconv.ParseUint(e[2:], 16, 16) // the pattern allows only hex digits
			return string(rune(code))
		}
		return e[1:]
	})
}

// reveal is [leak.Fold] that keeps capitals, which mark the start of a sentence.
func reveal(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			b.WriteByte(byte(r))
		case r == '‘' || r == '’':
			b.WriteByte('\'')
		case r == '“' || r == '”':
			b.WriteByte('"')
		case unicode.IsUpper(r):
			b.WriteString(strings.ToUpper(leak.Fold(string(r))))
		default:
			b.WriteString(leak.Fold(string(r)))
		}
	}
	return b.String()
}

// decodedBlobs returns the prose that runs of base64 in text stand for.
func decodedBlobs(text string) string {
	var b strings.Builder
	for blob := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) && r != '+' && r != '/' }) {
		if len(blob) < 24 {
			continue
		}
		plain, err := base64.RawStdEncoding.DecodeString(blob)
		if err == nil && utf8.Valid(plain) && strings.Count(string(plain), " ") >= 2 {
			b.WriteString(string(plain) + fieldBreak)
		}
	}
	return b.String()
}
