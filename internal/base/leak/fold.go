package leak

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns text in the form that markers are compared in: lower case and NFKC, with Cyrillic
// and Greek look-alikes and Unicode tag characters as ASCII, and without invisible characters.
func Fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	// One curly quote should not make all of a text take the slow way. Nothing composes with a space.
	var folded strings.Builder
	folded.Grow(len(text))
	for sentence := range strings.SplitAfterSeq(text, ". ") {
		folded.WriteString(foldSentence(sentence))
	}
	return folded.String()
}

func foldSentence(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	// Lowering can make a look-alike, and dropping a character can let its neighbours compose.
	lowered := strings.Map(func(r rune) rune { return unmask(unicode.ToLower(r)) }, toASCII(text))
	return norm.NFKC.String(lowered)
}

// toASCII undoes Unicode disguises and keeps letter case, which base64 needs.
func toASCII(text string) string {
	return strings.Map(unmask, norm.NFKC.String(strings.Map(unmask, text)))
}

// unmask returns the character that r passes for, or -1 if r cannot be seen.
func unmask(r rune) rune {
	const tags = 0xE0000
	switch {
	case r < utf8.RuneSelf:
		return r
	case r >= tags+' ' && r <= tags+'~':
		return r - tags
	case int(r) < len(lookAlikes) && lookAlikes[r] != 0:
		return rune(lookAlikes[r])
	case r == utf8.RuneError:
		return r
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	}
	return r
}

var lookAlikes = func() (table [0x530]byte) {
	for _, script := range [][2]string{
		{"АВСЕНІЈКМОРԚЅТԜХУҮӀ", "ABCEHIJKMOPQSTWXYYI"},       // Cyrillic
		{"авсԁеһніјкӏморԛѕтѵԝхуү", "abcdehhijklmopqstvwxyy"}, // Cyrillic
		{"ΑΒϹΕΗΙͿΚΜΝΟΡΤΧΥΖ", "ABCEHIJKMNOPTXYZ"},             // Greek
		{"αβϲεηιϳκορτυνχγ", "abcenijkoptuvxy"},               // Greek
		{"ɑɡıȷ", "agij"}, // Latin
	} {
		for i, r := range []rune(script[0]) {
			table[r] = script[1][i]
		}
	}
	return table
}()

func isASCII[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
