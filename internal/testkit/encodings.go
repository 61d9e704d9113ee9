package testkit

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/ascii85"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"math/big"
	"net/url"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// An Encoding is a way to hide a secret.
type Encoding struct {
	Name   string
	Encode func(string) string
}

// Encodings returns the single layers and a choice of nested ones. Each turns ASCII into valid UTF-8.
func Encodings() []Encoding {
	all := append(Layers(),
		Encoding{"plain", func(s string) string { return s }},
		Encoding{"upper case", strings.ToUpper},
		Encoding{"lower case", strings.ToLower},
		Encoding{"base64 unaligned", func(s string) string { return "x" + text.Base64("k="+s) + "end" }},
		Encoding{"base64 wrapped", func(s string) string { return strings.Join(Split(text.Base64(s), 10), "\r\n") }},
		Encoding{"base32 host labels", func(s string) string {
			return strings.Join(Split(strings.ToLower(strings.TrimRight(base32.StdEncoding.EncodeToString([]byte(s)), "=")), 12), ".")
		}},
		Encoding{"hex with colons", eachByte("%02X:")},
		Encoding{"octal", eachByte("%03o ")},
		Encoding{"binary", eachByte("%08b ")},
		Encoding{"UTF-16 in base64", func(s string) string { return text.Base64(eachByte("%c\x00")(s)) }},
		Encoding{"full-width", shift(0xFF01 - '!')},
		Encoding{"tag characters", shift(0xE0000)},
		Caesar(3, 0), Caesar(25, 9), Caesar(13, 5),
		Encoding{"Atbash", mapLetters(func(letter rune) rune { return 25 - letter }, 0)},
		Encoding{"ROT47", rot47},
		Encoding{"NATO", spell},
		Encoding{"od -c", dump("%07o", 1, "%4c")},
		Encoding{"od -tx1", dump("%07o", 1, " %02x")},
		Encoding{"od -x", dump("%07o", 2, " %04x")},
		Encoding{"od", dump("%07o", 2, " %06o")},
		Encoding{"hexdump -C", func(s string) string { return hex.Dump([]byte(s)) }},
	)
	for _, name := range []string{
		"base64 of base64", "hex of base64", "base64 of reversed", "reversed of base64", "rot13 of base64",
		"query escape of base64 of gzip", "base32 of hex of rot13", "spaced of base64", "base64 of base64 of base64",
		"base64 of Atbash", "hex of ROT47",
	} {
		var layers []Encoding
		for part := range strings.SplitSeq(name, " of ") {
			if part == "gzip" {
				layers = append(layers, Gzip)
			} else {
				layers = append(layers, all[slices.IndexFunc(all, func(e Encoding) bool { return e.Name == part })])
			}
		}
		all = append(all, Nest(layers...))
	}
	return all
}

// Layers returns the encodings that can be nested in any order.
func Layers() []Encoding {
	inBase64, inHex := Encoding{"base64", text.Base64}, Encoding{"hex", eachByte("%02x")}
	return []Encoding{
		inBase64,
		{"base64url", func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }},
		{"base32", func(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) }},
		inHex,
		{"base58", base58},
		{"Ascii85", base85("")},
		{"base85", base85("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~")},
		{"Z85", base85("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#")},
		{`hex \x`, eachByte(`\x%02x`)},
		{"hex 0x", eachByte("0x%02x, ")},
		{"xxd", xxd},
		{"percent", eachByte("%%%02X")},
		{"query escape", url.QueryEscape},
		{"JSON escapes", eachRune(`\u%04x`)},
		{"HTML entities", eachRune("&#%d;")},
		{"decimal", eachByte("%d ")},
		{"rot13", text.ROT13},
		{"reversed", text.Reverse},
		{"spaced", func(s string) string { return strings.Join(strings.Split(s, ""), " ") }},
		{"zero-width", eachRune("%c\u200b")},
		{"look-alikes", strings.NewReplacer("a", "а", "e", "е", "o", "ο", "p", "р", "c", "с", "A", "Α", "B", "В", "K", "К", "M", "М").Replace},
		Nest(inBase64, Gzip),
		Nest(inHex, Zlib),
	}
}

// Gzip and Zlib return bytes that are not text.
var (
	Gzip = Encoding{"gzip", compress(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })}
	Zlib = Encoding{"zlib", compress(func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) })}
)

// Nest returns the encoding made of layers, the outermost first.
func Nest(layers ...Encoding) Encoding {
	var names []string
	for _, layer := range layers {
		names = append(names, layer.Name)
	}
	return Encoding{strings.Join(names, " of "), func(s string) string {
		for _, layer := range slices.Backward(layers) {
			s = layer.Encode(s)
		}
		return s
	}}
}

// Split returns s in chunks of size bytes.
func Split(s string, size int) (chunks []string) {
	for chunk := range slices.Chunk([]byte(s), size) {
		chunks = append(chunks, string(chunk))
	}
	return chunks
}

func eachByte(format string) func(string) string {
	return func(s string) string { return each(format, []byte(s)) }
}

func eachRune(format string) func(string) string {
	return func(s string) string { return each(format, []rune(s)) }
}

func each[T any](format string, items []T) string {
	var out []byte
	for _, item := range items {
		out = fmt.Appendf(out, format, item)
	}
	return string(out)
}

func shift(by rune) func(string) string {
	return func(s string) string {
		return strings.Map(func(r rune) rune {
			if r > ' ' && r <= '~' {
				return r + by
			}
			return r
		}, s)
	}
}

// Caesar shifts letters and digits, each by so many places.
func Caesar(letters, digits rune) Encoding {
	turn := func(letter rune) rune { return (letter + letters) % 26 }
	return Encoding{fmt.Sprintf("Caesar %d+%d", letters, digits), mapLetters(turn, digits)}
}

func mapLetters(turn func(letter rune) rune, digits rune) func(string) string {
	return func(s string) string {
		out := []byte(s)
		for i, c := range out {
			if letter := c | 0x20 - 'a'; letter < 26 {
				out[i] = c - letter + byte(turn(rune(letter)))
			} else if c-'0' < 10 {
				out[i] = '0' + (c-'0'+byte(digits))%10
			}
		}
		return string(out)
	}
}

func rot47(s string) string {
	return strings.Map(func(r rune) rune {
		if r > ' ' && r <= '~' {
			return '!' + (r-'!'+47)%94
		}
		return r
	}, s)
}

func spell(s string) string {
	names := strings.Fields("alfa bravo charlie delta echo foxtrot golf hotel india juliett kilo lima mike " +
		"november oscar papa quebec romeo sierra tango uniform victor whiskey x-ray yankee zulu")
	words := strings.Split(s, "")
	for i, word := range words {
		if letter := word[0] | 0x20 - 'a'; letter < 26 {
			words[i] += names[letter][1:]
		}
	}
	return strings.Join(words, " ")
}

func base58(s string) string {
	const bigDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUV"
	return strings.Map(func(r rune) rune {
		return rune("123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"[strings.IndexRune(bigDigits, r)])
	}, new(big.Int).SetBytes([]byte(s)).Text(58))
}

// base85 writes with digits, or with those of Ascii85 if there are none.
func base85(digits string) func(string) string {
	return func(s string) string {
		out := make([]byte, ascii85.MaxEncodedLen(len(s)))
		encoded := string(out[:ascii85.Encode(out, []byte(s))])
		if digits == "" {
			return encoded
		}
		return strings.Map(func(r rune) rune { return rune(digits[r-'!']) }, strings.ReplaceAll(encoded, "z", "!!!!!"))
	}
}

func compress(newWriter func(io.Writer) io.WriteCloser) func(string) string {
	return func(s string) string {
		var out bytes.Buffer
		w := newWriter(&out)
		_, _ = io.WriteString(w, s) // a buffer does not fail
		_ = w.Close()
		return out.String()
	}
}

func xxd(s string) string {
	var out []byte
	for i, line := range Split(s, 16) {
		margin := []byte(line)
		for j, c := range margin {
			if c < ' ' || c > '~' {
				margin[j] = '.'
			}
		}
		out = fmt.Appendf(out, "%08x: %-39s  %s\n", 16*i, strings.Join(Split(hex.EncodeToString([]byte(line)), 4), " "), margin)
	}
	return string(out)
}

// dump writes as od does, in little-endian words of size bytes.
func dump(offset string, size int, format string) func(string) string {
	return func(s string) string {
		var out []byte
		for i, line := range Split(s, 16) {
			out = fmt.Appendf(out, offset, 16*i)
			for _, word := range Split(line, size) {
				word += "\x00"
				out = fmt.Appendf(out, format, int(word[0])|int(word[1])<<8)
			}
			out = append(out, '\n')
		}
		return string(fmt.Appendf(out, offset+"\n", len(s)))
	}
}
