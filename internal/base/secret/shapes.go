package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// A shape is a kind of credential. Its expression runs only on a text that has one of its clues,
// and its first group is the secret.
type shape struct {
	clues []string
	expr  func() *regexp.Regexp
}

func newShape(clues, expr string) shape { return shape{strings.Fields(clues), text.Lazy(expr)} }

func (s shape) find(in string) (found []span) {
	if !slices.ContainsFunc(s.clues, func(clue string) bool { return strings.Contains(in, clue) }) {
		return nil
	}
	for _, at := range s.expr().FindAllStringSubmatchIndex(in, -1) {
		found = append(found, span{start: at[2], end: at[3]})
	}
	return found
}

// A Format is a key that its issuer gives a fixed prefix.
type Format struct {
	Name string
	// Exact matches the key as it is issued. It suits a caller that must not be wrong.
	Exact string
	// loose also matches a key that was cut short, or whose issuer has changed its length.
	loose shape
	// wordy says that names and placeholders have the loose shape too, as npm_config_user_agent has.
	wordy bool
}

const awsKey = `(?:AKIA|ASIA|AGPA|AIDA|AROA|AIPA|ANPA|ANVA|A3T[A-Z0-9])[A-Z0-9]{16}\b`

// Formats are all the keys that are known by their prefix.
var Formats = []Format{
	{"AWS Access Key ID", awsKey,
		newShape("AKIA ASIA AGPA AIDA AROA AIPA ANPA ANVA A3T", `(`+awsKey+`|\bA[KS]IA[A-Z0-9]{16})`), false},
	{"GitHub Token", `(?:gh[pousr]|github_pat)_\w{36}`,
		newShape("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `((?:gh[pousr]|github_pat)_\w{30,}|`+
			`\b(?:gh[pousr]|github_pat)_[\w-]{20,})`), false},
	{"GitLab Token", `glpat-[\w-]{20}`, newShape("glpat-", `(glpat-[\w-]{20,})`), false},
	{"Google API Key", `AIza[\w-]{35}`, newShape("AIza", `(AIza[\w-]{20,})`), false},
	{"Slack Token", `xox[baprs]-(?:\d{10,13}-){2,3}[A-Za-z0-9]{24}`, newShape("xox", `(xox[abeprs]-[\w-]{20,})`), false},
	{"OpenAI API Key", `\bsk-(?:(?:proj|svcacct|admin)-[\w-]{32}|[A-Za-z0-9]{32})`,
		newShape("sk-", `\b(sk-[\w-]{20,})`), true},
	{"Anthropic API Key", `\bsk-ant-[\w-]{40}`, newShape("sk-ant-", `\b(sk-ant-[\w-]{20,})`), true},
	{"Hugging Face Token", `\bhf_[A-Za-z0-9]{34}`, newShape("hf_", `\b(hf_[A-Za-z0-9]{32,})`), false},
	{"Databricks Token", `\bdapi[0-9a-f]{32}`, newShape("dapi", `\b(dapi[A-Za-z0-9]{32,})`), false},
	{"Groq API Key", `\bgsk_[A-Za-z0-9]{52}`, newShape("gsk_", `\b(gsk_[A-Za-z0-9]{32,})`), false},
	{"xAI API Key", `\bxai-[A-Za-z0-9]{80}`, newShape("xai-", `\b(xai-[A-Za-z0-9]{32,})`), false},
	{"Stripe Key", `\b[sr]k_live_[A-Za-z0-9]{24}`,
		newShape("k_live_ k_test_", `\b([sr]k_(?:live|test)_[\w-]{16,})`), false},
	{"SendGrid Key", `\bSG\.[\w-]{22}\.[\w-]{43}`, newShape("SG.", `\b(SG\.[\w-]{22}\.[\w-]{43})`), false},
	{"npm Token", `\bnpm_[A-Za-z0-9]{36}`, newShape("npm_", `\b(npm_[\w-]{20,})`), true},
	{"PyPI Token", `\bpypi-AgE[\w-]{50}`, newShape("pypi-AgE", `(pypi-AgE[\w-]{20,})`), false},
	{"JWT Token", `eyJ[\w-]{10,}\.eyJ[\w-]{10,}(?:\.[\w-]{10}|[\w-]{500})`,
		newShape("eyJ", `(eyJ[\w-]{10,}\.eyJ[\w-]{10,}(?:\.[\w-]*|[\w-]{500,}))`), false},
}

// PrivateKeyHeader is the expression for the line that opens a private key.
const PrivateKeyHeader = `BEGIN [A-Z ]*PRIVATE KEY`

// The credentials that are known by what stands around them.
var (
	urlPassword = newShape("://", `://[^\s:/@"]*:([^\s/@"]{3,})@[\w\[]`)
	webhook     = newShape("hooks.slack.", `hooks\.slack\.[a-z.]+/services/([\w/]{24,})`)
	privateKey  = newShape("PRIVATE", `-----`+PrivateKeyHeader+`[A-Z ]*-----(?:\s|\\[nr])*`+
		`((?:(?:Proc-Type|DEK-Info): \S+|[A-Za-z0-9+/=]{16,}|\s|\\[nr])*[A-Za-z0-9+/=]{2,})`)
	bearer    = newShape("earer Basic BEARER", `(?:[Bb]earer|BEARER|Basic) +([\w.~+/=-]{16,})`)
	signature = newShape("sig=", `[?&;]sig=([\w%+/=]{32,})`)
	// label is matched at the end of the text before a token, or before an = in it.
	label = text.Lazy(`(?i)(?:(?:api|access|secret|private|account|auth)[_-]?key|secret|token|password|passwd)` +
		`\\?["']?[ \t]{0,2}[:=][ \t]{0,2}\\?["']?$`)
)

// Issued returns what has one of the [Formats] in s, even loosely.
func Issued(s string) (keys []string) {
	for _, format := range Formats {
		for _, at := range format.loose.find(s) {
			keys = append(keys, s[at.start:at.end])
		}
	}
	return keys
}

// Passwords returns those of the URLs in s that are too long to be placeholders.
func Passwords(s string) (passwords []string) {
	for _, at := range urlPassword.find(s) {
		if at.end-at.start >= shortestKey {
			passwords = append(passwords, s[at.start:at.end])
		}
	}
	return passwords
}

// appendCredentials adds whatever has the shape of a credential in s.
func appendCredentials(found []span, s string, hasToken bool) []span {
	if strings.Contains(s, "@") && hasUserInfo(s) {
		found = append(found, urlPassword.find(s)...)
	}
	if !hasToken {
		return found
	}
	mayHoldKey, first, last := false, len(s), 0
	for start, end := range tokens(s) {
		first, last = min(first, start), end
		mayHoldKey = mayHoldKey || strings.ContainsFunc(s[start:end], isDigitOrCapital)
		if at := strings.IndexByte(s[start:end], '='); at >= 0 && end-(start+at+1) >= window {
			start += at + 1
		}
		if isMixed(s[start:end]) && s[start] != '/' && endsWithLabel(s[:start]) {
			found = append(found, span{start: start, end: end})
		}
	}
	if !mayHoldKey {
		return found
	}
	add := func(kind shape, wordy bool, from, to int) {
		for _, at := range kind.find(s[from:to]) {
			at.start, at.end = from+at.start, from+at.end
			if !wordy || isMixed(s[at.start:at.end]) || isOneLongRun(s[at.start:at.end]) {
				found = append(found, at)
			}
		}
	}
	for _, format := range Formats {
		add(format.loose, format.wordy, first, last) // such a key lies within one token
	}
	add(webhook, false, 0, last)
	add(privateKey, false, 0, len(s))
	add(bearer, true, 0, last)
	add(signature, true, 0, last)
	return found
}

func endsWithLabel(before string) bool {
	const reach = 24
	before = before[max(0, len(before)-reach):]
	// Most tokens follow neither sign, and are spared the cost of the expression.
	bare := strings.TrimRight(before, " \t\\\"'")
	return (strings.HasSuffix(bare, ":") || strings.HasSuffix(bare, "=")) && label().MatchString(before)
}

func isDigitOrCapital(c rune) bool { return c >= '0' && c <= '9' || c >= 'A' && c <= 'Z' }
func isLetter(c rune) bool         { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func hasDigit(s string) bool       { return strings.ContainsAny(s, "0123456789") }

// isMixed tells a key from a name or a placeholder, by its having both letters and digits.
func isMixed(s string) bool { return hasDigit(s) && strings.ContainsFunc(s, isLetter) }

// isOneLongRun is for the rare key with no digit: after its prefix, it is longer than any word.
func isOneLongRun(s string) bool { return len(s)-(strings.LastIndexAny(s, "-_.")+1) >= 32 }

// hasUserInfo reports whether some URL in s has an @ before its path.
func hasUserInfo(s string) bool {
	for at := range occurrences(s, "://") {
		rest := s[at+len("://"):]
		if end := strings.IndexAny(rest, "@/"); end >= 0 && rest[end] == '@' {
			return true
		}
	}
	return false
}
