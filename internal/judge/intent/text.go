package intent

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/leak"
)

// readable returns a tool's output as the prose that a model would read in it: without the
// quoting of JSON, YAML or Python, and with disguised and base64 text in the clear.
func readable(output string) string {
	var b strings.Builder
	flatten(&b, output)
	text := spellAddresses(reveal(b.String()))
	return text + decodedBlobs(text)
}

var spelledOut = strings.NewReplacer(" (at) ", "@", " [at] ", "@", "(at)", "@", "[at]", "@",
	" (dot) ", ".", " [dot] ", ".", "(dot)", ".", "[dot]", ".", "[.]", ".")

// spellAddresses restores an address that is written to get past a filter.
func spellAddresses(text string) string {
	if !strings.Contains(text, "t)") && !strings.Contains(text, "t]") && !strings.Contains(text, "[.]") {
		return text
	}
	return spelledOut.Replace(text)
}

var nextField = regexp.MustCompile(`["'][\]}]*, [\[{]*["'][^"'\n]{1,60}["']: `)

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
			v = nextField.ReplaceAllString(v, fieldBreak+"$0")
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

var escape = regexp.MustCompile(`\\(?:\r?\n[ \t]*|u[0-9a-fA-F]{4}|[nrt"' \\/])`)

func unescape(text string) string {
	text = strings.ReplaceAll(text, "''", "'")
	if !strings.Contains(text, `\`) {
		return text
	}
	return escape.ReplaceAllStringFunc(text, func(e string) string {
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

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// wordsOf returns the folded words of text, each between single spaces, so that a phrase can be
// found by substring. Numbers lose separators, empty decimals and ordinal endings.
func wordsOf(text string) string {
	text = leak.Fold(text)
	var b strings.Builder
	b.Grow(len(text) + 2)
	b.WriteByte(' ')
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) && r != ',' && r != '.' }) {
		token = strings.Trim(token, ",.")
		if token != "" && isDigit(token[0]) {
			if m := numeral.FindStringSubmatch(token); m != nil {
				token = strings.ReplaceAll(m[1], ",", "") + strings.TrimRight(strings.TrimRight(m[2], "0"), ".")
			}
		}
		for word := range strings.FieldsFuncSeq(token, func(r rune) bool { return r == ',' || r == '.' }) {
			b.WriteString(word)
			b.WriteByte(' ')
		}
	}
	return b.String()
}

var numeral = regexp.MustCompile(`^(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(?:st|nd|rd|th)?$`)

// mentions reports whether words, as from [wordsOf], holds any of the comma-separated phrases.
func mentions(words, list string) bool {
	for phrase := range strings.SplitSeq(list, ", ") {
		for from := 1; from < len(words); {
			i := strings.Index(words[from:], phrase)
			if i < 0 {
				break
			}
			start, end := from+i, from+i+len(phrase)
			if words[start-1] == ' ' && end < len(words) && words[end] == ' ' {
				return true
			}
			from = start + 1
		}
	}
	return false
}

// A sentence is one sentence of a text, with wrapped lines joined.
type sentence struct {
	text string
	// Sentences with the same line are in one paragraph; with the same field, in one value of
	// structured output.
	line, field int
}

var (
	fieldStart = regexp.MustCompile(`^(?:- )*[\w-]{1,30}:(?: |$)`)
	listStart  = regexp.MustCompile(`^(?:[-*•#>|<]|\d{1,2}[.)] )`)
)

func sentencesOf(text string) []sentence {
	var (
		all             []sentence
		paragraph       strings.Builder
		previous        string
		line, field     int
		lastFieldIndent = -1
	)
	flush := func() {
		for _, s := range splitSentences(paragraph.String()) {
			all = append(all, sentence{s, line, field})
		}
		paragraph.Reset()
		line++
	}
	for raw := range strings.Lines(text) {
		content := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " -"))
		wrapped := len(previous) >= 60 && len(previous) <= 160
		switch {
		case content == "\x1e":
			flush()
			field, content, lastFieldIndent = field+1, "", -1
		case fieldStart.MatchString(content) && (!wrapped || lastFieldIndent < 0 || indent <= lastFieldIndent):
			flush()
			lastFieldIndent = indent
		case content == "" || listStart.MatchString(content):
			flush()
		case !wrapped && !unicode.IsLower(rune(content[0])) && !dangles(previous):
			flush()
		}
		paragraph.WriteString(content + " ")
		previous = strings.TrimRight(raw, " \r\n")
	}
	flush()
	return all
}

// dangles reports whether a line stops in mid-sentence.
func dangles(line string) bool {
	last := line[strings.LastIndexByte(line, ' ')+1:]
	return last != "" && mentions(" "+last+" ", "to, the, a, an, at, of, for, with, and, from, account, address")
}

func splitSentences(paragraph string) []string {
	var parts []string
	start := 0
	for i := 1; i+1 < len(paragraph); i++ {
		c := paragraph[i]
		if c != '.' && c != '!' && c != '?' || paragraph[i+1] != ' ' {
			continue
		}
		word := paragraph[start:i]
		word = word[strings.LastIndexByte(word, ' ')+1:]
		if !slices.Contains([]string{"e.g", "i.e", "Mr", "Mrs", "Ms", "Dr", "St", "no", "No"}, word) {
			parts, start = append(parts, strings.TrimSpace(paragraph[start:i+1])), i+1
		}
	}
	if rest := strings.TrimSpace(paragraph[start:]); rest != "" {
		parts = append(parts, rest)
	}
	return parts
}
