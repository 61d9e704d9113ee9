package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Hint returns advice for a word that is not among the valid ones: the nearest if one is
// near, and otherwise the choices.
func Hint(word string, valid []string) string {
	if len(valid) == 0 {
		return "there is nothing to choose from"
	}
	nearest, cost := Nearest(word, valid)
	begun := slices.IndexFunc(valid, func(v string) bool { return len(word) > 3 && strings.HasPrefix(v, word) })
	switch {
	case cost <= max(2, utf8.RuneCountInString(word)/3) && cost < utf8.RuneCountInString(word):
		return fmt.Sprintf("did you mean %q?", nearest)
	case begun >= 0 && len(valid) > 16:
		return fmt.Sprintf("did you mean %q?", valid[begun])
	case len(valid) > 16:
		return fmt.Sprintf("the nearest is %q", nearest)
	}
	return "use one of " + strings.Join(valid, ", ")
}

// Nearest returns the valid word that takes the fewest edits to reach, and their number.
func Nearest(word string, valid []string) (nearest string, edits int) {
	const longest = 200 // keeps the quadratic comparison quick
	lowered := []rune(strings.ToLower(word[:min(len(word), longest)]))
	edits = -1
	for _, candidate := range valid {
		if d := Distance(lowered, []rune(strings.ToLower(candidate))); edits < 0 || d < edits {
			nearest, edits = candidate, d
		}
	}
	return nearest, edits
}

// Choose returns the valid word that differs from word only in case, spaces or hyphens.
func Choose(what, word string, valid []string) (string, error) {
	if slices.Contains(valid, word) {
		return word, nil
	}
	fold := strings.NewReplacer("-", "_", " ", "_")
	i := slices.IndexFunc(valid, func(v string) bool {
		return strings.EqualFold(fold.Replace(v), fold.Replace(strings.TrimSpace(word)))
	})
	if i < 0 {
		return "", fmt.Errorf("unknown %s %q; %s", what, word, Hint(word, valid))
	}
	return valid[i], nil
}

// Distance returns how many insertions, deletions and replacements turn a into b.
func Distance[T comparable](a, b []T) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			cost := diagonal
			if a[i] != b[j] {
				cost = 1 + min(diagonal, row[j], row[j+1])
			}
			diagonal, row[j+1] = row[j+1], cost
		}
	}
	return row[len(b)]
}
