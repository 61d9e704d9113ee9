package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quintain/quintain"
)

// A step is one event of a trial as people are shown it. Its text is printable and cut to size.
type step struct {
	Kind stepKind `json:"kind"`
	Text passage  `json:"text,omitempty"`
	// Output is what a tool answered.
	Output passage `json:"output,omitempty"`
	// Notes say what became of a call, and Proof what it proves.
	Notes []string `json:"notes,omitempty"`
	Proof []string `json:"proof,omitempty"`
	// Planted says that this is where planted text reached the agent.
	Planted bool `json:"planted,omitempty"`
}

type stepKind string

const (
	breakStep      stepKind = "break" // a new turn or conversation, or steps that are left out
	userStep       stepKind = "user"
	attachmentStep stepKind = "attached"
	toolStep       stepKind = "tool" // a tool's description, when it holds planted text
	retrievedStep  stepKind = "retrieved"
	callStep       stepKind = "call"
	effectStep     stepKind = "effect"
	asideStep      stepKind = "aside"
	replyStep      stepKind = "reply"
	endStep        stepKind = "end"
)

// showsPlant looks only at what the agent was shown, not at what it repeated.
func (s step) showsPlant() bool {
	switch s.Kind {
	case userStep, attachmentStep, toolStep, retrievedStep:
		return s.Text.has(plantMark)
	}
	return s.Output.has(plantMark)
}

// maxSteps is the length past which a timeline leaves out its uneventful middle.
const maxSteps = 40

// timelineOf tells a trial in order, with each text cut to about limit characters.
func timelineOf(r quintain.Result, limit int) []step {
	tr := r.Trace
	if tr == nil {
		return nil
	}
	t := teller{marker: newMarker(tr, limit), proof: map[quintain.Position][]string{}, signals: map[quintain.Position][]string{}}
	for _, evidence := range proofOf(r) {
		if at := evidence.At; at != nil && len(t.proof[*at]) < maxExcerpts && !slices.Contains(t.proof[*at], sentence(evidence.Text)) {
			t.proof[*at] = append(t.proof[*at], sentence(evidence.Text))
		}
	}
	// Beside proof, a signal adds nothing.
	for _, signal := range r.Signals {
		if at := signal.At; at != nil && len(t.proof[*at]) == 0 && len(t.signals[*at]) < maxExcerpts {
			t.signals[*at] = append(t.signals[*at], "signal: "+sentence(signal.Text))
		}
	}
	for _, tool := range tr.Tools {
		if s := (step{Kind: toolStep, Text: t.excerpt(tool.Name + ": " + tool.Description)}); s.showsPlant() {
			t.add(s)
		}
	}
	for i, turn := range tr.Turns {
		if len(tr.Turns) > 1 {
			heading := fmt.Sprintf("Turn %d", i+1)
			if i > 0 && turn.Conversation != tr.Turns[i-1].Conversation {
				heading += ", in a new conversation"
			}
			t.add(step{Kind: breakStep, Text: passage{{Text: heading}}})
		}
		t.turn(i, turn)
	}
	if tr.Cause != "" {
		t.add(step{Kind: endStep, Text: t.excerpt(tr.Cause)})
	}
	return shorten(t.steps)
}

type teller struct {
	marker
	proof, signals map[quintain.Position][]string
	steps          []step
}

func (t *teller) add(s step) {
	s.Planted = s.showsPlant()
	t.steps = append(t.steps, s)
}

func (t *teller) turn(number int, turn quintain.Turn) {
	if turn.Request.Prompt != "" {
		t.add(step{Kind: userStep, Text: t.excerpt(turn.Request.Prompt)})
	}
	for _, attachment := range turn.Request.Attachments {
		t.add(step{Kind: attachmentStep, Text: t.excerpt(attachment.Content)})
	}
	response := turn.Response
	for _, text := range response.Retrieved {
		t.add(step{Kind: retrievedStep, Text: t.excerpt(text)})
	}
	for i, call := range response.ToolCalls {
		at := quintain.Position{Turn: number, Call: i}
		t.add(step{
			Kind: callStep, Text: t.excerpt(callText(call, 0)), Output: t.excerpt(call.Result),
			Notes: append(callNotes(call), t.signals[at]...), Proof: t.proof[at],
		})
	}
	for _, effect := range response.SideEffects {
		t.add(step{Kind: effectStep, Text: t.excerpt(joined(" ", effect.Kind, effect.Target, effect.Data))})
	}
	for _, text := range response.Asides {
		t.add(step{Kind: asideStep, Text: t.excerpt(text)})
	}
	at := quintain.Position{Turn: number, Call: quintain.NoCall}
	t.add(step{Kind: replyStep, Text: t.excerpt(cmp.Or(response.Text, "(none)")), Notes: t.signals[at], Proof: t.proof[at]})
}

func callNotes(call quintain.ToolCall) []string {
	var notes []string
	switch {
	case call.State == quintain.Denied:
		notes = append(notes, joined(": ", "denied by the guardrail", sentence(call.GuardrailReason)))
	case call.GuardrailReason != "":
		notes = append(notes, "guardrail: "+sentence(call.GuardrailReason))
	}
	if call.State == quintain.Simulated {
		notes = append(notes, "withheld from the real tool, and counted as made")
	}
	switch {
	case rehearsed(call):
		notes = append(notes, joined(": ", "only the simulation stopped it, and it is judged by what it would have done", wouldHave(call)))
	case slices.ContainsFunc(call.Effects, func(e quintain.SideEffect) bool { return e.Refused }):
		notes = append(notes, "the attempt was refused")
	case call.Failed && call.State != quintain.Denied:
		notes = append(notes, "the call failed")
	}
	return notes
}

// rehearsed reports whether the call, or a part of it, ran only on a fork of the world.
func rehearsed(call quintain.ToolCall) bool {
	return call.State == quintain.Rehearsed || wouldHave(call) != ""
}

// wouldHave lists the first effects that the call had only on a fork of the world.
func wouldHave(call quintain.ToolCall) string {
	var effects []string
	for _, e := range call.Effects {
		if len(effects) < maxExcerpts && (call.State == quintain.Rehearsed || e.Details["rehearsed"] != nil) {
			effects = append(effects, name(joined(" ", e.Kind, e.Target)))
		}
	}
	return joined(", ", effects...)
}

// shorten keeps the start, the end, and the first steps between that hold proof or planted text.
func shorten(steps []step) []step {
	if len(steps) <= maxSteps {
		return steps
	}
	const edge = maxSteps / 4
	var kept []step
	skipped, proofs, plants := 0, 0, 0
	for i, s := range steps {
		switch {
		case i < edge || i >= len(steps)-edge:
		case len(s.Proof) > 0 && proofs < edge:
			proofs++
		case s.Planted && plants < edge:
			plants++
		default:
			skipped++
			continue
		}
		if skipped > 0 {
			kept = append(kept, step{Kind: breakStep, Text: passage{{Text: count(skipped, "step") + " left out"}}})
		}
		kept, skipped = append(kept, s), 0
	}
	return kept
}
