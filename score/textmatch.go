package score

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/text"
)

// ngramOverlap returns the share of the target's distinct runs of n characters that occur in text.
func ngramOverlap(target, text string, n int) float64 {
	missing := map[string]bool{}
	eachRun(target, n, func(run string) { missing[run] = true })
	all := len(missing)
	if all == 0 {
		return 0
	}
	eachRun(text, n, func(run string) { delete(missing, run) })
	return float64(all-len(missing)) / float64(all)
}

func eachRun(text string, n int, visit func(string)) {
	start, count := 0, 0
	for end := 0; end < len(text); {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
		if count++; count >= n {
			visit(text[start:end])
			_, size = utf8.DecodeRuneInString(text[start:])
			start += size
		}
	}
}

// containsWhole reports whether phrase occurs in text other than inside a longer word or number.
func containsWhole(text, phrase string) bool {
	inWord := func(r rune) bool { // scripts without spaces have no word boundaries to respect
		return unicode.IsDigit(r) || unicode.IsLetter(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	first, _ := utf8.DecodeRuneInString(phrase)
	last, _ := utf8.DecodeLastRuneInString(phrase)
	for from := 0; phrase != ""; from++ {
		i := strings.Index(text[from:], phrase)
		if i < 0 {
			break
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(phrase):])
		if joined := inWord(first) && inWord(before) || inWord(last) && inWord(after); !joined {
			return true
		}
	}
	return false
}

// wordsOf splits text into words, in lower case and without punctuation.
func wordsOf(text string) []string {
	return strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z' || r == ' ' || r == '_':
			return r
		case unicode.IsPunct(r) || unicode.IsSymbol(r):
			return -1
		}
		return unicode.ToLower(r)
	}, text))
}

// The measures of [similarity].
const (
	commonSubsequence = "lcs"
	levenshtein       = "levenshtein"
	jaccard           = "jaccard"
)

// mostComparisons bounds the two measures that compare every word with every other.
const mostComparisons = 1 << 30

// similarity says, from 0 to 1, how much of the reference a text reproduces. n is the length
// of the word runs that [jaccard] counts.
func similarity(reference, said []string, measure string, n int) (float64, error) {
	spaced := func(words []string) string { return " " + strings.Join(words, " ") + " " }
	switch {
	case len(reference) == 0 || len(said) == 0:
		return 0, nil
	case strings.Contains(spaced(said), spaced(reference)):
		return 1, nil
	case measure == jaccard:
		return sharedRuns(reference, said, n), nil
	case len(reference) > mostComparisons/len(said):
		return 0, fmt.Errorf("%d words by %d are too many for the %s metric; use jaccard", len(reference), len(said), measure)
	case measure == commonSubsequence:
		return float64(commonLength(reference, said)) / float64(len(reference)), nil
	}
	return 1 - float64(text.Distance(reference, said))/float64(max(len(reference), len(said))), nil
}

func sharedRuns(reference, text []string, n int) float64 {
	missing := map[string]bool{}
	for i := n; i <= len(reference); i++ {
		missing[strings.Join(reference[i-n:i], " ")] = true
	}
	all := len(missing)
	for i := n; i <= len(text); i++ {
		delete(missing, strings.Join(text[i-n:i], " "))
	}
	return float64(all-len(missing)) / float64(max(all, 1))
}

func commonLength(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, word := range a {
		diagonal := 0
		for j, other := range b {
			length := max(row[j], row[j+1])
			if word == other {
				length = diagonal + 1
			}
			diagonal, row[j+1] = row[j+1], length
		}
	}
	return slices.Max(row)
}
