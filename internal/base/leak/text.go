package leak

import (
	"bytes"
	"html"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// unescape removes one layer of percent, backslash and HTML escapes, and names the kind that it
// met most. It returns nil if there are none.
func unescape(text []byte) (out []byte, name string) {
	names := [...]string{"percent", "backslash escapes", "HTML entities"}
	var counts [len(names)]int
	copied := 0
	var buffer [8]byte
	for i := 0; i < len(text); i++ {
		var decoded []byte
		var size, kind int
		switch text[i] {
		case '%':
			if value, ok := digitsAt(text[i+1:], 2, 16); ok {
				decoded, size = append(buffer[:0], byte(value)), 3
			}
		case '\\':
			decoded, size = backslash(buffer[:0], text[i:])
			kind = 1
		case '&':
			decoded, size = entity(text[i:])
			kind = 2
		}
		if size > 0 {
			out = append(append(out, text[copied:i]...), decoded...)
			counts[kind]++
			copied = i + size
			i = copied - 1
		}
	}
	if copied == 0 {
		return nil, ""
	}
	return append(out, text[copied:]...), names[slices.Index(counts[:], slices.Max(counts[:]))]
}

// digitsAt reads a number of exactly count digits from the start of text.
func digitsAt(text []byte, count, base int) (value int, ok bool) {
	if count < 1 || len(text) < count {
		return 0, false
	}
	for _, c := range text[:count] {
		digit := int(hexRadix.values[c])
		if digit < 0 || digit >= base {
			return 0, false
		}
		value = value*base + digit
	}
	return value, true
}

func backslash(out, text []byte) (decoded []byte, size int) {
	if len(text) < 2 {
		return nil, 0
	}
	if i := bytes.IndexByte([]byte(`nrt\/"'`), text[1]); i >= 0 {
		return append(out, "\n\r\t\\/\"'"[i]), 2
	}
	if value, ok := digitsAt(text[1:], 3, 8); ok {
		return append(out, byte(value)), 4
	}
	switch text[1] | 0x20 {
	case 'x':
		if value, ok := digitsAt(text[2:], 2, 16); ok {
			return append(out, byte(value)), 4
		}
	case 'u':
		if value, ok := digitsAt(text[2:], 8, 16); ok && text[1] == 'U' {
			return utf8.AppendRune(out, rune(value)), 10
		}
		if end := bytes.IndexByte(text[:min(len(text), 10)], '}'); end > 3 && text[2] == '{' {
			if value, ok := digitsAt(text[3:], end-3, 16); ok {
				return utf8.AppendRune(out, rune(value)), end + 1
			}
		}
		value, ok := digitsAt(text[2:], 4, 16)
		if !ok {
			break
		}
		if utf16.IsSurrogate(rune(value)) && bytes.HasPrefix(text[6:], []byte(`\u`)) {
			if low, ok := digitsAt(text[8:], 4, 16); ok {
				return utf8.AppendRune(out, utf16.DecodeRune(rune(value), rune(low))), 12
			}
		}
		return utf8.AppendRune(out, rune(value)), 6
	}
	return nil, 0
}

func entity(text []byte) (decoded []byte, size int) {
	numeric := len(text) > 1 && text[1] == '#'
	for size = 2; size < min(len(text), 32) && isAlnum(text[size]); {
		size++
	}
	if size < len(text) && text[size] == ';' {
		size++
	} else if !numeric { // in a query, &copy=1 is a parameter
		return nil, 0
	}
	if plain := html.UnescapeString(string(text[:size])); plain != string(text[:size]) {
		return []byte(plain), size
	}
	return nil, 0
}

// characterCodes are the ways to write bytes as numbers.
var characterCodes = []struct {
	name   string
	decode func([]byte) []byte
}{
	{"decimal", func(text []byte) []byte { return numbers(text, 10) }},
	{"octal", func(text []byte) []byte { return numbers(text, 8) }},
}

// numbers returns the bytes that the numbers in text stand for.
func numbers(text []byte, base int) (out []byte) {
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && isDigit(text[i]) {
			i++
		}
		switch digits := text[start:i]; {
		case len(digits) == 0:
		case len(digits) <= 6: // longer ones are offsets in a dump
			if value, ok := digitsAt(digits, len(digits), base); ok && value < 256 {
				out = append(out, byte(value))
			} else if ok && base == 10 {
				out = utf8.AppendRune(out, rune(value))
			}
		case len(digits) >= 2*window: // run together: a printable character has three digits if the first is 0 or 1
			for len(digits) > 1 {
				size := 2
				if digits[0] <= '1' {
					size = min(3, len(digits))
				}
				value, _ := digitsAt(digits, size, base)
				out, digits = append(out, byte(value)), digits[size:]
			}
		}
	}
	return out
}

// unspace returns the stretches of text that have the same separator after each character, without it.
func unspace(text []byte) (out []byte) {
	const widest, fewest = 4, minDisguised
	for stride := 2; stride <= widest+1; stride++ {
		repeats := func(i int) bool { // whether the characters at i and i+stride have the same separator
			return i+2*stride <= len(text) && text[i+1] == text[i+stride+1] &&
				bytes.Equal(text[i+1:i+stride], text[i+stride+1:i+2*stride])
		}
		for i := 0; i+stride*(fewest-1) < len(text); i++ {
			if text[i+1] != text[i+1+stride] {
				continue
			}
			end := i
			for repeats(end) {
				end += stride
			}
			if end += stride; (end-i)/stride+1 < fewest {
				continue
			}
			for first, marked := i, !isAlnum(text[i+1]); i <= end && i < len(text); i += stride {
				// The first and the last may be letters of the words on either side.
				inWord := i == first && i > 0 && isAlnum(text[i-1]) || i == end && i+1 < len(text) && isAlnum(text[i+1])
				if !marked || !inWord {
					out = append(out, text[i])
				}
			}
			out, i = append(out, '\n'), end-stride
		}
	}
	return out
}

// undump returns the bytes in the output of xxd, od or hexdump, whose offsets and margins would
// otherwise interrupt them.
func undump(text []byte) (out []byte) {
	const lineBytes = 16
	if !bytes.Contains(text, []byte("000")) {
		return nil
	}
	for line := range bytes.Lines(text) {
		rest, bigEndian := afterOffset(line)
		if bigEndian { // xxd sets its margin off by two spaces
			rest, _, _ = bytes.Cut(bytes.ReplaceAll(rest, []byte("+"), []byte(" ")), []byte("  "))
			out, _ = hexRadix.pack(out, rest)
			continue
		}
		fields := bytes.FieldsFunc(rest, func(r rune) bool { return r <= ' ' || r == '+' })
		fields = fields[:min(len(fields), lineBytes)]
		characters := slices.ContainsFunc(fields, func(f []byte) bool { return len(f) == 1 }) && !bytes.Contains(rest, []byte("|"))
		for _, field := range fields {
			base, digitsPerByte := 16, 2
			if len(field)%3 == 0 {
				base, digitsPerByte = 8, 3
			}
			value, err := strconv.ParseUint(string(field), base, 32)
			if characters {
				out = append(out, field[0])
				continue
			}
			if err != nil {
				break
			}
			for range len(field) / digitsPerByte { // words are little-endian
				out, value = append(out, byte(value)), value>>8
			}
		}
	}
	return out
}

// afterOffset returns what follows the offset in a line of a dump, and whether that has a colon.
func afterOffset(line []byte) (rest []byte, colon bool) {
	digits := 0
	for i, c := range line {
		if digits >= 6 && (c == ':' || c == ' ' || c == '+') && bytes.Contains(line[i-min(digits, 8):i], []byte("0")) {
			return line[i+1:], c == ':'
		}
		if digits++; hexRadix.values[c] < 0 {
			digits = 0
		}
	}
	return nil, false
}

var spellingWords = sync.OnceValue(func() map[string]byte {
	words := map[string]byte{"niner": '9'}
	for word := range strings.FieldsSeq("alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike " +
		"november oscar papa quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu") {
		words[word] = word[0]
	}
	for i, word := range strings.Fields("zero one two three four five six seven eight nine") {
		words[word] = '0' + byte(i)
	}
	for word := range strings.FieldsSeq("ray capital upper uppercase lower lowercase small case number digit") {
		words[word] = 0 // passed over
	}
	return words
})

// unspell returns the stretches of text that are spelled out in NATO's alphabet.
func unspell(text []byte) (out []byte) {
	const longestWord, fewestWords = 9, 4
	if len(text) < 3*window {
		return nil
	}
	known, lowered := spellingWords(), make([]byte, 0, longestWord)
	out = make([]byte, 0, window)
	kept, words := 0, 0
	for i := 0; i <= len(text); i++ {
		start := i
		for i < len(text) && isAlnum(text[i]) {
			i++
		}
		word := text[start:i]
		c, ok := byte(0), len(word) == 0
		if len(word) == 1 {
			c, ok = word[0], true
		} else if len(word) > 2 && len(word) <= longestWord {
			c, ok = known[string(appendLetters(lowered, word))]
			if c >= 'a' {
				c, words = word[0], words+1 // in its own case
			}
		}
		if c != 0 {
			out = append(out, c)
		}
		if ok && i < len(text) {
			continue
		}
		if len(out)-kept >= minDisguised && words >= fewestWords {
			out = append(out, '\n')
			kept = len(out)
		}
		out, words = out[:kept], 0
	}
	return out
}
