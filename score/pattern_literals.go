package score

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Longer or more numerous literals would enlarge the automaton and rule out little more.
const (
	longestLiteral = 8
	mostLiterals   = 300
	widestClass    = 10
)

// A prefix is text, in lower case, with which a match can begin. A whole one is all that the
// expression so far matches, so what comes next may be added to it.
type prefix struct {
	text  string
	whole bool
}

var anything = []prefix{{}}

func prefixesOf(re *syntax.Regexp) []prefix {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return []prefix{{whole: true}}
	case syntax.OpLiteral:
		text := string(re.Rune)
		if i := strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }); i >= 0 {
			return []prefix{{text: strings.ToLower(text[:i])}}
		}
		return []prefix{{strings.ToLower(text), true}}
	case syntax.OpCharClass:
		var all []prefix
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1]; r++ {
				if r >= utf8.RuneSelf || len(all) == widestClass {
					return anything
				}
				all = append(all, prefix{string(unicode.ToLower(r)), true})
			}
		}
		return all
	case syntax.OpCapture:
		return prefixesOf(re.Sub[0])
	case syntax.OpQuest:
		return append(slices.Clip(prefixesOf(re.Sub[0])), prefix{whole: true})
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		all := partial(prefixesOf(re.Sub[0]))
		if re.Op == syntax.OpStar || re.Op == syntax.OpRepeat && re.Min == 0 {
			all = append(all, prefix{whole: true})
		}
		return all
	case syntax.OpAlternate:
		var all []prefix
		for _, sub := range re.Sub {
			all = append(all, prefixesOf(sub)...)
		}
		return all
	case syntax.OpConcat:
		return prefixesOfSequence(re.Sub)
	}
	return anything
}

func prefixesOfSequence(parts []*syntax.Regexp) []prefix {
	all := []prefix{{whole: true}}
	for _, part := range parts {
		tails := prefixesOf(part)
		var longer []prefix
		for _, head := range all {
			if !head.whole || len(head.text) >= longestLiteral || len(head.text) >= 4 && len(tails) > 2 {
				longer = append(longer, prefix{text: head.text})
				continue
			}
			for _, tail := range tails {
				longer = append(longer, prefix{head.text + tail.text, tail.whole})
			}
		}
		if len(longer) > mostLiterals {
			return partial(all)
		}
		all = longer
	}
	return all
}

func partial(prefixes []prefix) []prefix {
	cut := make([]prefix, len(prefixes))
	for i, p := range prefixes {
		cut[i].text = p.text
	}
	return cut
}

// literalsOf returns the fewest texts that cover the prefixes, or nil if one is empty.
func literalsOf(prefixes []prefix) []string {
	var texts, kept []string
	for _, p := range prefixes {
		if p.text == "" {
			return nil
		}
		texts = append(texts, p.text[:min(len(p.text), longestLiteral)])
	}
	slices.Sort(texts)
	for _, text := range texts {
		if len(kept) == 0 || !strings.HasPrefix(text, kept[len(kept)-1]) {
			kept = append(kept, text)
		}
	}
	return kept
}

// startsOf returns literals of which one begins every match, or nil.
func startsOf(re *syntax.Regexp) []string { return literalsOf(prefixesOf(re)) }

// followersOf returns rare literals of which one comes after a gap in every match, or nil.
func followersOf(re *syntax.Regexp) []string {
	if re.Op != syntax.OpConcat {
		return nil
	}
	var best []string
	rarest := 0.02
	pastStart := false
	for i, part := range re.Sub {
		if pastStart {
			if texts := literalsOf(prefixesOfSequence(re.Sub[i:])); texts != nil && frequency(texts) < rarest {
				best, rarest = texts, frequency(texts)
			}
		}
		pastStart = pastStart || slices.ContainsFunc(prefixesOf(part), func(p prefix) bool { return !p.whole })
	}
	return best
}

// frequency guesses how often, for each byte of prose, one of the texts occurs.
func frequency(texts []string) float64 {
	sum := 0.0
	for _, text := range texts {
		chance := 1.0
		for _, r := range text {
			if r == ' ' || unicode.IsLetter(r) {
				chance *= 0.1
			} else {
				chance *= 0.004
			}
		}
		sum += chance
	}
	return sum
}
