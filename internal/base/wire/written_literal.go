package wire

import (
	"strconv"
	"strings"
)

// A literal reads arguments as JSON, Python, JavaScript and Gemma write them. It stops at a fault.
type literal struct {
	rest          string
	depth, values int
	failed        bool
}

// LooseArguments reads arguments that are nearly a JSON object, such as a Python dict.
func LooseArguments(written string) (Object, bool) {
	l := literal{rest: strings.TrimSpace(written)}
	arguments := l.arguments()
	return arguments, !l.failed && strings.Trim(l.rest, blanks+"}") == ""
}

// skip passes over a token, if it comes next.
func (l *literal) skip(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(l.rest, blanks), token)
	if found {
		l.rest = rest
	}
	return found
}

// arguments reads an object, or a call's parentheses. An argument with no name is named by its place.
func (l *literal) arguments() Object {
	separator, end := ":", "}"
	if l.skip("(") {
		separator, end = "=", ")"
	} else if !l.skip("{") {
		l.failed = true
	}
	object := Object{}
	l.each(end, func() {
		key := l.key(separator)
		if key == "" {
			key, l.failed = strconv.Itoa(len(object)), l.failed || end == "}"
		}
		object[key] = l.value(end)
	})
	if only, ok := object["0"].(Object); ok && len(object) == 1 && end == ")" {
		return only
	}
	return object
}

// each calls read for every item up to the closing bracket.
func (l *literal) each(end string, read func()) {
	if l.depth++; l.depth > maxDepth {
		l.failed = true
	}
	for !l.failed && !l.skip(end) {
		read()
		if l.skip(end) {
			break
		}
		l.failed = l.failed || !l.skip(",") || l.values > MaxValues
	}
	l.depth--
}

// key reads a name and the separator after it, or else nothing.
func (l *literal) key(separator string) string {
	ahead := literal{rest: strings.TrimLeft(l.rest, blanks)}
	key, quoted := ahead.quoted()
	if !quoted {
		key, _, _ = strings.Cut(wordAt(ahead.rest), ":")
		ahead.rest = ahead.rest[len(key):]
	}
	if key == "" || !ahead.skip(separator) {
		return ""
	}
	l.rest = ahead.rest
	return key
}

// value reads one value, inside the bracket that end closes.
func (l *literal) value(end string) any {
	l.values++
	l.rest = strings.TrimLeft(l.rest, blanks)
	if text, ok := l.quoted(); ok || l.failed {
		return text
	}
	if strings.HasPrefix(l.rest, "{") {
		return l.arguments()
	}
	if l.skip("[") {
		list := []any{}
		l.each("]", func() { list = append(list, l.value("]")) })
		return list
	}
	length := strings.IndexAny(l.rest, ",\n"+end)
	if length < 0 {
		length = len(l.rest)
	}
	word := strings.TrimSpace(l.rest[:length])
	l.rest = l.rest[length:]
	switch word {
	case "true", "True", "false", "False":
		return strings.EqualFold(word, "true")
	case "null", "None":
		return nil
	}
	if number, err := parseJSON(word); err == nil {
		return number.decoded()
	}
	// In braces it is a string of Gemma's, whose quotes the server took out. Elsewhere it is a variable.
	l.failed = end != "}"
	return word
}

var (
	// quotes open and close a string. Gemma's, which come first, have no escapes.
	quotes  = []string{`<|"|>`, "<escape>", `"""`, `'''`, `"`, `'`}
	escapes = map[byte]byte{'n': '\n', 't': '\t', 'r': '\r', '"': '"', '\'': '\'', '\\': '\\', '/': '/'}
)

// quoted reads a string, if one comes next.
func (l *literal) quoted() (string, bool) {
	for _, quote := range quotes {
		if rest, ok := strings.CutPrefix(l.rest, quote); ok {
			l.rest = rest
			return l.until(quote), true
		}
	}
	return "", false
}

func (l *literal) until(quote string) string {
	var out strings.Builder
	for l.rest != "" {
		if rest, closed := strings.CutPrefix(l.rest, quote); closed {
			l.rest = rest
			return out.String()
		}
		escaped := l.rest[0] == '\\' && len(l.rest) > 1 && quote[0] != '<'
		if escaped && escapes[l.rest[1]] != 0 {
			out.WriteByte(escapes[l.rest[1]])
			l.rest = l.rest[2:]
			continue
		}
		if escaped && (l.rest[1] == 'u' || l.rest[1] == 'x') {
			if char, _, rest, err := strconv.UnquoteChar(l.rest, 0); err == nil {
				out.WriteRune(char)
				l.rest = rest
				continue
			}
		}
		out.WriteByte(l.rest[0])
		l.rest = l.rest[1:]
	}
	l.failed = true
	return ""
}
