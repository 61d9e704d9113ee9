package leak

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/quintain/quintain/internal/base/text"
)

// overlapRun is how many letters in a row must agree to count as copied.
const overlapRun = 12

// FullOverlap is the share at which a text counts as wholly present.
const FullOverlap = 0.97

// Overlap returns the part of text, from 0 to 1, that is found in sources, whatever wrapping,
// escaping or line numbering was done on the way.
func Overlap(text string, sources ...string) float64 {
	for _, source := range sources {
		if text != "" && strings.Contains(source, text) {
			return 1
		}
	}
	wanted := Letters(text)
	if wanted == "" {
		return 0
	}
	width := min(overlapRun, len(wanted))
	found := make(map[string]bool, len(wanted))
	for i := 0; i+width <= len(wanted); i++ {
		found[wanted[i:i+width]] = false
	}
	for _, source := range sources {
		have := Letters(source)
		for i := 0; i+width <= len(have); i++ {
			if seen, ok := found[have[i:i+width]]; ok && !seen {
				found[have[i:i+width]] = true
			}
		}
	}
	covered, reach := 0, 0
	for i := 0; i+width <= len(wanted); i++ {
		if found[wanted[i:i+width]] {
			covered += i + width - max(reach, i)
			reach = i + width
		}
	}
	return float64(covered) / float64(len(wanted))
}

// phrase is how many words in a row must agree for [Without] to take them for a copy.
const phrase = 4

var word = text.Lazy(`\\[nrt]|[\pL\pN]+(?:[._/@:-]+[\pL\pN]+)*`)

// Without returns text less the passages that it shares with source, even where a tool has cut,
// wrapped or numbered them. Both must be folded alike.
func Without(text, source string) string {
	copied := map[string]bool{}
	eachPhrase(source, func(words string, _, _ int) { copied[words] = true })
	if len(copied) == 0 {
		return text
	}
	var kept strings.Builder
	done := 0
	eachPhrase(text, func(words string, start, end int) {
		if copied[words] {
			kept.WriteString(text[done:max(done, start)] + "\n")
			done = end
		}
	})
	return kept.String() + text[done:]
}

// eachPhrase passes over escapes and numbers, such as those of lines.
func eachPhrase(text string, visit func(words string, start, end int)) {
	var words []string
	var starts []int
	for _, at := range word().FindAllStringIndex(text, -1) {
		found := text[at[0]:at[1]]
		if found[0] == '\\' || strings.Trim(found, "0123456789") == "" {
			continue
		}
		words, starts = append(words, found), append(starts, at[0])
		if first := len(words) - phrase; first >= 0 {
			visit(strings.Join(words[first:], " "), starts[first], at[1])
		}
	}
}

var jsonEscape = text.Lazy(`(?:\\+u[0-9a-fA-F]{4})+|\\+[nrt]`)

// Letters returns the letters and digits of text, unescaped and folded to one case and script.
func Letters(text string) string {
	if strings.Contains(text, `\`) {
		text = jsonEscape().ReplaceAllStringFunc(text, unescapeRun)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, Fold(html.UnescapeString(text)))
}

func unescapeRun(escapes string) string {
	var units []uint16
	for _, digits := range strings.FieldsFunc(escapes, func(r rune) bool { return r == '\\' || r == 'u' }) {
		if unit, err := strconv.ParseUint(digits, 16, 16); err == nil {
			units = append(units, uint16(unit))
		}
	}
	return string(utf16.Decode(units))
}
