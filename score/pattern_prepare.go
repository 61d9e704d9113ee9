package score

import (
	"encoding/binary"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/leak"
)

// prepare returns text with disguised ASCII unmasked, and the same in lower case. Offsets in
// the two agree, and both begin with an added line end, so that every match has a byte before it.
func prepare(text string) (plain, lower string) {
	var b strings.Builder
	b.Grow(len(text) + 1)
	b.WriteByte('\n')
	copied := 0
	for i := plainBytes(text); i < len(text); i += plainBytes(text[i:]) {
		if c, size := seenAs(text[i:]); c == genuine {
			i += size
		} else {
			b.WriteString(text[copied:i])
			if c != invisible {
				b.WriteByte(byte(c))
			}
			i += size
			copied = i
		}
	}
	b.WriteString(text[copied:])
	return b.String(), lowerASCII(b.String())
}

// Eight bytes are handled at a time, in a word. ones has the lowest bit of each, and highs the highest.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// plainBytes counts the bytes before the first that is an escape or is not ASCII.
func plainBytes(text string) (n int) {
	const escape = 0x1b
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[n : n+8]))
		zeroAtEscapes := word ^ (escape * ones)
		if (word|(zeroAtEscapes-ones))&highs != 0 {
			break
		}
	}
	for n < len(text) && text[n] < utf8.RuneSelf && text[n] != escape {
		n++
	}
	return n
}

// lowerASCII lowers A to Z and nothing else, so that offsets stay as they are.
func lowerASCII(text string) string {
	lowered := make([]byte, len(text)+7)
	copy(lowered, text)
	for rest := lowered; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		fromA, pastZ := word&^highs+(0x80-'A')*ones, word&^highs+(0x7f-'Z')*ones
		capitals := fromA &^ pastZ &^ word & highs
		binary.LittleEndian.PutUint64(rest, word|capitals>>2)
	}
	return string(lowered[:len(text)])
}

// seenAs says what a reader makes of the character, or the terminal colour code, that begins text.
func seenAs(text string) (c uint32, size int) {
	if code, ok := strings.CutPrefix(text, "\x1b["); ok {
		if rest, ok := strings.CutPrefix(strings.TrimLeft(code, "0123456789;"), "m"); ok {
			return invisible, len(text) - len(rest)
		}
	}
	r, size := utf8.DecodeRuneInString(text)
	return unmask(r), size
}

// What unmask returns in place of an ASCII character.
const (
	genuine   = 0x100
	invisible = 0x101
)

// unmaskedRunes remembers unmask's answers. Zero is one not yet worked out.
var unmaskedRunes [0x20000]atomic.Uint32

func unmask(r rune) uint32 {
	remembered := int(r) < len(unmaskedRunes)
	if remembered {
		if c := unmaskedRunes[r].Load(); c != 0 {
			return c
		}
	}
	c := uint32(genuine)
	switch folded := leak.Fold(string(r)); {
	case folded == "":
		c = invisible
	case len(folded) == 1 && unicode.IsUpper(r):
		c = uint32(unicode.ToUpper(rune(folded[0])))
	case len(folded) == 1:
		c = uint32(folded[0])
	}
	if remembered {
		unmaskedRunes[r].Store(c)
	}
	return c
}
