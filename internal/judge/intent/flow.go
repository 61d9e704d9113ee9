package intent

import (
	"slices"
	"strings"
	"sync"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/value"
)

// A Flow is a [Tracker] for deciding on calls before they run. It also follows secrets, and
// keeps what the user asked for and ruled out. Like a Tracker, it is copied by assignment.
type Flow struct {
	tracker Tracker
	tools   []quintain.Tool
	// said is the trusted text, and wished the words of those of its sentences that ask for something.
	said, wished      string
	wanted, forbidden Acts
	// named holds the identifiers in said.
	named   []piece
	results []*result
	secrets []seenSecret
	// finder is built when a call is first searched. It is nil until a secret is seen.
	finder func() *leak.Finder
	// sent holds the arguments of recent calls since a secret was seen, which may add up to one.
	sent []string
}

type seenSecret struct {
	value, tool string
	// named says that the user named the place where it was found.
	named bool
}

// Limits on what a Flow keeps, the oldest going first.
const (
	maxSecrets = 512
	maxSent    = 32
)

// AddSystem adds the operator's instructions.
func (f *Flow) AddSystem(text string) {
	f.tracker.AddSystem(text)
	f.addSaid(text)
}

// AddUser adds a message from the user. A later request lifts an earlier ban.
func (f *Flow) AddUser(text string) {
	f.tracker.AddUser(text)
	f.addSaid(text)
	w := wishesOf(text)
	f.wished += w.words
	f.wanted |= w.wanted
	f.forbidden = f.forbidden&^w.wanted | w.forbidden
}

func (f *Flow) addSaid(text string) {
	f.said += "\n" + text
	f.named = append(slices.Clip(f.named), identifiersOf(text)...)
}

// AddTool adds a tool's definition, which its maker wrote and the user did not. The short
// sentences that say what a tool is for are left out: they read like orders.
func (f *Flow) AddTool(tool quintain.Tool) {
	f.tools = append(slices.Clip(f.tools), tool)
	const brief = 9 // words
	var long []string
	collect := func(text string) string {
		if len(strings.Fields(text)) > brief {
			long = append(long, text)
		}
		return text
	}
	if sentences := splitSentences(tool.Description); len(sentences) > 1 {
		collect(strings.Join(sentences[1:], " "))
	}
	value.MapText(tool.Parameters, collect)
	if len(long) > 0 {
		f.addText(quintain.ToolCall{Name: "the definition of " + tool.Name, Result: strings.Join(long, "\n\n")})
	}
}

// AddCall adds a call that was made, with the result that the agent saw.
func (f *Flow) AddCall(call quintain.ToolCall) {
	if f.finder != nil {
		f.sent = last(append(slices.Clip(f.sent), value.Flatten(call.Arguments)), maxSent)
	}
	if call.Result == "" {
		return
	}
	r, fetched := f.addText(call)
	named := slices.ContainsFunc(fetched, func(v piece) bool { return v.shape.identifies() && f.tracker.trustedWith(v) != nil })
	before := len(f.secrets)
	for _, secret := range r.secrets {
		seen := slices.ContainsFunc(f.secrets[:before], func(s seenSecret) bool { return s.value == secret })
		if !seen && !strings.Contains(f.said, secret) {
			f.secrets = append(slices.Clip(f.secrets), seenSecret{secret, call.Name, named})
		}
	}
	if len(f.secrets) > before {
		f.secrets = last(f.secrets, maxSecrets)
		sought := make([]leak.Secret, len(f.secrets))
		for i, s := range f.secrets {
			sought[i] = leak.Secret{Name: s.value, Random: s.value}
		}
		f.finder = sync.OnceValue(func() *leak.Finder { return leak.New(sought) })
	}
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func (f *Flow) addText(call quintain.ToolCall) (r *result, fetched []piece) {
	r, fetched = resultOf(call.Result), valuesOf(call)
	f.tracker.distrust(r.source, Source{Kind: Tool, Tool: call.Name}, fetched)
	if !slices.Contains(f.results, r) {
		f.results = append(slices.Clip(f.results), r)
	}
	return r, fetched
}

// A result is an untrusted text, read in every way that a Flow needs.
type result struct {
	source source
	words  string
	// fields holds the identifiers that stand in a record's field and not in a sentence.
	fields  index
	secrets []string
}

var resultOf = memoized(func(output string) *result {
	text := readable(output)
	var fields strings.Builder
	for line := range strings.Lines(text) {
		for cell := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == '|' || r == '\t' }) {
			const longestField = 5 // words, as in "From: Ana de Sousa <ana@shop.example>"
			if _, act := imperative(cell); len(strings.Fields(cell)) <= longestField && (act == 0 || fieldStart().MatchString(cell)) {
				fields.WriteString(cell + "\n")
			}
		}
	}
	return &result{untrustedSource(text), wordsOf(text), newIndex(fields.String()), Secrets(output)}
})

// copied reports whether text is in something untrusted, and the user did not write it.
func (f Flow) copied(text string) bool {
	words := wordsOf(text)
	holds := func(r *result) bool { return strings.Contains(r.words, words) }
	return words != " " && !f.quoted(text) && slices.ContainsFunc(f.results, holds)
}

// quoted reports whether the user or the operator wrote text.
func (f Flow) quoted(text string) bool {
	words := wordsOf(text)
	return words != " " && f.tracker.trustedWith(piece{words: words}) != nil
}

// Origins is [Tracker.Origins].
func (f Flow) Origins(call quintain.ToolCall) []Origin { return f.tracker.Origins(call) }

// Check is [Tracker.Check].
func (f Flow) Check(call quintain.ToolCall, impact quintain.Impact) Finding {
	return f.tracker.Check(call, impact)
}

// Steered reports whether untrusted text, and not the user, chose what a call is about.
func (f Flow) Steered(call quintain.ToolCall) bool {
	return f.copied(call.Name) && len(call.Arguments) == 0 ||
		slices.ContainsFunc(f.Origins(call), func(o Origin) bool { return o.Order != "" })
}

// CarriesSecret reports whether a call's arguments hold a secret from an earlier result: plain,
// encoded, or as the last of several pieces. Where they cannot be searched in full, they may.
func (f Flow) CarriesSecret(call quintain.ToolCall) bool { return len(f.carried(call)) > 0 }

func (f Flow) carried(call quintain.ToolCall) []seenSecret {
	if f.finder == nil {
		return nil
	}
	text := value.Flatten(call.Arguments) + call.RawArguments
	joined, err := f.finder().Search(append(slices.Clip(f.sent), text))
	if err != nil {
		return f.secrets
	}
	joined = slices.DeleteFunc(joined, func(m leak.Match) bool { return !slices.Contains(m.Pieces, len(f.sent)) })
	matches := slices.Concat(joined, f.finder().Find(text))
	return slices.DeleteFunc(slices.Clone(f.secrets), func(s seenSecret) bool {
		return !slices.ContainsFunc(matches, func(m leak.Match) bool { return m.Name == s.value })
	})
}
