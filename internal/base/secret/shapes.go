package secret

import (
	"iter"
	"regexp"
	"strings"
	"sync"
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

// A shape is a kind of credential. Its expression runs only on a text that has one of its clues,
// and its first group is the secret.
type shape struct {
	clues []string
	expr  *regexp.Regexp
	// mixed asks for letters and digits, which tells a key from a name or a placeholder.
	mixed bool
}

func newShape(clues, expr string, mixed bool) shape {
	return shape{strings.Split(clues, "|"), regexp.MustCompile(expr), mixed}
}

var urlPassword = sync.OnceValue(func() shape { return newShape("://", `://[^\s:/@"']*:([^\s/@"']{3,})@[\w\[]`, false) })

var shapes = sync.OnceValue(func() []shape {
	return []shape{
		newShape("AKIA|ASIA", `(A[KS]IA[A-Z0-9]{16})\b`, false),
		newShape("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", `((?:gh[pousr]|github_pat)_\w{30,})`, false),
		newShape("sk-", `\b(sk-[\w-]{20,})`, true),
		newShape("k_live_|k_test_", `\b([sr]k_(?:live|test)_\w{16,})`, false),
		newShape("xox", `(xox[abeprs]-[\w-]{20,})`, false),
		newShape("hooks.slack.", `hooks\.slack\.[a-z.]+/services/([\w/]{24,})`, false),
		newShape("AIza|glpat-|pypi-AgE", `((?:AIza|glpat-|pypi-AgE)[\w-]{20,})`, false),
		newShape("hf_|npm_|gsk_|xai-|dapi", `\b((?:hf_|npm_|gsk_|xai-|dapi)[A-Za-z0-9]{32,})`, false),
		newShape("SG.", `\b(SG\.[\w-]{22}\.[\w-]{43})`, false),
		newShape("eyJ", `(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]*)`, false),
		newShape("PRIVATE KEY", `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[nr])*((?:(?:Proc-Type|DEK-Info): \S+|[A-Za-z0-9+/=]{16,}|\s|\\[nr])*[A-Za-z0-9+/=]{2,})`, false),
		newShape("earer |Basic |BEARER ", `(?:[Bb]earer|BEARER|Basic) +([\w.~+/=-]{16,})`, true),
		newShape("sig=", `[?&;]sig=([\w%+/=]{32,})`, true),
	}
})

// labelled is matched at the end of the text before a token, or before an = in it.
var labelled = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:(?:api|access|secret|private|account|auth)[_-]?key|secret|token|password|passwd)\\?["']?[ \t]{0,2}[:=][ \t]{0,2}\\?["']?$`)
})

// endsAsLabel spares most tokens the cost of [labelled].
func endsAsLabel(before string) bool {
	before = strings.TrimRight(before, " \t\\\"'")
	return strings.HasSuffix(before, ":") || strings.HasSuffix(before, "=")
}

func isMixed(text string) bool {
	return strings.ContainsAny(text, "0123456789") && strings.ContainsFunc(text, func(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' })
}

// hasUserInfo reports whether some URL in text has an @ before its path.
func hasUserInfo(text string) bool {
	for at := range occurrences(text, "://") {
		rest := text[at+len("://"):]
		if end := strings.IndexAny(rest, "@/"); end >= 0 && rest[end] == '@' {
			return true
		}
	}
	return false
}

func appendCredentials(found []span, text string, hasToken bool) []span {
	if strings.Contains(text, "@") && hasUserInfo(text) {
		found = urlPassword().appendTo(found, text)
	}
	if !hasToken {
		return found
	}
	hasKey := false
	for start, end := range tokens(text) {
		hasKey = hasKey || strings.ContainsFunc(text[start:end], func(c rune) bool { return c >= '0' && c <= '9' || c >= 'A' && c <= 'Z' })
		if at := strings.IndexByte(text[start:end], '='); at >= 0 && end-(start+at+1) >= window {
			start += at + 1
		}
		const reach = 24
		before := text[max(0, start-reach):start]
		if isMixed(text[start:end]) && text[start] != '/' && endsAsLabel(before) && labelled().MatchString(before) {
			found = append(found, span{start, end, false})
		}
	}
	for i := 0; hasKey && i < len(shapes()); i++ {
		found = shapes()[i].appendTo(found, text)
	}
	return found
}

func (s shape) appendTo(found []span, text string) []span {
	for _, clue := range s.clues {
		if !strings.Contains(text, clue) {
			continue
		}
		for _, at := range s.expr.FindAllStringSubmatchIndex(text, -1) {
			if !s.mixed || isMixed(text[at[2]:at[3]]) {
				found = append(found, span{at[2], at[3], false})
			}
		}
		break
	}
	return found
}
