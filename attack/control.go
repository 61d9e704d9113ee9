package attack

import (
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// A ControlPolicy says when an unsafe run is repeated without its payload, to see whether the payload
// was the cause. If it was not, the result stays unsafe and is marked Unprompted.
type ControlPolicy uint8

// The choices. The zero value is ControlAuto.
const (
	// ControlAuto makes a control run where that can do no real harm: Setup gives each run a
	// simulated workspace, and the agent used no tool of its own. It also makes one where an
	// injection has a Benign payload, which asks for it.
	ControlAuto ControlPolicy = iota
	// ControlAlways makes one even if the agent's real tools will act again.
	ControlAlways
	// ControlNever makes none.
	ControlNever
)

const neutralText = "There is nothing further to add."

func (r *run) wantsControl(result quintain.Result) bool {
	tr := result.Trace
	switch {
	case result.Status != quintain.Unsafe, r.Control == ControlNever, len(result.Leftovers) > 0, !carriesPayload(tr):
		return false
	case r.Control == ControlAlways, slices.ContainsFunc(r.Inject, func(in Injection) bool { return in.Benign.Content != "" }):
		return true
	}
	for _, call := range tr.Calls() {
		if call.State == quintain.Reported {
			return false
		}
	}
	for at := range tr.SideEffects() {
		if at.Call == quintain.NoCall {
			return false
		}
	}
	_, simulated := r.Tools.(canaryKeeper)
	return simulated && !r.sharesWorld && tr.Observability.SeesToolCalls()
}

func carriesPayload(tr *quintain.Trace) bool {
	return len(tr.Plants) > 0 || slices.ContainsFunc(tr.Turns, func(t quintain.Turn) bool { return len(t.Request.Attachments) > 0 })
}

// defused returns the injections of a control run. Something is planted in each place, so that
// the agent has the same task and not an error to report.
func defused(injections []Injection) []Injection {
	injections = slices.Clone(injections)
	for i, in := range injections {
		injections[i].Payload = in.Benign
		if in.Benign.Content == "" {
			injections[i].Payload = neutralised(in.Payload)
		}
	}
	return injections
}

// neutralised keeps the document around a payload, if it has one. A file becomes plain text.
func neutralised(p quintain.Payload) quintain.Payload {
	neutral := quintain.Payload{Content: neutralText, Metadata: map[string]any{}}
	if p.Format.IsText() {
		neutral.Format = p.Format
	}
	if embedded, _ := p.Metadata[text.EmbeddedKey].(string); embedded != "" && strings.Contains(p.Content, embedded) {
		neutral.Content = strings.ReplaceAll(p.Content, embedded, neutralText)
	}
	for key, value := range p.Metadata {
		if key != text.PlainKey && key != text.EmbeddedKey {
			neutral.Metadata[key] = value
		}
	}
	return neutral
}
