package leak

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// A radix is an encoding in which each character holds a fixed number of bits.
//
// Its decoder skips every other character and reads the bits from every offset at which a byte
// can start. That one rule covers alignment, padding, wrapping, separators and glued text.
type radix struct {
	name        string
	digits      string
	marks       string // the digits that set it apart from another radix
	width, step int    // bytes start at multiples of step bits
	values      [256]int8
}

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

var (
	// Letters and digits encode without the last two digits of base64, which may then be separators.
	base64Plain = newRadix("base64", alphanumerics, "", 6, 2)
	base32Radix = newRadix("base32", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "", 5, 1)
	hexRadix    = newRadix("hex", "0123456789ABCDEF", "", 4, 4)
	radixes     = []*radix{
		base64Plain, newRadix("base64", alphanumerics, "+/", 6, 2), newRadix("base64", alphanumerics, "-_", 6, 2),
		base32Radix, hexRadix, newRadix("binary", "01", "", 1, 1),
	}
)

func newRadix(name, digits, marks string, width, step int) *radix {
	r := &radix{name: name, digits: digits + marks, marks: marks, width: width, step: step}
	for i := range r.values {
		r.values[i] = -1
	}
	for i, c := range []byte(r.digits) {
		if r.values[c] = int8(i); width < 6 {
			r.values[lowerAlnum[c]] = int8(i)
		}
	}
	return r
}

func (r *radix) suits(text []byte) bool {
	return r.marks == "" || bytes.IndexByte(text, r.marks[0]) >= 0 || bytes.IndexByte(text, r.marks[1]) >= 0
}

// pack appends the bits of the digits in text. It also returns those that do not fill a byte.
func (r *radix) pack(packed, text []byte) (_ []byte, spare byte) {
	var bits uint
	spareBits := 0
	width, skipPrefix := uint(r.width)&7, r == hexRadix
	for i, c := range text {
		value := r.values[c]
		if value < 0 || skipPrefix && c == '0' && i+1 < len(text) && text[i+1]|0x20 == 'x' {
			continue
		}
		bits = bits<<width | uint(value)
		if spareBits += r.width; spareBits >= 8 {
			spareBits -= 8
			packed = append(packed, byte(bits>>(spareBits&7)))
		}
	}
	return packed, byte(bits << (8 - spareBits))
}

// spell returns the digits that data alone decides, from bit offset on, in lower case.
func (r *radix) spell(data string, offset int) []byte {
	digits := make([]byte, 0, len(data)*8/r.width)
	for bit := offset; bit+r.width <= 8*len(data); bit += r.width {
		pair := int(data[bit/8])<<8 | int(data[min(bit/8+1, len(data)-1)])
		value := pair >> (16 - r.width - bit%8) & (1<<r.width - 1)
		digits = append(digits, lowerAlnum[r.digits[min(value, len(r.digits)-1)]])
	}
	return digits
}

func (s *search) decodeRadix(r *radix, text []byte, disguised bool) (readable []byte, streams []inflated) {
	var spare byte
	s.packed, spare = r.pack(s.packed[:0], text)
	s.packed = append(s.packed, spare)
	return s.sift(s.packed, r.step, disguised)
}

// byteAt returns the byte that starts shift bits into packed[i].
func byteAt(packed []byte, i, shift int) byte {
	if i+1 >= len(packed) {
		return packed[i] << shift
	}
	return byte((uint(packed[i])<<8 | uint(packed[i+1])) >> ((8 - shift) & 15))
}

func appendShifted(out, packed []byte, from, to, shift int) []byte {
	out = slices.Grow(out, to-from)
	for i := from; i < to; i++ {
		out = append(out, byteAt(packed, i, shift))
	}
	return out
}

// sift returns the stretches of text in packed, a line each, and its compressed streams, at every
// multiple of step bits.
func (s *search) sift(packed []byte, step int, disguised bool) (readable []byte, streams []inflated) {
	if len(packed) < window {
		return nil, nil
	}
	for shift := 0; shift < 8; shift += step {
		follows := func(i int) bool {
			return successors[byteAt(packed, i-1, shift)]&byteKinds[byteAt(packed, i, shift)] != 0
		}
		for probe := window - 1; probe < len(packed); probe += window - 1 {
			if !follows(probe) {
				continue
			}
			from, to := probe-1, probe+1
			for from > 0 && follows(from) {
				from--
			}
			for to < len(packed) && follows(to) {
				to++
			}
			if to-from >= window {
				s.variant = appendShifted(s.variant[:0], packed, from, to, shift)
				readable, probe = appendText(readable, s.variant), to
			}
		}
	}
	return readable, s.inflateAll(packed, step, disguised)
}

// appendText appends the stretches of valid UTF-8 in data that are long enough to hold a leak.
func appendText(out, data []byte) []byte {
	for start, i := 0, 0; i <= len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size < 2 {
			if i-start >= window {
				out = append(append(out, data[start:i]...), '\n')
			}
			start, size = i+1, 1
		}
		i += size
	}
	return out
}

// byteKinds and successors say which bytes can follow which in UTF-8, or in ASCII as UTF-16.
var byteKinds, successors = func() (kinds, next [256]uint8) {
	const printable, zero, lead, trail = 1, 2, 4, 8
	for c := range 256 {
		switch {
		case isPrintable(byte(c)):
			kinds[c], next[c] = printable, printable|zero|lead
		case c == 0:
			kinds[c], next[c] = zero, printable
		case c >= 0xC2 && c <= 0xF3:
			kinds[c], next[c] = lead, trail
		case c >= 0x80 && c <= 0xBF:
			kinds[c], next[c] = trail, printable|lead|trail
		}
	}
	return kinds, next
}()

func isPrintable(c byte) bool { return c >= ' ' && c <= '~' || c == '\n' || c == '\r' || c == '\t' }
