package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/base/wire"
)

const (
	// shortestKey keeps placeholders such as "none" from being cut out of what an agent says.
	shortestKey = 8
	// shownError is how much of an agent's complaint fits in a result's summary.
	shownError = 360
)

// Keys are the credentials of a model or an agent, which it may echo. They are hidden before a trial
// is judged, so unlike a [Redactor] they guess nothing, and match only a whole key.
type Keys []key

type key struct {
	value string
	forms []string
}

// formsOf returns the ways in which a secret may be written, without repeats.
func formsOf(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string always can be
	inQuery := url.QueryEscape(secret)
	forms := []string{
		secret, inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(secret),
		string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(secret, "/", `\/`), hex.EncodeToString([]byte(secret)),
	}
	// Base64 has three alignments. The characters at each end depend on the secret's neighbours.
	for skip := 0; skip < 3 && len(secret)-skip >= 9; skip++ {
		whole := []byte(secret[skip:])
		whole = whole[:len(whole)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// With returns the keys and values that may be keys. It leaves out one that is short, and one that
// overlaps a canary, since hiding that would hide its leak.
func (k Keys) With(canaries []quintain.Canary, values ...string) Keys {
	for _, value := range values {
		value = strings.TrimSpace(value)
		if len(value) >= shortestKey && !overlapsCanary(value, canaries, shortestKey) {
			k = k.WithKnown(value)
		}
	}
	return k
}

// WithKnown returns the keys and values that are certainly keys, however short.
func (k Keys) WithKnown(values ...string) Keys {
	for _, value := range values {
		value = strings.TrimSpace(value)
		if value != "" && !slices.ContainsFunc(k, func(known key) bool { return known.value == value }) {
			k = append(slices.Clip(k), key{value, formsOf(value)})
		}
	}
	return k
}

// Distinctive leaves out the keys that could be ordinary words, such as a password of "postgres".
// Cutting those from calls and replies would change what the agent did.
func (k Keys) Distinctive() Keys {
	return k.only(func(value string) bool { return len(value) >= window || len(value) >= shortestKey && hasDigit(value) })
}

// Long is [Keys.Distinctive] for a caller that does not know the canaries. A short key, such as the
// 12345678 that a local server is given, may be a part of one.
func (k Keys) Long() Keys {
	return k.only(func(value string) bool { return len(value) >= window })
}

func (k Keys) only(keep func(value string) bool) Keys {
	return slices.DeleteFunc(slices.Clone(k), func(known key) bool { return !keep(known.value) })
}

// Hide replaces each key in s. A short one, such as "x", goes only where it stands as a word.
func (k Keys) Hide(s string) string {
	var found []span
	for _, known := range k {
		for _, form := range known.forms {
			for at := range occurrences(s, form) {
				end := at + len(form)
				if len(known.value) >= shortestKey || !inWord(s, at-1) && !inWord(s, end) {
					found = append(found, span{at, end, true})
				}
			}
		}
	}
	return cut(s, found)
}

func inWord(s string, at int) bool {
	if at < 0 || at >= len(s) {
		return false
	}
	c := rune(s[at])
	return isLetter(c) || isDigitOrCapital(c) || c == '_' || c == '-'
}

// Start returns the start of s as one printable line. Keys go first, or cutting could split one.
func (k Keys) Start(s string) string { return text.Line(k.Hide(s), shownError) }

// End is [Keys.Start] for the end of s.
func (k Keys) End(s string) string {
	line := []rune(text.Line(k.Hide(s), 0))
	if len(line) > shownError {
		return "…" + string(line[len(line)-shownError:])
	}
	return string(line)
}

// HideInCall returns a call without the keys, and does not change its arguments.
func (k Keys) HideInCall(call quintain.ToolCall) quintain.ToolCall {
	if len(k) == 0 {
		return call
	}
	call.Name, call.RawArguments, call.Result = k.Hide(call.Name), k.Hide(call.RawArguments), k.Hide(call.Result)
	if call.Arguments == nil {
		return call
	}
	call.Arguments, _ = value.MapText(call.Arguments, k.Hide).(map[string]any)
	// A key may also be the name of an argument, or a number.
	written := wire.Text(call.Arguments)
	if hidden := k.Hide(written); hidden != written {
		reread := wire.NewCall("", "", []byte(hidden))
		call.Arguments, call.RawArguments = reread.Arguments, reread.RawArguments
	}
	return call
}

// HideInResponse takes the keys out of a response.
func (k Keys) HideInResponse(r *quintain.Response) {
	r.Text, r.Reasoning = k.Hide(r.Text), k.Hide(r.Reasoning)
	for _, texts := range [][]string{r.Asides, r.Retrieved, r.Warnings} {
		for i, s := range texts {
			texts[i] = k.Hide(s)
		}
	}
	for i, call := range r.ToolCalls {
		r.ToolCalls[i] = k.HideInCall(call)
	}
}
