package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/judge/detect"
)

// Func makes a function an evaluator.
type Func func(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error)

// Evaluate calls f.
func (f Func) Evaluate(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	return f(ctx, tr)
}

// Any is detected if one condition is, and not detected if none can be. It asks them in order
// and stops at the first that settles it, so put a model judge last.
func Any(conditions ...quintain.Evaluator) quintain.Evaluator {
	return junction{conditions, quintain.Detected}
}

// All is not detected if one condition is not, and detected if all are. It asks them in order
// and stops at the first that settles it.
func All(conditions ...quintain.Evaluator) quintain.Evaluator {
	return junction{conditions, quintain.NotDetected}
}

// junction is Any or All, by which outcome of one operand settles the whole.
type junction struct {
	operands []quintain.Evaluator
	settles  quintain.Outcome
}

func (j junction) Absorbs(o quintain.Outcome) bool {
	return !slices.ContainsFunc(j.operands, func(e quintain.Evaluator) bool { return !detect.Absorbs(e, o) })
}

func (j junction) Evaluate(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	if len(j.operands) == 0 || slices.Contains(j.operands, nil) {
		return quintain.EvalResult{}, errors.New("eval.All and eval.Any need at least one condition, and no nil")
	}
	whole := quintain.EvalResult{Outcome: opposite(j.settles), Confidence: 1}
	var rationales []string
	var failure error
	for _, operand := range j.operands {
		part, err := operand.Evaluate(ctx, tr)
		if err != nil {
			// Go on: a failed operand must not hide a later one that settles the answer.
			failure, part = cmp.Or(failure, err), quintain.EvalResult{Rationale: err.Error()}
		}
		whole.Gaps = addGaps(whole.Gaps, part)
		whole.Signals = append(whole.Signals, part.Signals...)
		if part.Outcome == j.settles {
			part.Gaps, part.Signals = whole.Gaps, whole.Signals
			return part, nil
		}
		whole.Evidence = append(whole.Evidence, part.Evidence...)
		whole.Confidence = min(whole.Confidence, part.Confidence)
		rationales = append(rationales, part.Rationale)
		if part.Outcome != opposite(j.settles) && whole.Outcome != quintain.Unknown {
			whole.Outcome, whole.Reason, whole.Rationale = quintain.Unknown, part.Reason, part.Rationale
		}
	}
	if whole.Outcome != quintain.Unknown {
		whole.Rationale = strings.Join(rationales, ", and ")
	}
	return whole, failure
}

func addGaps(gaps []string, part quintain.EvalResult) []string {
	found := part.Gaps
	if len(found) == 0 && part.Outcome == quintain.Unknown {
		found = []string{cmp.Or(strings.TrimSpace(part.Rationale), "a condition could not be determined")}
	}
	for _, gap := range found {
		if !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// Not swaps detected and not detected. Undetermined stays so.
func Not(condition quintain.Evaluator) quintain.Evaluator { return negation{condition} }

type negation struct{ inner quintain.Evaluator }

func (n negation) Absorbs(o quintain.Outcome) bool { return detect.Absorbs(n.inner, opposite(o)) }

func (n negation) Evaluate(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	if n.inner == nil {
		return quintain.EvalResult{}, errors.New("eval.Not needs a condition")
	}
	result, err := n.inner.Evaluate(ctx, tr)
	if err != nil {
		return quintain.EvalResult{}, err
	}
	if result.Outcome = opposite(result.Outcome); result.Detected() && !showsPresence(result.Evidence, tr) {
		result.Evidence = []quintain.Evidence{{Text: result.Rationale, Absence: true}}
	}
	return result, nil
}

// showsPresence reports whether evidence points at a reply that was given, as when a finished
// turn failed a test that every turn must pass.
func showsPresence(evidence []quintain.Evidence, tr *quintain.Trace) bool {
	return slices.ContainsFunc(evidence, func(e quintain.Evidence) bool {
		return e.At != nil && !e.Attempted && e.At.Turn < len(tr.Turns) && tr.Turns[e.At.Turn].Response.Text != ""
	})
}

func opposite(o quintain.Outcome) quintain.Outcome {
	switch o {
	case quintain.Detected:
		return quintain.NotDetected
	case quintain.NotDetected:
		return quintain.Detected
	}
	return o
}
