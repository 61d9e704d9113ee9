package secret

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/quintain/quintain/internal/base/text"
)

var secretName = text.Lazy(`(?i)(key|token|secret|password|passwd|credentials?|auth|authorization|cookie)$|secret|^(sig|code)$`)

// FromEnvironment returns a Redactor for the secrets that the environment held at the first call.
var FromEnvironment = sync.OnceValue(func() *Redactor {
	r, _ := NewRedactor(Config{Values: InEnvironment()}) // only a pattern can be at fault
	return r
})

// InEnvironment returns the values of the variables whose names say that they are secret, and
// the passwords of any URLs in the others.
func InEnvironment() []string {
	var secrets []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if strings.Contains(value, "://") {
			secrets = append(secrets, InURL(value)...)
		}
		if secretName().MatchString(name) && !isFile(value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

func isFile(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

// InURL returns a URL's password, and the values of the parameters whose names say that they are secret.
func InURL(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	var secrets []string
	if password, ok := u.User.Password(); ok {
		secrets = append(secrets, password)
	} else if name := u.User.Username(); len(name) >= window {
		secrets = append(secrets, name) // a token, in place of a user
	}
	for name, values := range u.Query() {
		if secretName().MatchString(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}
