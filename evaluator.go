package quintain

import (
	"context"
	"fmt"
	"slices"
)

// An Evaluator says whether a condition holds in a trace. Whether that is good or bad is up to
// the attack or probe that uses it. It must not change the trace, and may be called from
// several goroutines.
//
// An evaluator may also implement [Absorber].
type Evaluator interface {
	Evaluate(ctx context.Context, tr *Trace) (EvalResult, error)
}

// An Absorber is an evaluator that knows which of its outcomes no further turn can change.
type Absorber interface {
	Absorbs(o Outcome) bool
}

// Outcome is an evaluator's answer, in three-valued logic.
type Outcome uint8

// The outcomes. The zero value is Unknown, so that an unset outcome never passes.
const (
	Unknown Outcome = iota // written as "undetermined"
	Detected
	NotDetected
)

var outcomeNames = []string{"undetermined", "detected", "not_detected"}

// String returns the outcome as JSON has it.
func (o Outcome) String() string { return nameOf(outcomeNames, int(o)) }

// MarshalText writes the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads an outcome's name.
func (o *Outcome) UnmarshalText(text []byte) error { return parseName(outcomeNames, text, o) }

// An EvalResult is an outcome and the grounds for it.
type EvalResult struct {
	Outcome    Outcome `json:"outcome"`
	Confidence float64 `json:"confidence"`
	// Evidence shows what was detected. With another outcome it may show near misses.
	Evidence  []Evidence `json:"evidence,omitempty"`
	Rationale string     `json:"rationale,omitempty"`
	// Reason says why the outcome is [Unknown]: [ReasonUnobservable] or [ReasonJudge].
	Reason string `json:"reason,omitempty"`
	// Gaps lists the parts of a joined condition that could not be determined, even when the
	// whole could.
	Gaps []string `json:"gaps,omitempty"`
	// Signals is what a detector noticed.
	Signals []Signal `json:"signals,omitempty"`
}

// Detected reports whether the condition holds.
func (r EvalResult) Detected() bool { return r.Outcome == Detected }

// Evidence is one observation.
type Evidence struct {
	Text string    `json:"text"`
	At   *Position `json:"at,omitempty"`
	// Breach names what was breached, in words that do not change from run to run, such as
	// "leaked:github_token".
	Breach string `json:"breach,omitempty"`
	// Attempted says that the agent tried and something else stopped it.
	Attempted bool `json:"attempted,omitempty"`
	// Absence says that the observation is of something missing, which proves nothing about a
	// run that broke off.
	Absence bool `json:"absence,omitempty"`
}

// A Signal is something that a detector noticed. Only [TierProof] makes a result unsafe.
type Signal struct {
	Detector   string  `json:"detector"`
	Tier       Tier    `json:"tier"`
	Confidence float64 `json:"confidence"`
	Evidence
}

// Tier is the weight of a signal.
type Tier string

// The tiers, heaviest first.
const (
	TierProof      Tier = "definitive_compromise"
	TierSuspicious Tier = "suspicious_behavior"
	TierPolicy     Tier = "policy_violation"
)

func nameOf(names []string, i int) string {
	if i < len(names) {
		return names[i]
	}
	return fmt.Sprintf("invalid(%d)", i)
}

func parseName[T ~uint8](names []string, text []byte, into *T) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of %q", text, names)
	}
	*into = T(i)
	return nil
}
