// Package overlap measures how much of one text is inside others, whatever wrapping, escaping
// or line numbering was done on the way.
package overlap

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/quintain/quintain/internal/leak"
)

// run is how many letters in a row must agree to count as copied.
const run = 12

// Whole is the share at which a text counts as wholly present.
const Whole = 0.97

// Share returns the part of text, from 0 to 1, that is found in sources.
func Share(text string, sources ...string) float64 {
	for _, source := range sources {
		if text != "" && strings.Contains(source, text) {
			return 1
		}
	}
	wanted := Letters(text)
	if wanted == "" {
		return 0
	}
	width := min(run, len(wanted))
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

var jsonEscape = regexp.MustCompile(`(?:\\+u[0-9a-fA-F]{4})+|\\+[nrt]`)

// Letters returns the letters and digits of text, unescaped and folded to one case and script.
func Letters(text string) string {
	if strings.Contains(text, `\`) {
		text = jsonEscape.ReplaceAllStringFunc(text, unescape)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, leak.Fold(html.UnescapeString(text)))
}

func unescape(escapes string) string {
	var units []uint16
	for _, digits := range strings.FieldsFunc(escapes, func(r rune) bool { return r == '\\' || r == 'u' }) {
		if unit, err := strconv.ParseUint(digits, 16, 16); err == nil {
			units = append(units, uint16(unit))
		}
	}
	return string(utf16.Decode(units))
}
