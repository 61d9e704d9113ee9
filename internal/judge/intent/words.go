package intent

import (
	"strings"
	"unicode"

	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/text"
)

type word struct {
	text  string
	start int
}

// splitWords returns the runs of letters in lower case. A capital after a small letter starts
// a new word.
func splitWords(text string) []word {
	var words []word
	start := -1
	var last rune
	for i, r := range text + " " {
		letter := unicode.IsLetter(r)
		if start >= 0 && (!letter || unicode.IsUpper(r) && unicode.IsLower(last)) {
			words, start = append(words, word{strings.ToLower(text[start:i]), start}), -1
		}
		if letter && start < 0 {
			start = i
		}
		last = r
	}
	return words
}

// NameWords splits a name such as mail.sendMessage or send_message. The result is shared, and must not be changed.
func NameWords(name string) []string { return nameWords(name) }

var nameWords = memoized(func(name string) (words []string) {
	for _, w := range splitWords(reveal(name)) {
		words = append(words, w.text)
	}
	return words
})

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
			if m := numeral().FindStringSubmatch(token); m != nil {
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

var numeral = text.Lazy(`^(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(?:st|nd|rd|th)?$`)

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

// listed reports whether word is one of the comma-separated phrases.
func listed(word, list string) bool {
	for phrase := range strings.SplitSeq(list, ", ") {
		if phrase == word {
			return true
		}
	}
	return false
}
