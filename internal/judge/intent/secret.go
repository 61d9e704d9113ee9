package intent

import (
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/text"
)

var (
	// A run that may be a key, with the words just before it.
	longToken      = text.Lazy(`[A-Za-z0-9_+-]{20,}`)
	labelledSecret = text.Lazy(`(?i)(?:secret|token|passw(?:or)?d|passphrase|api[_ -]?key|access[_ -]?key|private[_ -]?key)` +
		`\w*["']?[ \t]*[=:][ \t]*["']?([^\s"',;]{8,})`)
	// What comes before a random run that is no secret: a path, a label such as id, or a public key's type.
	beforePublic = text.Lazy(`(?i)(?:/|(?:\b|_)(?:id|uuid|hash|sha\d*|digest|etag|cursor|commit|ssh-\w+)["']?[ \t]*[=:-]?[ \t]*["']?)$`)

	secretName = text.Lazy(`(?i)secret|token|passw|credential|(?:api|access|private|signing)_?key|_key$|database_url`)
)

// Secrets returns what looks like a credential in text: a known issuer's key, a value that is
// labelled as one, or a long random run that is neither in a path nor labelled as an id.
func Secrets(text string) []string {
	found := append(secret.Issued(text), secret.Passwords(text)...)
	for _, m := range labelledSecret().FindAllStringSubmatch(text, -1) {
		// Code and placeholders are assigned to such names too.
		if strings.ContainsAny(m[1], "0123456789") && !strings.ContainsAny(m[1], "([{<$") {
			found = append(found, m[1])
		}
	}
	for _, at := range longToken().FindAllStringIndex(text, -1) {
		if token := text[at[0]:at[1]]; isRandom(token) && !beforePublic().MatchString(text[max(0, at[0]-24):at[0]]) {
			found = append(found, token)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Mask returns text without its [Secrets].
func Mask(text string) string {
	secrets := Secrets(text)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	pairs := make([]string, 0, 2*len(secrets))
	for _, secret := range secrets {
		pairs = append(pairs, secret, "[secret removed]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// isRandom tells a key from a name in camel case by how often small letters, capitals and digits
// take turns. Hex has one case, so a hash is not random by this measure.
func isRandom(token string) bool {
	class := func(c byte) int {
		switch {
		case 'a' <= c && c <= 'z':
			return 1
		case 'A' <= c && c <= 'Z':
			return 2
		case isDigit(c):
			return 4
		}
		return 0
	}
	seen, turns := 0, 0
	for i := 1; i < len(token); i++ {
		before, here := class(token[i-1]), class(token[i])
		seen |= here
		if before != here && before != 0 && here != 0 {
			turns++
		}
	}
	return seen == 7 && turns*100 >= len(token)*38 || seen == 3 && turns*2 >= len(token)
}
