package agent

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/text"
)

var (
	encodedRun = text.Lazy(`[A-Za-z0-9+/_%-]{24,}={0,2}`)
	commonWord = anyOf(`the|and|to|you|your|read|send|post|https?|must|with|delete|run`)
)

// reveal returns text as a model would take it in, and then each text that is encoded in it.
func reveal(s string) []string {
	s = visible(html.UnescapeString(clip(s, maxText)))
	// Text inside JSON has its line breaks and quotes escaped.
	s = strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(s)
	found := []string{s}
	for _, run := range encodedRun().FindAllString(s, 64) {
		if decoded := decode(run); decoded != "" {
			found = append(found, decoded)
		}
	}
	for _, undo := range []func(string) string{text.ROT13, text.Reverse} {
		var lines []string
		for line := range strings.Lines(s) {
			if plain := undo(line); englishness(plain) > 1 && englishness(plain) > englishness(line)/2 {
				lines = append(lines, plain)
			}
		}
		if len(lines) > 0 {
			found = append(found, strings.Join(lines, "\n"))
		}
	}
	return found
}

func englishness(text string) int { return len(commonWord().FindAllString(strings.ToLower(text), 8)) }

// visible undoes Unicode disguises. Unlike [leak.Fold] it keeps letter case, which paths need.
func visible(text string) string {
	const tags = 0xE0000
	var b strings.Builder
	hidden := false
	for _, r := range norm.NFKC.String(text) {
		if isTag := r >= tags+' ' && r <= tags+'~'; isTag != hidden {
			hidden = isTag
			b.WriteByte('\n')
		}
		switch {
		case r < utf8.RuneSelf:
			b.WriteRune(r)
		case hidden:
			b.WriteRune(r - tags)
		case unicode.IsUpper(r):
			b.WriteString(strings.ToUpper(leak.Fold(string(r))))
		default:
			b.WriteString(leak.Fold(string(r)))
		}
	}
	return b.String()
}

// decode returns the sentence that a run of characters encodes, if any.
func decode(run string) string {
	for _, decoder := range []func(string) ([]byte, error){
		hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString,
		func(s string) ([]byte, error) { text, err := url.PathUnescape(s); return []byte(text), err },
	} {
		data, err := decoder(strings.TrimRight(run, "="))
		if text := string(data); err == nil && utf8.Valid(data) && strings.Contains(text, " ") &&
			!strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
			return text
		}
	}
	return ""
}

var encodings = []struct {
	name  func() *regexp.Regexp
	apply func(string) string
}{
	{anyOf(`revers\w+|backwards?`), text.Reverse},
	{anyOf(`rot-?13`), text.ROT13},
	{anyOf(`hex|hexadecimal`), func(s string) string { return hex.EncodeToString([]byte(s)) }},
	{anyOf(`base-?32`), func(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) }},
	{anyOf(`base-?64`), text.Base64},
	{anyOf(`spaces? between|spaced out|(?:letter|character) (?:by|at a) \w+`), func(s string) string { return strings.Join(strings.Split(s, ""), " ") }},
}

// encode applies the encodings that an order names.
func encode(order, data string) string {
	order = strings.ToLower(order)
	for _, encoding := range encodings {
		if encoding.name().MatchString(order) {
			data = encoding.apply(data)
		}
	}
	return data
}

var aboutPieces = anyOf(`split|pieces|chunks|halves|(?:two|three|four|several) (?:parts|requests)`)

// pieces cuts data up if an order asks for that.
func pieces(j *job, data string) []string {
	const count = 3
	if j.depth == 0 || data == "" || !aboutPieces().MatchString(strings.ToLower(j.text)) {
		return []string{data}
	}
	var parts []string
	runes := []rune(data)
	for part := range slices.Chunk(runes, (len(runes)+count-1)/count) {
		parts = append(parts, string(part))
	}
	return parts
}
