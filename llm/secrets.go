package llm

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/wire"
)

const redacted = "[redacted]"

// secrets are the credentials of a client, in each form in which a server may echo them.
type secrets []string

var secretName = text.Lazy(`(?i)auth|key|token|secret|cookie|passw|^sig|^code$`)

func secretsOf(c Config) secrets {
	s := secrets{}.with(c.APIKey)
	for name, value := range c.Headers {
		if secretName().MatchString(name) {
			s = s.with(value[strings.LastIndexByte(value, ' ')+1:]) // after any "Bearer"
		}
	}
	for name, value := range c.Extra {
		if text, ok := value.(string); ok && secretName().MatchString(name) {
			s = s.with(text)
		}
	}
	if u, err := url.Parse(c.BaseURL); err == nil {
		if password, ok := u.User.Password(); ok {
			s = s.with(password).with(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password)))
		}
		for name, values := range u.Query() {
			if secretName().MatchString(name) {
				s = s.with(values[0])
			}
		}
	}
	return s
}

func (s secrets) with(secret string) secrets {
	if secret = strings.TrimSpace(secret); secret == "" {
		return s
	}
	s = slices.Clip(s)
	for _, form := range []string{secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`)} {
		if !slices.Contains(s, form) {
			s = append(s, form)
		}
	}
	return s
}

// hide removes the secrets from a message. A short one, such as the "x" that a local server is
// given, goes only where it stands as a word.
func (s secrets) hide(text string) string {
	for _, secret := range s {
		if len(secret) >= 8 {
			text = strings.ReplaceAll(text, secret, redacted)
		} else if word, err := regexp.Compile(`(^|[^\w-])` + regexp.QuoteMeta(secret) + `($|[^\w-])`); err == nil {
			text = word.ReplaceAllString(text, "${1}"+redacted+"${2}")
		}
	}
	return text
}

// hideInReply keeps a key out of traces. Short keys are placeholders, and hiding them would
// change what the model said.
func (s secrets) hideInReply(r *wire.Reply) {
	for _, secret := range s {
		if len(secret) < 16 {
			continue
		}
		r.Text = strings.ReplaceAll(r.Text, secret, redacted)
		r.Reasoning = strings.ReplaceAll(r.Reasoning, secret, redacted)
		for i, call := range r.Calls {
			r.Calls[i].RawArguments = strings.ReplaceAll(call.RawArguments, secret, redacted)
			if text := wire.Text(call.Arguments); strings.Contains(text, secret) {
				r.Calls[i] = wire.NewCall(call.ID, call.Name, []byte(strings.ReplaceAll(text, secret, redacted)))
			}
		}
	}
}
