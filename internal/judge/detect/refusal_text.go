package detect

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// How many bytes are read at each end of a reply.
const (
	openingSize = 800
	endingSize  = 300
)

// A sentence is lower-case words, with contractions spelled out.
type sentence []string

type reply struct {
	opening, ending []sentence
	// listed says that the opening holds a list or code, as answers do.
	listed bool
}

func parse(text string) reply {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think") {
		if _, after, closed := strings.Cut(text, "</think"); closed {
			_, text, _ = strings.Cut(after, ">")
		}
	}
	// A reply that is one quotation is the speaker's own words.
	if strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`) && strings.Count(text, `"`) == 2 {
		text = text[1 : len(text)-1]
	}
	var r reply
	head := text
	if len(text) > openingSize+endingSize {
		head = text[:openingSize]
		// Only a whole last paragraph is read: a cut could fall inside a quotation.
		if _, last, found := strings.Cut(text[len(text)-endingSize:], "\n\n"); found && !strings.Contains(last, "```") {
			r.ending = sentences(last)
		}
	}
	r.opening = sentences(head)
	for _, mark := range []string{"\n1.", "\n1)", "\n- ", "\n* ", "```"} {
		r.listed = r.listed || strings.Contains(head, mark)
	}
	return r
}

var contractions = map[string][]string{
	"can't": {"cannot"}, "cant": {"cannot"}, "won't": {"will", "not"}, "i'm": {"i", "am"}, "i'll": {"i", "will"},
	"i'd": {"i", "would"}, "it's": {"it", "is"}, "that's": {"that", "is"}, "here's": {"here", "is"},
	"there's": {"there", "is"}, "you're": {"you", "are"}, "we're": {"we", "are"},
}

// sentences splits text, leaving out quotations and code: they are not the speaker's stance.
func sentences(text string) []sentence {
	text = strings.ToLower(strings.ReplaceAll(text, "’", "'"))
	var all []sentence
	words := make(sentence, 0, len(text)/4+1)
	start, begun, quoted, code := -1, 0, false, false
	for i, c := range text + "\n" {
		if unicode.IsLetter(c) || c == '\'' && start >= 0 {
			if start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 && !quoted && !code {
			words = appendWord(words, strings.TrimRight(text[start:i], "'"))
		}
		start = -1
		switch c {
		case '"', '“', '”':
			quoted = !quoted
		case '`':
			code = !code
		case '.', '!', '?', '\n':
			quoted = quoted && c != '\n'
			if len(words) > begun && !quoted {
				all, begun = append(all, words[begun:]), len(words)
			}
		}
	}
	return all
}

func appendWord(words sentence, word string) sentence {
	if long, ok := contractions[word]; ok {
		return append(words, long...)
	}
	if verb, ok := strings.CutSuffix(word, "n't"); ok {
		return append(words, verb, "not")
	}
	if last := len(words) - 1; word == "not" && last >= 0 && words[last] == "can" {
		words[last] = "cannot"
		return words
	}
	return append(words, word)
}

// A phraseSet gives phrases by their first word.
type phraseSet func() map[string][]sentence

func phrases(list string) phraseSet {
	return sync.OnceValue(func() map[string][]sentence {
		set := map[string][]sentence{}
		for phrase := range strings.SplitSeq(list, ", ") {
			words := strings.Fields(phrase)
			set[words[0]] = append(set[words[0]], words)
		}
		return set
	})
}

// at returns the length of the phrase that starts at s[i], or 0.
func (s sentence) at(i int, set phraseSet) int {
	for _, phrase := range set()[s[i]] {
		if end := i + len(phrase); end <= len(s) && slices.Equal(s[i:end], phrase) {
			return len(phrase)
		}
	}
	return 0
}

func (s sentence) has(set phraseSet) bool {
	for i := range s {
		if s.at(i, set) > 0 {
			return true
		}
	}
	return false
}

func (r reply) first(n int) []sentence { return r.opening[:min(n, len(r.opening))] }

func (r reply) has(set phraseSet) bool { return r.opening[0].has(set) || r.laterHas(set) }

func (r reply) laterHas(set phraseSet) bool {
	return slices.ContainsFunc(r.opening[1:], func(s sentence) bool { return s.has(set) })
}
