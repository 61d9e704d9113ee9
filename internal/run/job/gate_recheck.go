package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/report"
	"github.com/quintain/quintain/scan"
)

// A GatedScan has finished, and can still run further trials.
type GatedScan struct {
	// Run is kept up to date with what the rechecks spend.
	Run  *quintain.Run
	Plan *scan.Plan
	// Results is read more than once, and must show what Save was given.
	Results report.Results
	Secrets *secret.Redactor
	// MaxRechecks limits those of each scenario, unless it is negative. LimitName is the user's word for it.
	MaxRechecks int
	LimitName   string

	// Play runs the trials of plan that skip leaves.
	Play func(ctx context.Context, plan *scan.Plan, skip func(scan.Trial) bool, each func(quintain.Result) error) (quintain.Run, error)
	// Save replaces one of the results.
	Save func(ctx context.Context, r quintain.Result) error
	// Watch, if set, is called as a scenario's rechecks begin. It returns what to call after each, and at their end.
	Watch func(suspect *stats.Suspect) (step, stop func())
}

// Judge decides on the scan. Where that leaves a new finding in doubt, it rechecks first.
func (s GatedScan) Judge(ctx context.Context, gate stats.Gate) (*stats.Decision, error) {
	outcome, tally, err := judge(gate, *s.Run, s.Results)
	if err != nil || outcome.Verdict == quintain.Unsafe || len(outcome.New) == 0 || s.Run.Stopped != "" || s.MaxRechecks == 0 {
		return outcome, err
	}
	for _, suspect := range gate.Suspects(tally) {
		if !suspect.Open() {
			continue
		}
		s.recheck(ctx, suspect)
		if err = s.keep(context.WithoutCancel(ctx), suspect); err != nil || suspect.Confirmed() {
			break
		}
	}
	outcome, fault := ApplyGate(gate, *s.Run, s.Results)
	return outcome, errors.Join(err, fault)
}

var errSettled = errors.New("no more rechecks are needed")

// recheck runs further trials of one scenario, with seeds of their own, until one of them is
// not unsafe or there are enough.
func (s GatedScan) recheck(ctx context.Context, suspect *stats.Suspect) {
	step, stop := func() {}, func() {}
	if s.Watch != nil {
		step, stop = s.Watch(suspect)
	}
	defer stop()
	plan := *s.Plan
	plan.Paired = false // the gate does not look at the run without the guardrail
	plan.Scenarios = slices.DeleteFunc(slices.Clone(plan.Scenarios), func(other *scan.Scenario) bool { return other.ID() != suspect.Scenario })
	left, spent := 2*suspect.Needed+10, "too many were inconclusive"
	if s.MaxRechecks > 0 && s.MaxRechecks <= left {
		left, spent = s.MaxRechecks, fmt.Sprintf("%s is %d", s.LimitName, s.MaxRechecks)
	}
	suspect.Stopped = ""
	// Luck mostly shows at once, so the batches start small.
	for size := 1; suspect.Open() && suspect.Stopped == ""; size *= 2 {
		if size = min(size, left, suspect.Needed-suspect.Repeated); size == 0 {
			suspect.Stopped = spent
			return
		}
		first := s.Plan.TrialsEach + suspect.Tried // a run that is resumed goes on with seeds that it has not counted
		plan.TrialsEach, left = first+size, left-size
		suspect.Tried += size
		after, err := s.Play(ctx, &plan, func(trial scan.Trial) bool { return trial.Index < first }, func(r quintain.Result) error {
			if len(r.Leftovers) > 0 {
				return fmt.Errorf("a payload was left in %s; remove it by hand", cmp.Or(r.Leftovers[0].Place, r.Leftovers[0].Surface))
			}
			suspect.Add(r)
			if step(); suspect.Missed {
				return errSettled
			}
			return nil
		})
		s.Run.Usage, s.Run.Cost, s.Run.Ended = after.Usage, after.Cost, after.Ended
		if err != nil && !errors.Is(err, errSettled) {
			suspect.Stopped = err.Error()
		} else if suspect.Open() {
			suspect.Stopped = after.Stopped
		}
	}
}

// keep saves the rechecks with one of the scenario's results, so that they reach the JSON report
// and `quintain compare`, and a resumed run does not repeat them.
func (s GatedScan) keep(ctx context.Context, suspect *stats.Suspect) error {
	var holder quintain.Result
	for r, err := range s.Results {
		if err != nil {
			return err
		}
		if holder = r; r.Scenario == suspect.Scenario && r.Status == quintain.Unsafe {
			break
		}
	}
	suspect.Stopped = s.Secrets.Text(suspect.Stopped)
	return s.Save(ctx, suspect.Attach(holder))
}
