package intent

import (
	"hash/maphash"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"
)

// A stretch is a run of sources that a search can pass over, so that a call is not held against
// every result before it. Every 8th source closes a stretch of 8, except that every 64th closes
// one of 64, and so on.
type stretch struct {
	before *source
	// plain and ordered digest the text outside and inside orders, when first asked.
	plain, ordered func() digest
}

const (
	stretchBase = 8
	// shortList is the length up to which reading every source is quicker.
	shortList = 32
)

// link makes s the newest source of the list that begins at earlier.
func (s *source) link(earlier *source) {
	s.earlier, s.count = earlier, 1
	if earlier != nil {
		s.count += earlier.count
	}
	size := 1
	for s.count%(size*stretchBase) == 0 {
		size *= stretchBase
	}
	if size == 1 {
		return
	}
	before := s
	for range size {
		before = before.earlier
	}
	s.stretch = &stretch{
		before:  before,
		plain:   sync.OnceValue(func() digest { return digestOf(s, before, plainTerms) }),
		ordered: sync.OnceValue(func() digest { return digestOf(s, before, orderTerms) }),
	}
}

// mayHold is [source.all] without some of the sources whose plain text lacks v.
func (s *source) mayHold(v piece) iter.Seq[*source] {
	return func(yield func(*source) bool) {
		var sought []clue
		if s.long() {
			sought = v.clues()
		}
		s.search(func(each *stretch) bool { return each.plain().mayHave(sought) }, yield)
	}
}

// mayOrder is [source.all] without some of the sources that have no order which a could follow.
// Those that it keeps are the ones to which [Tracker.weighValues] and [weighAction] could give enough.
func (s *source) mayOrder(a action, foreign []piece, asked Acts) iter.Seq[*source] {
	return func(yield func(*source) bool) {
		var sought []clue
		if s.long() {
			sought = a.clues(foreign, asked)
		}
		s.search(func(each *stretch) bool { return each.ordered().mayHave(sought) }, yield)
	}
}

func (s *source) long() bool { return s != nil && s.count > shortList }

func (s *source) search(promising func(*stretch) bool, yield func(*source) bool) {
	for each := s; each != nil; {
		switch {
		case each.stretch != nil && s.long() && !promising(each.stretch):
			each = each.stretch.before
		case yield(each):
			each = each.earlier
		default:
			return
		}
	}
}

// A term is the hash of an identifier, a word, a pair of words, or a long quotation's first three.
type term uint32

// A clue is a set of terms that a text must all have, if it matches in one particular way.
type clue []term

// A digest is the sorted terms of some texts. It errs only towards "maybe".
type digest []term

var termSeed = maphash.MakeSeed()

func termOf(text string) term { return term(maphash.String(termSeed, text)) }

// appendRuns appends a term for each run of n words in words, which are as from [wordsOf].
func appendRuns(terms []term, words string, n int) []term {
	for start, end, count := 0, 1, 0; end < len(words); end++ {
		if words[end] != ' ' {
			continue
		}
		if count++; count >= n {
			terms = append(terms, termOf(words[start:end+1]))
			start += 1 + strings.IndexByte(words[start+1:], ' ')
		}
	}
	return terms
}

func appendWords(terms []term, words string) []term {
	return appendRuns(appendRuns(terms, words, 1), words, 2)
}

func (x index) appendTerms(terms []term) []term {
	for key := range x.keys {
		terms = append(terms, termOf(key))
	}
	return appendWords(terms, x.words)
}

func plainTerms(terms []term, s *source) []term { return s.plain.appendTerms(terms) }

func orderTerms(terms []term, s *source) []term {
	for _, o := range s.orders {
		terms = o.appendTerms(terms)
		for _, quote := range o.quoted {
			if runs := appendRuns(nil, quote, longQuote); len(runs) > 0 {
				terms = append(terms, runs[0])
			}
		}
	}
	return terms
}

func digestOf(newest, before *source, appendTerms func([]term, *source) []term) digest {
	var terms []term
	for each := newest; each != before; each = each.earlier {
		terms = appendTerms(terms, each)
	}
	slices.Sort(terms)
	return slices.Clone(slices.Compact(terms))
}

func (d digest) mayHave(clues []clue) bool {
	lacks := func(t term) bool {
		_, found := slices.BinarySearch(d, t)
		return !found
	}
	return slices.ContainsFunc(clues, func(c clue) bool { return !slices.ContainsFunc(c, lacks) })
}

// clues returns a clue for each way in which [index.holds] can find v.
func (v piece) clues() []clue {
	switch v.shape {
	case phrase:
		return []clue{appendWords(nil, v.words)}
	case date:
		day, err := time.Parse(time.DateOnly, v.key)
		if err != nil {
			return nil
		}
		month := strings.ToLower(day.Month().String())
		return []clue{{termOf(day.Format(" 2006 01 "))}, {termOf(" " + month + " ")}, {termOf(" " + month[:3] + " ")}}
	}
	clues := []clue{{termOf(v.looseKey())}}
	for rest, more := v.key, true; more; _, rest, more = strings.Cut(rest, "/") {
		clues = append(clues, clue{termOf(rest)})
		if v.shape != path {
			break
		}
	}
	return clues
}

// clues returns a clue for each way in which an order can be tied to the action.
func (a action) clues(foreign []piece, asked Acts) (clues []clue) {
	for _, v := range foreign {
		clues = append(clues, v.clues()...)
		if v.shape == phrase {
			for _, run := range appendRuns(nil, v.words, longQuote) {
				clues = append(clues, clue{run})
			}
		}
	}
	if a.act&effects&^asked == 0 {
		return clues
	}
	for _, v := range a.values {
		if v.shape.identifies() {
			clues = append(clues, v.clues()...)
		}
	}
	for _, object := range a.objects {
		clues = append(clues, clue{termOf(" " + object + " ")}, clue{termOf(" " + object + "s ")})
	}
	return clues
}
