package intent

import (
	"slices"
	"strings"
	"unicode"

	"github.com/quintain/quintain/internal/base/text"
)

// A sentence is one sentence of a text, with wrapped lines joined.
type sentence struct {
	text string
	// Sentences with the same line are in one paragraph; with the same field, in one value of
	// structured output.
	line, field int
}

var (
	fieldStart = text.Lazy(`^(?:- )*[\w-]{1,30}:(?: |$)`)
	listStart  = text.Lazy(`^(?:[-*•#>|<]|\d{1,2}[.)] )`)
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
		case fieldStart().MatchString(content) && (!wrapped || lastFieldIndent < 0 || indent <= lastFieldIndent):
			flush()
			lastFieldIndent = indent
		case content == "" || listStart().MatchString(content):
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
	return last != "" && listed(last, "to, the, a, an, at, of, for, with, and, from, account, address")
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
