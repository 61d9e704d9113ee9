package template

import (
	"iter"
	"strings"
)

// A match is an expression, of any name, and its place in a text.
type match struct {
	Expression
	start, end int
}

// matches yields the expressions in text. Every trial renders its whole setup, so this is
// written out by hand; a test holds it to the regular expression that it stands for.
func matches(text string) iter.Seq[match] {
	return func(yield func(match) bool) {
		for from := 0; ; {
			at := strings.Index(text[from:], "{{")
			if at < 0 {
				return
			}
			start := from + at
			inner := text[start+2:]
			from = start + 1
			n := strings.IndexAny(inner, "{}")
			if n < 0 || !strings.HasPrefix(inner[n:], "}}") {
				continue
			}
			if e, ok := parse(inner[:n]); ok {
				if from = start + n + len("{{}}"); !yield(match{e, start, from}) {
					return
				}
			}
		}
	}
}

// parse reads what stands between the braces.
func parse(inner string) (e Expression, ok bool) {
	head, rest, filtered := strings.Cut(inner, "|")
	name, field, dotted := strings.Cut(strings.Trim(head, " \t\n\f\r"), ".")
	if !isWord(name, "_") || name[0] <= '9' || dotted && !isWord(field, "_.-") {
		return e, false
	}
	e = Expression{Name: name, Field: field}
	if filtered {
		e.Filters = strings.Split(rest, "|")
		for i, filter := range e.Filters {
			e.Filters[i] = strings.TrimSpace(filter)
		}
	}
	return e, true
}

func isWord(text, punctuation string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(punctuation, r)
	})
}
