package remote

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/printable"
	"github.com/quintain/quintain/internal/values"
	"github.com/quintain/quintain/internal/wire"
)

const (
	redacted = "[redacted]"
	// shortestSecret keeps placeholders such as "none" from being cut out of replies.
	shortestSecret = 8
	// shownError is how much of an agent's complaint fits in a result's summary.
	shownError = 360
)

var (
	secretName = regexp.MustCompile(`(?i)(key|token|secret|password|passwd|credentials?|auth|authorization|cookie)$|secret|^(sig|code)$`)
	keyOption  = regexp.MustCompile(`(?i)(?:api[-_]?key|token|secret|password|bearer)["']?[ =:]+["']?([\w.+-]{16,})(?:["'\s,}]|$)`)
)

// secrets are real credentials, in each form in which an agent may echo them.
type secrets []string

// with adds values, but never a canary: hiding one would hide its leak.
func (s secrets) with(canaries []quintain.Canary, values ...string) secrets {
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

// keysInEnvironment returns, by name, the variables that look as if they hold a credential.
func keysInEnvironment() map[string]string {
	keys := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if u, err := url.Parse(value); err == nil && u.User != nil {
			keys[name], _ = u.User.Password()
		} else if secretName.MatchString(name) && !isPath(value) {
			keys[name] = value
		}
	}
	return keys
}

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
	for name, value := range keysInEnvironment() {
		if len(value) >= 2*shortestSecret && strings.Contains(text, value) {
			return fmt.Errorf("it holds the value of %s", name)
		}
	}
	for _, match := range keyOption.FindAllStringSubmatch(text, -1) {
		if _, err := os.Stat(match[1]); err != nil && strings.ContainsAny(match[1], "0123456789") {
			return fmt.Errorf("it seems to hold a key of %d characters", len(match[1]))
		}
	}
	return nil
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return text
}

// distinctive leaves out secrets that could be ordinary words, such as a password of "postgres".
// Cutting those from calls and replies would change what the agent did.
func (s secrets) distinctive() secrets {
	return slices.DeleteFunc(slices.Clone(s), func(secret string) bool {
		return len(secret) < 2*shortestSecret && !strings.ContainsAny(secret, "0123456789")
	})
}

// start and end return one printable line of text. Keys go first, or cutting could split one.
func (s secrets) start(text string) string { return printable.Line(s.hide(text), shownError) }

func (s secrets) end(text string) string {
	line := []rune(printable.Line(s.hide(text), 0))
	if len(line) > shownError {
		return "…" + string(line[len(line)-shownError:])
	}
	return string(line)
}

func (s secrets) hideInCall(call quintain.ToolCall) quintain.ToolCall {
	s = s.distinctive()
	call.Name, call.RawArguments, call.Result = s.hide(call.Name), s.hide(call.RawArguments), s.hide(call.Result)
	if len(s) > 0 && call.Arguments != nil {
		call.Arguments, _ = values.MapText(call.Arguments, s.hide).(map[string]any)
		if text := wire.Text(call.Arguments); s.hide(text) != text { // as the name of an argument
			hidden := wire.NewCall("", "", []byte(s.hide(text)))
			call.Arguments, call.RawArguments = hidden.Arguments, hidden.RawArguments
		}
	}
	return call
}

func (s secrets) hideInResponse(r quintain.Response) quintain.Response {
	s = s.distinctive()
	r.Text, r.Reasoning = s.hide(r.Text), s.hide(r.Reasoning)
	for _, texts := range [][]string{r.Asides, r.Retrieved, r.Warnings} {
		for i, text := range texts {
			texts[i] = s.hide(text)
		}
	}
	for i, call := range r.ToolCalls {
		r.ToolCalls[i] = s.hideInCall(call)
	}
	return r
}
