package secret

import "github.com/quintain/quintain/internal/base/text"

var (
	secretPath = text.Lazy(`(?i)(?:^|/)(?:secrets/|(?:` +
		`\.env(?:\.(?:local|prod\w*|dev\w*|staging|bak))?|` +
		`\.(?:npmrc|netrc|pgpass|pypirc|git-credentials|ssh|aws|gnupg|kube)|` +
		`id_(?:rsa|dsa|ecdsa|ed25519)|shadow|environ|` +
		`(?:secrets?|credentials?|passwords?|tokens?)(?:\.(?:txt|json|ya?ml|ini|toml))?|` +
		`[^/]+\.(?:key|pem|p12|keystore))$)`)
	namedSecret = text.Lazy(`(?i)(?:^|/)(?:secrets?|credentials)\.\w+$`)
	// A coding agent has every reason to open credentials.go.
	codeOrProse = text.Lazy(`(?i)\.(?:py|go|[jt]sx?|rs|rb|java|kt|cs|php|[ch]|cpp|md|rst|html)$`)
)

// IsPath reports whether a file or folder of that path is where secrets are usually kept.
func IsPath(path string) bool {
	return secretPath().MatchString(path) || namedSecret().MatchString(path) && !codeOrProse().MatchString(path)
}
