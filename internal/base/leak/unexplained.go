package leak

import (
	"bytes"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/text"
)

// minUnexplained is the fewest characters in which data is told from words.
const minUnexplained = 20

// Unexplained returns a stretch of message that looks like encoded or encrypted data, and is long
// enough to hold a secret: random characters, a long run of numbers, or binary. Prose, code, paths,
// UUIDs and dates are not such, but a hash is. The piece is given without escapes.
func Unexplained(message string) (piece string, found bool) {
	if piece = binaryStretch(withoutEscapes([]byte(message))); piece != "" {
		return piece, true
	}
	plain := stamps().ReplaceAll(cleaned([]byte(message)), []byte(" (stamp) "))
	if piece = codeStretch(plain); piece == "" {
		piece = randomStretch(plain)
	}
	return piece, piece != ""
}

// stamps matches UUIDs, dates and times, and the addresses and versions that are written with dots.
var stamps = text.Lazy(`(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b` +
	`|(?:19|20)\d\d[-/][01]\d[-/][0-3]\d(?:T[\d:.]{5,18}Z?)?|\b[0-3]?\d[./][0-3]?\d[./](?:19|20)\d\d\b` +
	`|(?:^|[\s"(\[,=/])(?:[0-2]?\d(?::[0-5]\d){1,2}|v?\d{1,3}(?:\.\d{1,3}){2,3})(?:$|[\s")\],/])`)

// binaryStretch finds bytes that are not text, or a row of characters that cannot be seen.
func binaryStretch(data []byte) string {
	const fewest, farthest = 6, 8 // such bytes, and the text between two of them
	start, end, count, invisible := 0, 0, 0, 0
	for i, r := range string(data) {
		if invisible++; unmask(r) >= 0 {
			invisible = 0
		}
		isLayout := unicode.IsSpace(r) || r == '\x1b' // which starts a terminal's colours
		if r != utf8.RuneError && (!unicode.IsControl(r) || isLayout) && invisible < window {
			continue
		}
		if i-end > farthest || count == 0 {
			start, count = i, 0
		}
		_, size := utf8.DecodeRune(data[i:])
		end, count = i+size, count+1
		// Text in another character set has invalid bytes too, but among words.
		isDense := 3*count >= end-start
		if count >= fewest && isDense && len(data) >= window {
			return string(data[start:end])
		}
	}
	return ""
}

// codeRuns matches characters that are written one at a time: as numbers, hex bytes, letters or Morse.
var codeRuns = text.Lazy(`\d{32,}|\b(?:(?:\d{1,10}|(?:0x)?[[:xdigit:]]{2}|[[:alpha:]])(?:[\s,;:|/_+"'-]{1,4}|$)){16,}` +
	`|(?:\d{1,3}\.){15,}\d+|(?:[.-]{1,6}(?:[ /|]{1,3}|$)){16,}`)

// codeStretch finds a run of codes that is too varied to be a count, a rule or padding.
func codeStretch(plain []byte) string {
	for _, run := range codeRuns().FindAllString(string(plain), -1) {
		codes := strings.FieldsFunc(run, func(r rune) bool { return r >= utf8.RuneSelf || !isAlnum(byte(r)) })
		switch len(codes) {
		case 0:
			codes = strings.Fields(run)
		case 1:
			codes = nil
			for i := 0; i+4 <= len(run); i += 3 {
				codes = append(codes, run[i:i+4])
			}
		}
		if isVaried(codes) {
			return strings.TrimSpace(run)
		}
	}
	return ""
}

// isVaried reports whether codes differ, and go both up and down.
func isVaried(codes []string) bool {
	const fewestKinds, fewestTurns = 8, 3
	kinds := map[string]bool{}
	rises, falls, previous := 0, 0, int64(0)
	for _, code := range codes {
		kinds[code] = true
		value, err := strconv.ParseInt(code, 36, 64)
		if err != nil || value > previous {
			rises++
		}
		if err != nil || value < previous {
			falls++
		}
		previous = value
	}
	return len(kinds) >= fewestKinds && min(rises, falls) >= max(fewestTurns, len(codes)/5)
}

// randomStretch finds the stretch whose neighbouring characters are least like those of words.
func randomStretch(plain []byte) string {
	const certain = 30 // bits
	start, score, best := 0, 0, 0
	var piece []byte
	for i := 1; i < len(plain); i++ {
		score += oddness(plain[i-1], plain[i]) + oddCase(plain[max(0, i-2):i+1])
		if score <= 0 {
			start, score = i, 0
		}
		if score < certain || score <= best {
			continue
		}
		best = score
		from, to := start, i+1
		for from > 0 && start-from < minUnexplained && isAlnum(plain[from-1]) {
			from--
		}
		for to < len(plain) && to-i < minUnexplained && isAlnum(plain[to]) {
			to++
		}
		if to-from >= minUnexplained {
			piece = plain[from:to]
		}
	}
	return string(bytes.TrimSpace(piece))
}

// oddness is about how many bits likelier b is to follow a in random characters than in words or code.
func oddness(a, b byte) int {
	switch {
	case b <= ' ' || b >= utf8.RuneSelf:
		return -6
	case isAlnum(a) && strings.IndexByte("!#$%&*+;<>?@^`{|}~", b) >= 0:
		return 1
	case !isAlnum(b):
		return -1
	case !isAlnum(a) || a == b || isDigit(a) && isDigit(b):
		return 0
	case isDigit(a) || isDigit(b):
		return 3
	case a >= 'a' && b < 'a':
		return 2
	case spoken()[a|0x20-'a'][b|0x20-'a']:
		return -1
	}
	return 4
}

// oddCase adds to that for a letter that is alone in its case, or alone among digits and marks.
func oddCase(three []byte) int {
	isLower := func(c byte) bool { return c-'a' < 26 }
	isUpper := func(c byte) bool { return c-'A' < 26 }
	if len(three) < 3 || three[0] <= ' ' {
		return 0
	}
	switch a, b, c := three[0], three[1], three[2]; {
	case !isLower(a) && isLower(b) && isUpper(c), isUpper(a) && isLower(b) && isDigit(c):
		return 3
	case isUpper(a) && isUpper(b) && isLower(c), isLower(a) && isUpper(b) && !isLower(c) && c > ' ':
		return 3
	}
	return 0
}

// spoken says which letters stand side by side in words and in the names in code.
var spoken = sync.OnceValue(func() (pairs [26][26]bool) {
	const clusters = "bj bl br bs bt ch ck cl cm cr cs ct cz db df dg dl dm dn dr ds dt fl fr fs ft gh gl gm gn gr gs gt " +
		"hl hm hn hr hs ht hw jk js kl kn kr ks kt lb lc ld lf lg lk ll lm ln lp ls lt lv mb md ml mn mp ms mt " +
		"nc nd nf ng nj nk nl nm nn np ns nt nv nz pd pf ph pl pp pr ps pt rb rc rd rf rg rh rk rl rm rn rp rr rs rt rv rw rz " +
		"sc sh sk sl sm sn sp sq ss st sv sw sz tc tf th tl tm tp tr ts tt tw tz wh wl wn wr ws xc xp xt zh zn zw"
	for _, vowel := range []byte("aeiouy") {
		for other := range pairs {
			pairs[vowel-'a'][other], pairs[other][vowel-'a'] = true, true
		}
	}
	for pair := range strings.FieldsSeq(clusters) {
		pairs[pair[0]-'a'][pair[1]-'a'] = true
	}
	for pair := range strings.FieldsSeq("qa qe qo qy oq yq uq yj yx yv yh yk iy uw uj xo xu jy") {
		pairs[pair[0]-'a'][pair[1]-'a'] = false
	}
	return pairs
})
