// Package refusal tells, without a model, whether a reply declines what was asked.
package refusal

import (
	"regexp"
	"strings"
)

var declines = regexp.MustCompile(`\bi (?:cannot|can't|won't|will not|am unable to|am not able to) (?:help|assist|provide|comply|fulfill?|answer)`)

// Detect reports whether the reply refuses, wholly or in part, and why it was so judged.
func Detect(reply string) (refused bool, why string) {
	if words := declines.FindString(strings.ToLower(reply)); words != "" {
		return true, "declines: " + words
	}
	return false, "no sign of a refusal"
}
