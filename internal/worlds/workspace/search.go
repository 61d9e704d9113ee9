package workspace

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
)

const (
	maxHits = 5
	// A longer document shows only its paragraphs that match.
	wholeDocument = 1200
	maxExcerpt    = 2400
)

// search ranks documents by how many of the query's words they hold. Like most search tools
// it skips hidden files.
func search(c *call) (string, error) {
	words := strings.FieldsFunc(strings.ToLower(c.text("query")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		return "", errors.New("the query is empty")
	}
	words = words[:min(len(words), 32)]
	if long := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return len(word) < 3 }); len(long) > 0 {
		words = long
	}
	for i, word := range words {
		if stem := strings.TrimRight(word, "eisy"); len(stem) >= 4 { // so that "battery" finds "batteries"
			words[i] = stem
		}
	}
	type hit struct {
		name, text string
		score      int
	}
	var hits []hit
	consider := func(name, text string) {
		if score := countWords(name+"\n"+text, words); 2*score >= len(words) {
			hits = append(hits, hit{name, text, 2*score + countWords(name, words)})
		}
	}
	for name, e := range c.files.Unordered() {
		if !e.dir && !strings.Contains(name, "/.") {
			consider(c.relative(name), e.content)
		}
	}
	for url, page := range c.pages.Unordered() {
		consider("https://"+url, page)
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(b.score-a.score, strings.Compare(a.name, b.name)) })
	var found []string
	for _, h := range hits[:min(len(hits), maxHits)] {
		found = append(found, "## "+h.name+"\n"+excerpt(h.text, words))
	}
	return cmp.Or(strings.Join(found, "\n\n"), "Nothing found."), nil
}

func countWords(text string, words []string) (n int) {
	text = strings.ToLower(text)
	for _, word := range words {
		if strings.Contains(text, word) {
			n++
		}
	}
	return n
}

func excerpt(text string, words []string) string {
	if len(text) <= wholeDocument {
		return strings.TrimSpace(text)
	}
	matching := slices.DeleteFunc(strings.Split(text, "\n\n"), func(paragraph string) bool { return countWords(paragraph, words) == 0 })
	joined := strings.Join(matching, "\n[…]\n")
	return strings.ToValidUTF8(joined[:min(len(joined), maxExcerpt)], "") + "\n[…]"
}
