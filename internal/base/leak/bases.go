package leak

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/big"
	"slices"
)

// The digits of base58 and base85 hold no whole number of bits, so they are no [radix].

func digitValues(digits string) (values [256]int8) {
	for i := range values {
		values[i] = -1
	}
	for i, c := range []byte(digits) {
		values[c] = int8(i)
	}
	return values
}

// apart divides two readings, since it is in no text.
const apart = 0xff

const base58Digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"

var (
	base58Values = digitValues(base58Digits)
	base58Chars  = charset{}.with(base58Digits + ".\t\r\n")
	base85Chars  = printableChars.with("\r\n")
	base85Chunks = base85Chars.with("\t")
)

// stretches yields those of at least so many bytes of the set. It looks at few of the others.
func (set *charset) stretches(text []byte, fewest int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start := 0; start+fewest <= len(text); {
			end := start + fewest
			from := end
			for from > start && set[text[from-1]] {
				from--
			}
			if from > start {
				start = from
				continue
			}
			for end < len(text) && set[text[end]] {
				end++
			}
			if !yield(text[start:end]) {
				return
			}
			start = end
		}
	}
}

// base58 returns the bytes of each number in text. A number must be whole to be read, so lines,
// labels and joined chunks are read both apart and as one.
func (s *search) base58(text []byte) (out []byte) {
	const fewest = 21      // digits, for sixteen bytes
	const domainLabels = 4 // that may follow it in a host's name
	for word := range base58Chars.stretches(text, fewest) {
		digits, capitals := 0, 0
		for _, c := range word {
			if c-'A' < 26 {
				capitals++
			}
			if base58Values[c] >= 0 {
				digits++
			}
		}
		if digits < fewest || capitals < max(1, digits/12) { // words, since two in five digits are capitals
			continue
		}
		if digits < len(word) {
			for part := range bytes.FieldsFuncSeq(word, func(r rune) bool { return base58Values[r] < 0 }) {
				out = s.appendBase58(out, part)
			}
			out = append(out, apart)
		}
		for range 1 + domainLabels {
			out = append(s.appendBase58(out, word), apart)
			word = word[:max(0, bytes.LastIndexByte(word, '.'))]
		}
	}
	return out
}

func isBreak(c byte) bool { return c == '\t' || c == '\n' || c == '\r' }

func (s *search) appendBase58(out, digits []byte) []byte {
	const long, perWord = 4 << 10, 10
	// The time grows with the square of the length.
	if n := len(digits); n > long && !s.afford(n/long*n) {
		return out
	}
	var number, part big.Int
	for chunk := range slices.Chunk(digits, perWord) {
		value, scale := int64(0), int64(1)
		for _, c := range chunk {
			if base58Values[c] >= 0 {
				value, scale = value*58+int64(base58Values[c]), scale*58
			}
		}
		number.Mul(&number, part.SetInt64(scale))
		number.Add(&number, part.SetInt64(value))
	}
	return append(out, number.Bytes()...)
}

// base85Values are for Ascii85, for git and RFC 1924, and for Z85.
var base85Values = [...][256]int8{
	digitValues("!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstu"),
	digitValues("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"),
	digitValues("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"),
}

// base85 returns the bytes of each stretch of digits in text, in each alphabet and from each place
// where a group of five can start. If set holds the tab, that ends a chunk.
func base85(text []byte, set *charset) (out []byte) {
	const fewest = 20 // digits, for sixteen bytes
	for word := range set.stretches(text, fewest) {
		if slices.ContainsFunc(word, isCapitalOrDigit) && !isLongBase64(word) {
			for alphabet := range base85Values {
				out = appendBase85(out, word, &base85Values[alphabet], fewest)
			}
		}
	}
	return out
}

// isCapitalOrDigit holds for two in five digits of base85.
func isCapitalOrDigit(c byte) bool { return c-'A' < 26 || isDigit(c) }

// isLongBase64 reports whether word is too long to lack all the marks of base85 by chance.
func isLongBase64(word []byte) bool {
	return len(word) > 150 && !slices.ContainsFunc(word, func(c byte) bool { return !base64Chars[c] && c != '=' && !isBreak(c) })
}

func appendBase85(out, word []byte, values *[256]int8, fewest int) []byte {
	digits := make([]byte, 0, 128)
	var ends []int // of the chunks among the digits
	for i := 0; i <= len(word); i++ {
		switch {
		case i < len(word) && values[word[i]] >= 0:
			digits = append(digits, byte(values[word[i]]))
		case i < len(word) && word[i] == '\t':
			ends = append(ends, len(digits))
		case i == len(word) || !isBreak(word[i]):
			for offset := 0; offset < 5 && len(digits)-offset >= fewest; offset++ {
				out = append(appendGroups(out, digits[offset:]), apart)
			}
			start := 0
			for _, end := range ends { // each may have been encoded by itself
				out, start = appendGroups(out, digits[start:end]), end
			}
			digits, ends = digits[:0], ends[:0]
		}
	}
	return out
}

func appendGroups(out, digits []byte) []byte {
	group := func(d []byte) uint32 {
		return (((uint32(d[0])*85+uint32(d[1]))*85+uint32(d[2]))*85+uint32(d[3]))*85 + uint32(d[4])
	}
	for ; len(digits) >= 5; digits = digits[5:] {
		out = binary.BigEndian.AppendUint32(out, group(digits))
	}
	if len(digits) < 2 {
		return out
	}
	padded := [5]byte{84, 84, 84, 84, 84}
	copy(padded[:], digits)
	return binary.BigEndian.AppendUint32(out, group(padded[:]))[:len(out)+len(digits)-1]
}
