package batch

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// flatObject decodes the usual log line, an object of strings and other single values, several
// times faster than encoding/json. It gives up on anything else, and on any fault.
func flatObject(text string) (Fields, bool) {
	rest, more := after(text, '{')
	fields := Fields{}
	for more {
		name, value, ok := "", any(nil), false
		if name, rest, ok = jsonString(rest); ok {
			rest, ok = after(rest, ':')
		}
		if ok {
			value, rest, ok = jsonScalar(rest)
		}
		if !ok {
			break
		}
		fields[name] = value
		if end, closed := after(rest, '}'); closed && end == "" {
			return byKey(fields), true
		}
		rest, more = after(rest, ',')
	}
	return nil, false
}

func skipSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

func after(text string, mark byte) (rest string, found bool) {
	if text = skipSpace(text); text == "" || text[0] != mark {
		return "", false
	}
	return skipSpace(text[1:]), true
}

func jsonScalar(text string) (value any, rest string, ok bool) {
	if strings.HasPrefix(text, `"`) {
		return jsonString(text)
	}
	end := strings.IndexAny(text, ",} ")
	if end < 1 {
		return nil, "", false
	}
	switch word := text[:end]; word {
	case "true", "false":
		return word == "true", text[end:], true
	case "null":
		return nil, text[end:], true
	default:
		return json.Number(word), text[end:], strings.Trim(word, "0123456789+-.eE") == "" && json.Valid([]byte(word))
	}
}

func jsonString(text string) (value, rest string, ok bool) {
	if text, ok = strings.CutPrefix(text, `"`); !ok {
		return "", "", false
	}
	var b strings.Builder
	for {
		i := 0
		for i < len(text) && text[i] != '"' && text[i] != '\\' && text[i] >= ' ' {
			i++
		}
		switch {
		case i == len(text) || text[i] < ' ':
			return "", "", false
		case text[i] == '"' && b.Cap() == 0:
			return text[:i], text[i+1:], true
		case text[i] == '"':
			b.WriteString(text[:i])
			return b.String(), text[i+1:], true
		case b.Cap() == 0:
			b.Grow(min(len(text), 16<<10))
		}
		b.WriteString(text[:i])
		r, size := escaped(text[i:])
		if size == 0 {
			return "", "", false
		}
		b.WriteRune(r)
		text = text[i+size:]
	}
}

// escaped reads the escape that text begins with. Its size is 0 if it is not a sound one.
func escaped(text string) (r rune, size int) {
	if len(text) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	unit := func(text string) rune {
		if len(text) >= 6 && strings.HasPrefix(text, `\u`) {
			if n, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
				return rune(n)
			}
		}
		return utf8.RuneError
	}
	if r, size = unit(text), 6; utf16.IsSurrogate(r) {
		r, size = utf16.DecodeRune(r, unit(text[6:])), 12
	}
	if r == utf8.RuneError {
		return 0, 0
	}
	return r, size
}
