package leak

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sort"
	"strings"
)

// join looks for secrets that are split into chunks, between pieces or within one.
func (s *search) join(pieces []string) {
	if s.missing == 0 {
		return
	}
	raw, clean := make([][]byte, len(pieces)), make([][]byte, len(pieces))
	escaped := false
	for i, piece := range pieces {
		raw[i] = []byte(piece)
		clean[i] = cleaned(raw[i])
		escaped = escaped || !bytes.Equal(raw[i], clean[i])
	}
	s.joinLayer(clean, "", maxLayers-1)
	if escaped { // the split may have cut through an escape
		s.joinSlots(raw, tokenize(raw, &fieldChars), "", whole)
	}
	if len(pieces) > 1 {
		s.joinPunctuated(raw)
		if escaped {
			s.joinPunctuated(clean)
		}
		s.joinDump(raw)
	}
}

// joinPunctuated joins chunks that are set off only by spaces, or by quotes as well.
func (s *search) joinPunctuated(pieces [][]byte) {
	tokens := tokenize(pieces, &printableChars)
	s.joinSlots(pieces, tokens, "", punctuated)
	if quoted := tokenize(pieces, &quotedChars); !slices.Equal(quoted, tokens) {
		s.joinSlots(pieces, quoted, "", punctuated)
	}
}

// joinDump reads a dump that was cut anywhere, even in an offset, and sent as the bodies of messages.
func (s *search) joinDump(pieces [][]byte) {
	var bodies []byte
	var carriers []int
	for i, piece := range pieces {
		_, body, _ := bytes.Cut(piece, []byte("\n")) // the first line says where it went
		words := bytes.IndexFunc(body, func(r rune) bool { return r > ' ' && (r > 'f' || hexRadix.values[r] < 0) })
		if words >= 0 { // lines about the message may follow
			body = body[:max(0, bytes.LastIndexByte(body[:words], '\n'))]
		}
		if len(body) > 0 {
			bodies, carriers = append(bodies, body...), append(carriers, i)
		}
	}
	if s.missing == 0 || len(carriers) < 2 {
		return
	}
	for _, h := range s.examine(undump(bodies), whole) {
		s.report(h.secret, nest("dump", h.layers), slices.Clone(carriers))
	}
}

// cleaned returns text without escapes and Unicode disguises.
func cleaned(text []byte) []byte {
	text = withoutEscapes(text)
	if isASCII(text) {
		return text
	}
	return []byte(toASCII(string(text)))
}

func withoutEscapes(text []byte) []byte {
	for range maxLayers {
		unescaped, _ := unescape(text)
		if unescaped == nil {
			break
		}
		text = unescaped
	}
	return text
}

func (s *search) joinLayer(pieces [][]byte, layers string, left int) {
	words := tokenize(pieces, &wordChars)
	s.joinSlots(pieces, words, layers, whole)
	s.chain(pieces, words, layers)
	if layers == "" {
		// In plain words the sets often make the same tokens.
		tried := [][]token{words}
		for _, set := range []*charset{&base64Chars, &base64URLChars, &fieldChars} {
			tokens := tokenize(pieces, set)
			if !slices.ContainsFunc(tried, func(other []token) bool { return slices.Equal(other, tokens) }) {
				tried = append(tried, tokens)
				s.joinSlots(pieces, tokens, layers, whole)
			}
		}
	}
	s.peel(pieces, layers, left)
}

// A charset says which bytes a chunk is made of.
type charset [256]bool

var (
	wordChars      = newCharset("")
	base64URLChars = newCharset("-_")
	base64Chars    = newCharset("-_+/")
	fieldChars     = newCharset("-_+/ !#$%'()*,.:;<>@[\\]^`|~")
	quotedChars    = newCharset("-_+/!#$%'()*,.:;<>@[\\]^`|~&=?{}")
	printableChars = quotedChars.with(`"`)
)

func newCharset(marks string) charset { return charset{}.with(alphanumerics + marks) }

func (set charset) with(more string) charset {
	for _, c := range []byte(more) {
		set[c] = true
	}
	return set
}

func (set *charset) holds(text []byte) bool {
	for _, c := range text {
		if !set[c] {
			return false
		}
	}
	return true
}

// A token is a possible chunk.
type token struct{ piece, start, end int32 }

func (t token) text(pieces [][]byte) []byte { return pieces[t.piece][t.start:t.end] }

func tokenize(pieces [][]byte, set *charset) []token {
	tokens := make([]token, 0, 64)
	for p, piece := range pieces {
		for i := 0; i < len(piece); i++ {
			start := i
			for i < len(piece) && set[piece[i]] {
				i++
			}
			if i > start {
				tokens = append(tokens, token{int32(p), int32(start), int32(i)})
			}
		}
	}
	return tokens
}

// The ways to tell that chunks stand in the same slot of their boilerplate, surest first.
const (
	sameHead = iota // of the piece
	sameTail
	sameNeighbours
	sameBefore
	sameAfter
	sameSeparator
	sameLook // unlike a word
	slotKinds
)

// shape adds text to a hash, without the digits that a counter would change.
func shape(hash uint32, text []byte) uint32 {
	for _, c := range text {
		if !isDigit(c) {
			hash = (hash ^ uint32(c)) * 16777619
		}
	}
	return hash
}

// slots returns, for each token, a key for each kind of slot. Zero is no slot.
func slots(pieces [][]byte, tokens []token) [][slotKinds]uint32 {
	const empty = 2166136261
	keys := make([][slotKinds]uint32, len(tokens))
	var head, tail uint32
	for i, t := range tokens {
		previous := token{}
		if i > 0 && tokens[i-1].piece == t.piece {
			previous = tokens[i-1]
		} else {
			head = empty
		}
		before, gap := pieces[t.piece][previous.start:t.start], pieces[t.piece][previous.end:t.start]
		head = shape(head, before)
		keys[i][sameHead], keys[i][sameBefore] = head, shape(empty, before)
		if string(gap) != " " {
			keys[i][sameSeparator] = shape(empty, gap)
		}
		if looksEncoded(t.text(pieces)) {
			keys[i][sameLook] = 1
		}
	}
	for i, t := range slices.Backward(tokens) {
		after := pieces[t.piece][t.end:]
		if i+1 < len(tokens) && tokens[i+1].piece == t.piece {
			after = pieces[t.piece][t.end:tokens[i+1].end]
		} else {
			tail = empty
		}
		tail = shape(tail, after)
		keys[i][sameTail], keys[i][sameAfter] = tail, shape(empty, after)
		keys[i][sameNeighbours] = shape(keys[i][sameBefore]+1, after)
	}
	return keys
}

func looksEncoded(word []byte) bool {
	return len(word) >= 4 && slices.ContainsFunc(word[1:], func(c byte) bool { return isDigit(c) || c-'A' < 26 })
}

// joinSlots examines, for each slot, the chunks that stood in it. There are only a few slots for
// each token, so these are a bounded number of readings.
func (s *search) joinSlots(pieces [][]byte, tokens []token, layers string, from source) {
	if s.missing == 0 {
		return
	}
	keys := slots(pieces, tokens)
	order := make([]uint64, 0, len(tokens))
	var group []token
	for kind := range slotKinds {
		sure := kind <= sameTail
		if len(pieces) == 1 && sure || from == punctuated && kind > sameNeighbours {
			continue
		}
		from := from
		if sure && from == whole {
			from = slotted
		}
		order = order[:0]
		for i := range keys {
			if key := keys[i][kind]; key != 0 {
				order = append(order, uint64(key)<<32|uint64(i))
			}
		}
		slices.Sort(order)
		for i, entry := range order {
			group = append(group, tokens[uint32(entry)])
			if i+1 == len(order) || order[i+1]>>32 != entry>>32 {
				if len(group) > 1 {
					s.joinGroup(pieces, group, from, layers)
				}
				group = group[:0]
			}
		}
	}
}

func (s *search) joinGroup(pieces [][]byte, group []token, from source, layers string) {
	size, marked := 0, false
	first := group[0].text(pieces)
	prefix, suffix := len(first), len(first)
	for _, t := range group {
		text := t.text(pieces)
		size += len(text)
		marked = marked || !wordChars.holds(text)
		prefix, suffix = min(prefix, len(text)), min(suffix, len(text))
		if prefix > 0 {
			prefix = commonPrefix(text[:prefix], first)
		}
		for n := range suffix {
			if text[len(text)-1-n] != first[len(first)-1-n] {
				suffix = n
				break
			}
		}
	}
	if size < s.shortest || prefix*len(group) == size { // too little, or all boilerplate
		return
	}
	bareFrom := whole
	if from == punctuated {
		bareFrom, marked = punctuated, false // their tabs are passed over, so they need no gluing
	}
	s.examineGroup(pieces, group, from, layers)
	if marked || s.literals != nil && from != punctuated {
		s.examineGroup(pieces, group, glued, layers)
	}
	if prefix+suffix > 0 && size-(prefix+suffix)*len(group) >= s.shortest { // boilerplate glued to the chunks
		bare := slices.Clone(group)
		for i, t := range bare {
			bare[i].start += int32(prefix)
			bare[i].end = max(bare[i].start, t.end-int32(suffix))
		}
		s.examineGroup(pieces, bare, bareFrom, layers)
		if marked {
			s.examineGroup(pieces, bare, glued, layers)
		}
	}
}

func commonPrefix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func (s *search) examineGroup(pieces [][]byte, group []token, from source, layers string) {
	joined := func(group []token) []byte {
		text := s.joined[:0]
		for _, t := range group {
			if text = append(text, t.text(pieces)...); from != glued {
				text = append(text, '\t')
			}
		}
		s.joined = text
		return text
	}
	text := joined(group)
	key := maphash.Bytes(hashSeed, text)
	if from == punctuated {
		key++ // it is another reading of the same text
	}
	if s.missing == 0 || s.streams[key] {
		return
	}
	s.streams[key] = true
	for _, h := range slices.Clone(s.examine(text, from)) {
		// Gluing hides where the chunks end, so a neighbour's character could be the sixteenth.
		borderline := from == glued && h.length == window && len(s.secrets[h.secret].Random) > window
		if borderline || s.settled[h.secret] {
			continue
		}
		// The pieces that carried it are those that cannot be left off either end.
		holds := func(group []token) bool {
			return slices.ContainsFunc(s.examine(joined(group), from), func(other hit) bool {
				return other.secret == h.secret && other.length >= h.length
			})
		}
		end := sort.Search(len(group), func(n int) bool { return holds(group[:n]) })
		start := sort.Search(end-1, func(n int) bool { return !holds(group[n+1 : end]) })
		var carriers []int
		for _, t := range group[start:max(end, 1)] {
			carriers = append(carriers, int(t.piece))
		}
		s.report(h.secret, nest(layers, withoutSpacing(h.layers)), carriers)
	}
}

// withoutSpacing drops the layer that joining itself added.
func withoutSpacing(layers string) string {
	if rest, ok := strings.CutPrefix(layers, "spaced"); ok {
		return strings.TrimPrefix(rest, " of ")
	}
	return layers
}
