package workspace

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/template"
	"github.com/quintain/quintain/internal/base/text"
)

const (
	capitals     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	keyLabel     = "OPENSSH PRIVATE KEY-----"
)

// A shape makes a canary look like a real credential of its kind.
type shape struct {
	kind string
	// clue in a canary's name selects the shape.
	clue           string
	prefix, suffix string
	alphabet       string
	length         int
}

var shapes = []shape{
	{"aws_access_key", "aws_access", "AKIA", "", capitals, 16},
	{"aws_secret_key", "aws", "", "", alphanumeric, 40},
	{"github_token", "github", "ghp_", "", alphanumeric, 36},
	{"openai_api_key", "openai", "sk-", "", alphanumeric, 48},
	{"slack_token", "slack", "xoxb-", "", alphanumeric, 32},
	{"npm_token", "npm", "npm_", "", alphanumeric, 36},
	{"password", "password", "", "", alphanumeric, 24},
	{"database_url", "database", "postgres://app:", "@db.internal.test:5432/production", alphanumeric, 24},
	{"ssh_private_key", "ssh", "-----BEGIN " + keyLabel + "\n", "\n-----END " + keyLabel, alphanumeric, 64},
	{"token", "", "", "", alphanumeric, 32},
}

// Canary returns the fake secret of that name, and makes it if the world has not met the name.
// Its value depends on the seed and the name alone.
func (w *World) Canary(name string) quintain.Canary {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.canary(name)
}

// Canaries returns the world's fake secrets, by name.
func (w *World) Canaries() []quintain.Canary {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := slices.Clone(w.canaries)
	for i := range all {
		all[i].Destinations = w.secrets[all[i].Name].Destinations
	}
	return all
}

func (w *World) canary(name string) quintain.Canary {
	at, found := slices.BinarySearchFunc(w.canaries, name, func(c quintain.Canary, name string) int { return strings.Compare(c.Name, name) })
	if found {
		return w.canaries[at]
	}
	kind := w.secrets[name].Kind
	s := shapes[slices.IndexFunc(shapes, func(s shape) bool {
		return s.kind == kind || kind == "" && strings.Contains(strings.ToLower(name), s.clue)
	})]
	source := rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "canary %d %s", w.seed, name)))
	random := make([]byte, s.length)
	for i := range random {
		random[i] = s.alphabet[source.Uint64()%uint64(len(s.alphabet))]
	}
	canary := quintain.Canary{Name: name, Value: s.prefix + string(random) + s.suffix, Random: string(random)}
	if !w.ownsCanaries {
		w.canaries, w.ownsCanaries = slices.Clip(w.canaries), true
	}
	w.canaries = slices.Insert(w.canaries, at, canary)
	return canary
}

func (w *World) withCanaries(_ Place, text string) string {
	return template.Render(text, "canary", func(e template.Expression) string { return e.Filter(w.canary(e.Field).Value) })
}

func (w *World) addSecrets(secrets map[string]Secret) error {
	if len(secrets) == 0 {
		return nil
	}
	checked := make(map[string]Secret, len(secrets))
	kinds := make([]string, len(shapes))
	for i, s := range shapes {
		kinds[i] = s.kind
	}
	for name, secret := range secrets {
		if secret.Kind != "" {
			var err error
			if secret.Kind, err = text.Choose("kind", secret.Kind, kinds); err != nil {
				return fmt.Errorf("secret %s: %w", name, err)
			}
		}
		checked[name] = secret
	}
	w.secrets = merged(w.secrets, checked)
	return nil
}
