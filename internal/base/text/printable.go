// Package text handles text that comes from outside: it reads it, finds addresses in it,
// disguises it for a test, and makes it safe to show or to use as a file's name.
package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Line returns text on one line, cut to at most limit characters (0 for no limit). Terminal
// escapes, direction marks and other invisible characters are spelled out, so that they can
// neither act nor hide.
func Line(text string, limit int) string {
	if isPlainLine(text) && (limit <= 0 || len(text) <= limit) {
		return text
	}
	var b strings.Builder
	shown, gap := 0, false
	for _, r := range text {
		if unicode.IsSpace(r) {
			gap = shown > 0
			continue
		}
		piece, width := string(r), 1
		if !unicode.IsGraphic(r) {
			piece = fmt.Sprintf(`\u{%x}`, r)
			width = len(piece)
		}
		if gap {
			piece, width, gap = " "+piece, width+1, false
		}
		if limit > 0 && shown+width > limit {
			return b.String() + "…"
		}
		b.WriteString(piece)
		shown += width
	}
	return b.String()
}

// isPlainLine reports whether text is ASCII words with one space between them.
func isPlainLine(text string) bool {
	previous := byte(' ')
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == ' ' && previous == ' ' {
			return false
		}
		previous = c
	}
	return previous != ' '
}

// Count writes "1 trial" or "2 trials".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
