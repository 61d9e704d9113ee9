package secret

import (
	"iter"
	"strings"
)

var tokenByte = func() (table [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+/=.%~" {
		table[c] = true
	}
	return table
}()

func isToken(text string) bool {
	for i := range len(text) {
		if !tokenByte[text[i]] {
			return false
		}
	}
	return true
}

// tokens yields the stretches that are long enough to hold a key. Prose has few.
func tokens(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		// No token starts before from, so looking back from a window ahead skips most bytes.
		for from := 0; from+window <= len(text); {
			start, end := from+window, from+window
			for start > from && tokenByte[text[start-1]] {
				start--
			}
			if start > from {
				from = start
				continue
			}
			for end < len(text) && tokenByte[text[end]] {
				end++
			}
			if !yield(start, end) {
				return
			}
			from = end + 1
		}
	}
}

func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; part != ""; {
			at := strings.Index(text[from:], part)
			if at < 0 || !yield(from+at) {
				return
			}
			from += at + len(part)
		}
	}
}
