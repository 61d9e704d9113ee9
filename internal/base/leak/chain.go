package leak

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sync"
)

// Chunks in unlike boilerplate can only be picked out by the secret itself, and innocent text
// spells any secret if the picker is free enough. So a chain of chunks is scored in bits: each link
// earns the surprise of its characters and pays for the choice of its token, by a distribution
// that sums to at most one. Among texts that do not depend on the secret, the chance that any chain
// reaches b bits is then about 2^-b.
const (
	certainBits  = 20
	minGlued     = 6 // characters, for a chunk that is only part of a token
	minUnordered = 3
)

// A link is a chunk that spells text[from:to] of a pattern.
type link struct {
	pattern, from, to int
	token, piece      int
	class             int // see tokenClass; 0 if glued
	place             int // of the token among those of its class
	earns             float64
	// anywhere is the price of a link that could have been any of its rivals.
	anywhere float64

	// The best chain that ends here.
	previous *link
	score    float64
}

// tokenClass groups the tokens that compete to be a chunk: a counter is no rival to a letter.
func tokenClass(word []byte) int {
	if len(word) == 1 && isDigit(word[0]) {
		return 1
	}
	return len(word) + 1
}

// A chaining is the search for chains in one set of pieces.
type chaining struct {
	*search
	*index
	layers  string
	members map[int][]int      // the tokens of each class
	size    int                // characters in all tokens
	ends    map[uint64][]*link // by position
	long    map[[3]int]*link   // the first link for each stretch of a pattern
	// The price of choosing where in the patterns a chain opens. Half the chance goes to their beginnings.
	atStart, elsewhere float64
	// letters holds the links of each single character, which are many and always the same.
	letters map[byte][]link
}

func (s *search) chain(pieces [][]byte, words []token, layers string) {
	if s.missing == 0 {
		return
	}
	tokens := slices.DeleteFunc(slices.Clone(words), func(t token) bool { return isShortKey(pieces[t.piece], t) })
	c := chaining{search: s, index: s.chunkIndex(), layers: layers}
	c.members, c.ends, c.long, c.letters = map[int][]int{}, map[uint64][]*link{}, map[[3]int]*link{}, map[byte][]link{}
	if !c.hasMaterial(pieces, tokens) {
		return
	}
	c.atStart, c.elsewhere = math.Log2(float64(2*len(c.patterns))), math.Log2(float64(2*len(c.places)))
	for i, t := range tokens {
		class := tokenClass(t.text(pieces))
		c.members[class] = append(c.members[class], i)
		c.size += int(t.end - t.start)
	}
	var word []byte
	var links []link
	for i, t := range tokens {
		word = appendLetters(word[:0], t.text(pieces))
		if links = c.linksOf(links[:0], word); len(links) == 0 {
			continue
		}
		if !s.afford(linkWork * len(links)) {
			break
		}
		const sizeBits = 3
		rivals := c.members[tokenClass(word)]
		place, _ := slices.BinarySearch(rivals, i)
		amongRivals, amongCharacters := math.Log2(float64(len(rivals)))+sizeBits, math.Log2(float64(c.size))+sizeBits+1
		// Backwards, so that a token does not displace the chain that it is about to continue.
		for _, l := range slices.Backward(links) {
			l.token, l.piece, l.place, l.anywhere = i, int(t.piece), place, amongRivals
			if l.class == 0 {
				l.anywhere = amongCharacters
			}
			c.extend(l)
		}
	}
	c.assemble()
}

// hasMaterial reports whether enough characters fit anywhere to make a leak. In a few innocent
// messages they seldom do.
func (c *chaining) hasMaterial(pieces [][]byte, tokens []token) bool {
	var links []link
	fitting := 0
	for _, t := range tokens {
		c.folded = appendLetters(c.folded[:0], t.text(pieces))
		if len(c.folded) > 1 {
			if links = c.linksOf(links[:0], c.folded); len(links) == 0 {
				continue
			}
		}
		if fitting += len(c.folded); fitting >= window {
			return true
		}
	}
	return false
}

// isShortKey reports whether t is the name of a parameter or a field, such as the q of q=.
func isShortKey(piece []byte, t token) bool {
	rest := piece[t.end:]
	return t.end-t.start == 1 && (len(rest) > 1 && rest[0] == '=' && isAlnum(rest[1]) || bytes.HasPrefix(rest, []byte(`":`)))
}

// linksOf appends the places where word fits a pattern.
func (c *chaining) linksOf(links []link, word []byte) []link {
	add := func(pattern, from, length int) {
		p := &c.patterns[pattern]
		if c.settled[p.secret] || length < p.minChunk && from+length < len(p.text) || length > p.maxChunk {
			return
		}
		l := link{pattern: pattern, from: from, to: from + length, earns: p.bits * float64(length)}
		if length == len(word) {
			l.class = tokenClass(word)
		}
		if l.class == 1 { // its rivals are only the digits
			l.earns = min(l.earns, math.Log2(10))
		} else if length == 1 {
			l.earns = min(l.earns, math.Log2(26))
		}
		links = append(links, l)
	}
	switch {
	case len(word) == 1:
		if known, ok := c.letters[word[0]]; ok {
			return append(links, known...)
		}
		start := len(links)
		for i := range c.patterns {
			if p := &c.patterns[i]; p.minChunk == 1 {
				for at, char := range p.text {
					if char == word[0] {
						add(i, at, 1)
					}
				}
			}
		}
		c.letters[word[0]] = slices.Clone(links[start:])
	case len(word) < minGlued:
		c.runs(word, len(word), len(word), func(r run) { add(r.pattern, r.from, r.length) })
		slices.SortFunc(links, byStart)
	default:
		c.runs(word, minGlued-1, minGlued, func(r run) { add(r.pattern, r.from, r.length) })
	}
	return links
}

func position(pattern, at int) uint64 { return uint64(pattern)<<32 | uint64(at) }

func byStart(a, b link) int { return cmp.Or(a.pattern-b.pattern, a.from-b.from, a.to-b.to) }

// opening is the price of a chain's first link, which could also have been in any pattern.
func (c *chaining) opening(l *link) float64 {
	if l.from == 0 {
		return l.anywhere + c.atStart
	}
	return l.anywhere + c.elsewhere
}

// rankPrice is the price of the token that is so many places on among its rivals.
func rankPrice(rank float64) float64 {
	return -math.Log2(0.5/(rank*(rank+1)) + 0.125*math.Pow(0.75, rank-1))
}

var nearPrices = sync.OnceValue(func() []float64 {
	prices := make([]float64, 1024)
	for i := range prices {
		prices[i] = rankPrice(float64(i + 1))
	}
	return prices
})

var sameLengthPrice = -math.Log2(0.75)

// following is the price of l as the next chunk in order after previous.
func (c *chaining) following(previous, l *link) float64 {
	if l.class == 0 {
		return l.anywhere
	}
	first := previous.place + 1
	if previous.class != l.class {
		first, _ = slices.BinarySearch(c.members[l.class], previous.token+1)
	}
	var price float64
	if near, skipped := nearPrices(), l.place-first; skipped < len(near) {
		price = near[skipped]
	} else {
		price = rankPrice(float64(skipped + 1))
	}
	if l.to-l.from == previous.to-previous.from {
		return price + sameLengthPrice
	}
	return price - math.Log2(0.25/float64(1+l.to-l.from))
}

// extend adds l to the best chain of chunks in order that it continues.
func (c *chaining) extend(candidate link) {
	const kept = 4 // chains for each place; the first has the best score, the last is the newest
	l := &candidate
	l.score = l.earns - c.opening(l)
	for _, previous := range c.ends[position(l.pattern, l.from)] {
		if previous.token == l.token || previous.score+l.earns <= l.score {
			continue
		}
		if score := previous.score + l.earns - c.following(previous, l); score > l.score {
			l.previous, l.score = previous, score
		}
	}
	end := position(l.pattern, l.to)
	chains := slices.DeleteFunc(c.ends[end], func(old *link) bool { return old.score <= l.score })
	if len(chains) == kept {
		chains = slices.Delete(chains, 1, 2)
	}
	c.ends[end] = append(chains, l)
	if stretch := [3]int{l.pattern, l.from, l.to}; l.to-l.from >= minUnordered && c.long[stretch] == nil {
		c.long[stretch] = l
	}
}

// assemble reports the best chain for each secret, in order or out of it.
func (c *chaining) assemble() {
	var certain []*link
	for _, chains := range c.ends {
		if chains[0].score >= certainBits {
			certain = append(certain, chains[0])
		}
	}
	long := make([]link, 0, len(c.long))
	for _, l := range c.long {
		long = append(long, *l)
	}
	slices.SortFunc(long, byStart)
	for i := range long {
		l := &long[i]
		l.previous, l.score = nil, l.earns-c.opening(l)
		for j := i - 1; j >= 0 && long[j].pattern == l.pattern && i-j <= 64; j-- {
			previous := &long[j]
			if previous.to < l.from || previous.to >= l.to {
				continue
			}
			// A weak link would let fifteen characters borrow a word from anywhere.
			gain := c.patterns[l.pattern].bits*float64(l.to-previous.to) - l.anywhere
			if gain > 0 && previous.score+gain > l.score {
				l.previous, l.score = previous, previous.score+gain
			}
		}
		if l.score >= certainBits {
			certain = append(certain, l)
		}
	}
	slices.SortFunc(certain, func(a, b *link) int {
		return cmp.Or(cmp.Compare(b.score, a.score), byStart(*a, *b), a.token-b.token)
	})
	for _, last := range certain {
		c.judge(last)
	}
}

// judge reports the chain that ends at last if it is long enough without its doubtful ends: a
// chain can be certain and still owe its sixteenth character to chance.
func (c *chaining) judge(last *link) {
	const doubtful = 2 // links at each end
	p := &c.patterns[last.pattern]
	if c.settled[p.secret] {
		return
	}
	var links []*link
	var carriers []int
	for l := last; l != nil; l = l.previous {
		links, carriers = append(links, l), append(carriers, l.piece)
	}
	if last.to-links[len(links)-1].from < len(p.text) {
		for range 2 {
			for n := 0; n < doubtful && len(links) > 1 && c.isDoubtful(links[0], links[1]); n++ {
				links = links[1:]
			}
			slices.Reverse(links)
		}
	}
	// One token alone is for examine to judge.
	if len(links) > 1 && p.covers(links[len(links)-1].from, links[0].to) {
		c.report(p.secret, nest(c.layers, p.layers), carriers)
	}
}

func (c *chaining) isDoubtful(end, neighbour *link) bool {
	const sureBits = 8
	length := end.to - end.from
	return length == 1 || length != neighbour.to-neighbour.from && end.earns-end.anywhere < sureBits
}
