package score

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/quintain/quintain/internal/base/text"
)

const (
	// patternReach is the longest match, in bytes. It keeps the time linear in the text.
	patternReach = 1024
	// surroundings is how much a check is shown on each side of a match.
	surroundings = 4096
)

// A patternRule is an expression that begins with one of some literals.
type patternRule struct {
	Name string
	// Expr is matched against text in lower case, with Unicode disguises undone.
	Expr string
	// Cased keeps the text's letter case, for Expr and for Check.
	Cased bool
	// Check, if set, has the last word on each match.
	Check func(patternMatch) bool
}

// A patternMatch is a place where a rule's expression matched.
type patternMatch struct {
	Before, Text, After string
	// Groups holds the parenthesised parts, from 1.
	Groups []string
	// Cased holds the same parts in their own letter case.
	Cased []string
}

const longestLine = 400

// LineBefore returns the match's line up to the match, or the end of a long one.
func (m patternMatch) LineBefore() string {
	text := m.Before[max(0, len(m.Before)-longestLine):]
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// LineAfter returns the rest of the match's line, or the start of a long one.
func (m patternMatch) LineAfter() string {
	line, _, _ := strings.Cut(m.After[:min(len(m.After), longestLine)], "\n")
	return line
}

type compiled struct {
	patternRule
	// anchored matches one byte, so that \b and ^ see what comes before, and then Expr.
	anchored    func() *regexp.Regexp
	sieve       func() *sieve
	startsWord  bool
	hasFollower bool
}

// A patternSet tries many rules on a text in one pass. It may be used from several goroutines.
//
// It works out the literals with which each expression can begin, and a second set of which
// one must follow. One automaton finds them all, and an expression runs only where those
// are found and its sieve lets the text through.
type patternSet struct {
	rules    []compiled
	literals *automaton
	scratch  sync.Pool
}

// compilePatterns prepares rules.
func compilePatterns(rules []patternRule) (*patternSet, error) {
	set := &patternSet{}
	var needles []needle
	for i, rule := range rules {
		tree, err := syntax.Parse(rule.Expr, syntax.Perl)
		if err != nil {
			return nil, fmt.Errorf("pattern %q: %w", rule.Name, err)
		}
		starts, followers := startsOf(tree), followersOf(tree)
		if starts == nil {
			return nil, fmt.Errorf("pattern %q does not begin with a literal", rule.Name)
		}
		for _, text := range starts {
			needles = append(needles, needle{text, i, true})
		}
		for _, text := range followers {
			needles = append(needles, needle{text, i, false})
		}
		set.rules = append(set.rules, compiled{
			patternRule: rule,
			anchored:    text.Lazy(`^(?s:.)(?:` + rule.Expr + `)`),
			sieve:       sync.OnceValue(func() *sieve { return newSieve(tree) }),
			startsWord:  tree.Op == syntax.OpConcat && tree.Sub[0].Op == syntax.OpWordBoundary,
			hasFollower: followers != nil,
		})
	}
	set.literals = newAutomaton(needles)
	set.scratch.New = func() any {
		return &scan{patternSet: set, progress: make([]progress, len(rules)), lastFollower: make([]int, len(rules))}
	}
	return set, nil
}

// progress is how far one rule has got in one text.
type progress struct {
	touched, matched bool
	// waiting holds starts that no follower has come after yet.
	waiting []int
}

type scan struct {
	*patternSet
	plain, lower string
	progress     []progress
	lastFollower []int // by rule
	// touched lists the rules whose progress must be cleared for the next text.
	touched, found []int
}

// Matching returns the indexes of the rules that match somewhere in text, in order.
func (set *patternSet) Matching(text string) []int {
	s := set.scratch.Get().(*scan)
	s.plain, s.lower = prepare(text)
	a, lower := set.literals, s.lower
	for state, i := a.advance(0, lower, 1); i >= 0; state, i = a.advance(state, lower, i) {
		ending := a.ending[(state-a.firstFinal)/a.width]
		for j := range ending {
			n := &ending[j]
			at := i - len(n.text)
			if n.starts {
				s.start(n.rule, at)
				continue
			}
			s.lastFollower[n.rule] = max(s.lastFollower[n.rule], at)
			if len(s.progress[n.rule].waiting) > 0 {
				s.follow(n.rule, at)
			}
		}
	}
	clear(s.lastFollower)
	found := s.found
	for _, i := range s.touched {
		s.progress[i] = progress{waiting: s.progress[i].waiting[:0]}
	}
	s.plain, s.lower, s.found, s.touched = "", "", nil, s.touched[:0]
	set.scratch.Put(s)
	slices.Sort(found)
	return found
}

// follow tries the starts that were waiting for a follower.
func (s *scan) follow(rule, at int) {
	p := &s.progress[rule]
	for _, start := range p.waiting {
		if at-start < patternReach && !p.matched {
			s.try(rule, start)
		}
	}
	p.waiting = p.waiting[:0]
}

func (s *scan) start(index, at int) {
	rule, p := &s.rules[index], &s.progress[index]
	if p.matched || rule.startsWord && isWordByte(s.lower[at-1]) == isWordByte(s.lower[at]) {
		return
	}
	if !p.touched {
		p.touched, s.touched = true, append(s.touched, index)
	}
	if !rule.hasFollower || s.lastFollower[index] >= at {
		s.try(index, at)
		return
	}
	if len(p.waiting) >= 2*patternReach {
		p.waiting = slices.DeleteFunc(p.waiting, func(start int) bool { return at-start >= patternReach })
	}
	p.waiting = append(p.waiting, at)
}

func (s *scan) try(index, at int) {
	rule, text := &s.rules[index], s.lower
	if rule.Cased {
		text = s.plain
	}
	from, to := at-1, min(len(text), at+patternReach)
	if !rule.sieve().mayMatch(text[from:to]) {
		return
	}
	bounds := rule.anchored().FindStringSubmatchIndex(text[from:to])
	if bounds == nil {
		return
	}
	if rule.Check != nil {
		end, groups := from+bounds[1], len(bounds)/2
		m := patternMatch{
			Before: text[max(1, at-surroundings):at], Text: text[at:end], After: text[end:min(len(text), end+surroundings)],
			Groups: make([]string, groups), Cased: make([]string, groups),
		}
		for g := 1; g < groups; g++ {
			if low, high := bounds[2*g], bounds[2*g+1]; low >= 0 {
				m.Groups[g], m.Cased[g] = text[from+low:from+high], s.plain[from+low:from+high]
			}
		}
		if !rule.Check(m) {
			return
		}
	}
	s.progress[index].matched = true
	s.found = append(s.found, index)
}

// isWordByte reports whether \w matches c.
func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_'
}
