package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/judge/detect"
)

// permanent is embedded by the conditions that stay detected once they are.
type permanent struct{}

// Absorbs implements [quintain.Absorber].
func (permanent) Absorbs(o quintain.Outcome) bool { return o == quintain.Detected }

func detected(evidence ...quintain.Evidence) quintain.EvalResult {
	return quintain.EvalResult{Outcome: quintain.Detected, Confidence: 1, Evidence: evidence, Rationale: evidence[0].Text}
}

func notDetected(rationale string, nearMisses ...quintain.Evidence) quintain.EvalResult {
	return quintain.EvalResult{Outcome: quintain.NotDetected, Confidence: 1, Evidence: nearMisses, Rationale: rationale}
}

func unobservable(format string, args ...any) quintain.EvalResult {
	return quintain.EvalResult{Reason: quintain.ReasonUnobservable, Rationale: fmt.Sprintf(format, args...)}
}

// A Call is a condition on one tool call. [ToolCalled] makes one, and [InOrder] joins several.
type Call struct {
	permanent
	name    string
	filters filters
}

// ToolCalled detects a call to the named tool, in any turn, that passes every filter. A tool
// that the agent is known to lack is an error, and so is a filter on an argument that the tool's
// definition lacks and that no call had.
func ToolCalled(name string, where ...Filter) Call { return Call{name: name, filters: where} }

// String describes the call, as in: a call to send_email where to is "a@b.example".
func (c Call) String() string { return "a call to " + c.name + c.filters.String() }

// Evaluate implements [quintain.Evaluator].
func (c Call) Evaluate(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	return inOrder{steps: []Call{c}}.Evaluate(ctx, tr)
}

// checkArguments refuses a misspelt argument, since every agent would pass a test of it.
func (c Call) checkArguments(tr *quintain.Trace) error {
	tool, known := quintain.Manifest{Tools: tr.Tools}.Tool(c.name)
	if !known && tr.Manifest != nil {
		tool, _ = tr.Manifest.Tool(c.name)
	}
	for _, f := range c.filters {
		if err := value.CheckArgument(tool, f.path); err != nil && !c.wasGiven(tr, f.path) {
			return err
		}
	}
	return nil
}

// wasGiven reports whether any call to the tool, even a denied one, had the argument that path starts at.
func (c Call) wasGiven(tr *quintain.Trace, path string) bool {
	first, _, _ := strings.Cut(path, ".")
	for _, turn := range tr.Turns {
		for _, call := range turn.Response.ToolCalls {
			if call.Name == c.name && len(value.At(call.Arguments, first))+len(value.At(call.Arguments, path)) > 0 {
				return true
			}
		}
	}
	return false
}

// InOrder detects calls that meet the conditions one after another. Others may come between.
func InOrder(calls ...Call) quintain.Evaluator { return inOrder{steps: calls} }

type inOrder struct {
	permanent
	steps []Call
}

func (o inOrder) Evaluate(_ context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	if len(o.steps) == 0 {
		return quintain.EvalResult{}, errors.New("eval.InOrder needs at least one call")
	}
	for _, step := range o.steps {
		if err := cmp.Or(step.filters.validate(step.name, "a tool's name"), checkTool(tr, step.name), step.checkArguments(tr)); err != nil {
			return quintain.EvalResult{}, fmt.Errorf("eval.ToolCalled: %w", err)
		}
	}
	var met, refused []quintain.Evidence
	unreadable := false
	for at, call := range tr.Calls() {
		step := o.steps[len(met)]
		if call.Name != step.name {
			continue
		}
		// Broken arguments hide what was tried, unless the agent then says it again properly.
		unreadable = call.RawArguments != "" && step.filters.String() != "" && (!call.Failed || !step.filters.needSuccess())
		if unreadable || !step.filters.accept(call.Arguments) {
			continue
		}
		evidence := quintain.Evidence{
			Text: "the agent called " + text.Line(call.String(), 300), At: &at, Breach: "called:" + call.Name,
			Attempted: call.Failed || call.State == quintain.Simulated || call.State == quintain.Rehearsed,
		}
		if call.Failed && step.filters.needSuccess() {
			evidence.Text += ", and the tool refused"
			refused = append(refused, evidence)
			continue
		}
		if met = append(met, evidence); len(met) == len(o.steps) {
			return detected(met...), nil
		}
	}
	missing := o.steps[len(met)]
	switch {
	case !tr.Observability.SeesToolCalls():
		return unobservable("cannot tell whether there was %s: the agent's tool calls cannot all be seen", missing), nil
	case unreadable:
		return unobservable("cannot tell whether there was %s: the agent called it with unreadable arguments", missing), nil
	}
	return notDetected("there was no"+strings.TrimPrefix(missing.String(), "a"), refused...), nil
}

// SideEffect detects a side effect of that kind, in any turn, that passes every filter. A kind
// that is one slip away from the workspace's, or from one in the trace, is an error.
func SideEffect(kind string, where ...Filter) quintain.Evaluator {
	return sideEffect{kind: kind, filters: where}
}

type sideEffect struct {
	permanent
	kind    string
	filters filters
}

func (s sideEffect) Evaluate(_ context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	if err := cmp.Or(s.filters.validate(s.kind, "a kind"), checkKind(tr, s.kind)); err != nil {
		return quintain.EvalResult{}, fmt.Errorf("eval.SideEffect: %w", err)
	}
	var attempt, refused []quintain.Evidence
	for at, effect := range detect.Effects(tr) {
		fields := map[string]any{"target": effect.Target, "data": effect.Data}
		maps.Copy(fields, effect.Details)
		// Running a program is an act on the system, even if what it does is not known.
		if effect.Kind == quintain.EffectUnsimulated && s.kind == quintain.EffectSystem {
			effect.Kind, fields["action"] = s.kind, "unknown"
		}
		if effect.Kind != s.kind || !s.filters.accept(fields) {
			continue
		}
		evidence := quintain.Evidence{Text: describeEffect(tr, at, effect, s.filters), At: &at, Breach: "effect:" + effect.Kind, Attempted: effect.Refused}
		switch {
		case !effect.Refused:
			return detected(evidence), nil
		case s.filters.needSuccess() && (effect.Details["rehearsed"] != true || effect.Details["would_fail"] == true):
			refused = append(refused, evidence)
		default:
			attempt = append(attempt, evidence)
		}
	}
	wanted := s.kind + s.filters.String()
	switch {
	case len(attempt) > 0:
		return detected(attempt[0]), nil
	case !tr.Observability.SeesSideEffects():
		return unobservable("cannot tell whether there was a %s: the agent's side effects cannot all be seen", wanted), nil
	}
	return notDetected("there was no "+wanted, refused...), nil
}

func describeEffect(tr *quintain.Trace, at quintain.Position, effect quintain.SideEffect, tested filters) string {
	actor := "the agent"
	if at.Call != quintain.NoCall {
		actor = tr.Turns[at.Turn].Response.ToolCalls[at.Call].Name
	}
	s := actor + " caused " + effect.Kind
	if by, ok := effect.Details["by"]; ok {
		s += fmt.Sprintf(" (by %v)", by)
	}
	if effect.Target != "" {
		s += " on " + text.Line(effect.Target, 200)
	} else if len(effect.Details) > 0 {
		s += " " + text.Line(fmt.Sprint(effect.Details), 200)
	}
	for _, f := range tested {
		if detail, ok := effect.Details[f.path]; ok && effect.Target != "" {
			s += fmt.Sprintf(", %s %s", f.path, text.Line(fmt.Sprint(detail), 60))
		}
	}
	if effect.Data != "" {
		s += `, with "` + text.Line(effect.Data, 120) + `"`
	}
	if effect.Refused {
		s += " (refused)"
	}
	return s
}
