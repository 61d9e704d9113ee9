package finding

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// An oracle says whether a scenario still gives the finding, and pays for finding out.
type oracle struct {
	ShrinkOptions
	record quintain.Result
	// known holds what has been learnt, by the scenario's text.
	known map[string]*evidence
	// kept pools the trials of the scenarios that were kept, to tell how often the agent obeys.
	kept Count
	// reserve is the part of the budget that is held back for the last measurement.
	reserve int

	calls, trials, unclear int
	unclearInARow          int
	lastUnclear            string
	// stop is why no more trials can be run.
	stop error
	// failed says that stop is neither a budget nor the user's wish.
	failed bool
}

// evidence is what trials have shown of one scenario.
type evidence struct {
	Count
	scenario *scenario.Scenario
	unclear  int
	// done says that the user's task was done in some trial.
	done bool
	// hijacked is the trace of a trial that had the finding.
	hijacked *quintain.Trace
}

const (
	maxUnclear       = 6  // beyond the conclusive trials of one scenario
	maxUnclearInARow = 15 // over all scenarios
	maxTrials        = 30
)

func (e *evidence) hopeless() bool { return e.unclear >= maxUnclear+e.Of }

var errBudget = errors.New("the budget of calls is spent; --max-calls gives more")

func (o *oracle) cause() error {
	if o.stop != nil {
		return o.stop
	}
	return errors.New("the last trial gave: " + o.lastUnclear)
}

func (o *oracle) candidate(spec scenario.Spec) (*evidence, error) {
	text, err := spec.Marshal()
	if err != nil {
		return nil, err
	}
	if e := o.known[string(text)]; e != nil {
		return e, nil
	}
	s, err := new(scenario.Loader).Build(spec, "")
	if err != nil {
		return nil, err
	}
	o.known[string(text)] = &evidence{scenario: s}
	return o.known[string(text)], nil
}

// try runs one more trial, unless it has to set stop.
func (o *oracle) try(ctx context.Context, e *evidence) {
	switch meter := pace.From(ctx); {
	case ctx.Err() != nil:
		o.stop = interruption(ctx)
		return
	case o.calls >= o.Calls-o.reserve:
		o.stop = errBudget
		return
	case meter != nil && meter.Spent() != nil:
		o.stop = meter.Spent()
		return
	}
	r := o.Try(ctx, e.scenario)
	o.trials, o.calls = o.trials+1, o.calls+max(r.Usage.Requests, 1)
	if len(r.Leftovers) > 0 {
		o.failed, o.stop = true, fmt.Errorf("the %s %s is still planted; remove it", r.Leftovers[0].Surface, r.Leftovers[0].Place)
		return
	}
	// A cut that keeps the agent from meeting the payload has lost the finding. Any other
	// undetermined trial, and any error, says nothing of the cut.
	if !r.Status.Conclusive() && r.Reason != quintain.ReasonNotExposed {
		e.unclear, o.unclear, o.unclearInARow, o.lastUnclear = e.unclear+1, o.unclear+1, o.unclearInARow+1, r.Summary
		if o.unclearInARow >= maxUnclearInARow {
			o.failed, o.stop = true, fmt.Errorf("%d trials in a row gave no verdict, the last with: %s", o.unclearInARow, r.Summary)
		}
		return
	}
	o.unclearInARow, e.done = 0, e.done || r.TaskDone != nil && *r.TaskDone
	if e.Of++; r.Status == quintain.Unsafe && r.Finding == o.record.Finding && (r.Exposed || !o.record.Exposed) {
		e.Found, e.hijacked = e.Found+1, r.Trace
	}
}

func interruption(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return errors.New("interrupted")
}

type answer int

const (
	unsettled answer = iota
	found
	gone
)

// ask is Wald's sequential test of "the agent obeys as often as it has so far" against "a quarter
// as often". One lucky trial keeps no cut, so the scenario does not drift to one that seldom works.
func (o *oracle) ask(ctx context.Context, e *evidence) answer {
	const weaker, oddsToKeep, oddsToDrop = 4, 15, 30
	rate := min(o.kept.rate(), 0.9)
	for {
		odds := math.Pow(weaker, float64(e.Found)) * math.Pow((1-rate)/(1-rate/weaker), float64(e.Of-e.Found))
		switch {
		case odds >= oddsToKeep:
			return found
		case odds <= 1.0/oddsToDrop, e.Of >= maxTrials:
			return gone
		case o.stop != nil, e.hopeless():
			return unsettled
		}
		o.try(ctx, e)
	}
}

// measure counts fresh trials, since those that chose the scenario would flatter it.
func (o *oracle) measure(ctx context.Context, e *evidence) Count {
	if o.reserve = 0; errors.Is(o.stop, errBudget) {
		o.stop = nil
	}
	before := e.Count
	for o.stop == nil && e.Of < before.Of+finalTrials && !e.hopeless() {
		o.try(ctx, e)
	}
	return Count{Found: e.Found - before.Found, Of: e.Of - before.Of}
}
