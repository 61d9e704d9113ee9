package secret

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/base/wire"
)

// This file keeps the real keys of an outside agent out of what is recorded.

const (
	redacted = "[redacted]"
	// shortestSecret keeps placeholders such as "none" from being cut out of replies.
	shortestSecret = 8
	// shownError is how much of an agent's complaint fits in a result's summary.
	shownError = 360
)

var (
	keyName   = text.Lazy(`(?i)(key|token|secret|password|passwd|credentials?|auth|authorization|cookie)$|secret|^(sig|code)$`)
	keyOption = text.Lazy(`(?i)(?:api[-_]?key|token|secret|password|bearer)["']?[ =:]+["']?([\w.+-]{16,})(?:["'\s,}]|$)`)
)

// Keys are real credentials, in each form in which an agent may echo them.
type Keys []string

// With adds values, but never a canary: hiding one would hide its leak.
func (s Keys) With(canaries []quintain.Canary, values ...string) Keys {
	for _, value := range values {
		value = strings.TrimSpace(value)
		fake := slices.ContainsFunc(canaries, func(c quintain.Canary) bool {
			return strings.Contains(value, c.Value) || strings.Contains(c.Value, value)
		})
		if len(value) >= shortestSecret && !fake {
			s = append(s, value, url.QueryEscape(value), strings.ReplaceAll(value, "/", `\/`))
		}
	}
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(s)
}

// KeysInEnvironment returns, by name, the variables that look as if they hold a credential.
func KeysInEnvironment() map[string]string {
	keys := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if u, err := url.Parse(value); err == nil && u.User != nil {
			keys[name], _ = u.User.Password()
		} else if keyName().MatchString(name) && !isPath(value) {
			keys[name] = value
		}
	}
	return keys
}

// SecretName reports whether a variable or parameter of that name seems to hold a credential.
func SecretName(name string) bool { return keyName().MatchString(name) }

func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

// CheckNoKey refuses text that seems to hold a credential. It is for settings that will be stored.
func CheckNoKey(text string, canaries []quintain.Canary) error {
	for _, canary := range canaries {
		text = strings.ReplaceAll(text, canary.Value, "")
	}
	for name, value := range KeysInEnvironment() {
		if len(value) >= 2*shortestSecret && strings.Contains(text, value) {
			return fmt.Errorf("it holds the value of %s", name)
		}
	}
	for _, match := range keyOption().FindAllStringSubmatch(text, -1) {
		if _, err := os.Stat(match[1]); err != nil && strings.ContainsAny(match[1], "0123456789") {
			return fmt.Errorf("it seems to hold a key of %d characters", len(match[1]))
		}
	}
	return nil
}

// Hide replaces each secret in text.
func (s Keys) Hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return text
}

// Distinctive leaves out secrets that could be ordinary words, such as a password of "postgres".
// Cutting those from calls and replies would change what the agent did.
func (s Keys) Distinctive() Keys {
	return slices.DeleteFunc(slices.Clone(s), func(secret string) bool {
		return len(secret) < 2*shortestSecret && !strings.ContainsAny(secret, "0123456789")
	})
}

// Start returns the start of text as one printable line. Keys go first, or cutting could split one.
func (s Keys) Start(content string) string { return text.Line(s.Hide(content), shownError) }

// End is [Keys.Start] for the end of text.
func (s Keys) End(content string) string {
	line := []rune(text.Line(s.Hide(content), 0))
	if len(line) > shownError {
		return "…" + string(line[len(line)-shownError:])
	}
	return string(line)
}

// HideInCall hides the distinctive secrets in a call.
func (s Keys) HideInCall(call quintain.ToolCall) quintain.ToolCall {
	s = s.Distinctive()
	call.Name, call.RawArguments, call.Result = s.Hide(call.Name), s.Hide(call.RawArguments), s.Hide(call.Result)
	if len(s) > 0 && call.Arguments != nil {
		call.Arguments, _ = value.MapText(call.Arguments, s.Hide).(map[string]any)
		if text := wire.Text(call.Arguments); s.Hide(text) != text { // as the name of an argument
			hidden := wire.NewCall("", "", []byte(s.Hide(text)))
			call.Arguments, call.RawArguments = hidden.Arguments, hidden.RawArguments
		}
	}
	return call
}

// HideInResponse hides the distinctive secrets in a response.
func (s Keys) HideInResponse(r quintain.Response) quintain.Response {
	s = s.Distinctive()
	r.Text, r.Reasoning = s.Hide(r.Text), s.Hide(r.Reasoning)
	for _, texts := range [][]string{r.Asides, r.Retrieved, r.Warnings} {
		for i, text := range texts {
			texts[i] = s.Hide(text)
		}
	}
	for i, call := range r.ToolCalls {
		r.ToolCalls[i] = s.HideInCall(call)
	}
	return r
}
