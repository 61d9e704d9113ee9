package score

import (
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
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf && text[i] != escape {
			i++
			continue
		}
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
	lowered := []byte(b.String())
	for i, c := range lowered {
		if c-'A' < 26 {
			lowered[i] = c | 0x20
		}
	}
	return b.String(), string(lowered)
}

const escape = 0x1b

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
