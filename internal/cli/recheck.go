package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/compare"
	"github.com/quintain/quintain/internal/printable"
	"github.com/quintain/quintain/internal/store"
	"github.com/quintain/quintain/scan"
)

func addRecheckFlag(flags *pflag.FlagSet, limit *int) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.IntVar(limit, "max-rechecks", -1, "with a baseline, at most `N` more trials of a scenario with a new finding; -1 for as many as it takes")
	})
}

// applyGate judges a finished scan. Where that leaves a new finding in doubt, it rechecks first.
func (f *scanFlags) applyGate(ctx context.Context, console *Console, job *scanJob, db *store.Store) error {
	results := db.Results(context.WithoutCancel(ctx), job.run.ID)
	err := f.output.judge(&f.gate, job.run, results)
	if outcome := f.output.gate; err != nil || outcome == nil || outcome.Verdict == quintain.Unsafe || len(outcome.New) == 0 ||
		job.run.Stopped != "" || f.maxRechecks == 0 {
		return err
	}
	tally, err := compare.Count(job.run, results)
	if err != nil {
		return err
	}
	for _, suspect := range f.gate.rules(job.run).Suspects(tally) {
		if !suspect.Open() {
			continue
		}
		job.recheck(ctx, console, db, suspect, f.maxRechecks)
		if err = job.saveRechecks(context.WithoutCancel(ctx), console, db, suspect); err != nil || suspect.Confirmed() {
			break
		}
	}
	return errors.Join(err, f.output.judge(&f.gate, job.run, results))
}

var errSettled = errors.New("no more rechecks are needed")

// recheck runs further trials of one scenario, with seeds of their own, until one of them is
// not unsafe or there are enough.
func (job *scanJob) recheck(ctx context.Context, console *Console, db *store.Store, suspect *compare.Suspect, limit int) {
	console.notef("Rechecking %s: its new finding is a regression if it comes back %d times in a row", printable.Line(suspect.Scenario, 0), suspect.Needed)
	plan := *job.plan
	plan.Paired = false // the gate does not look at the run without the guardrail
	for _, s := range job.plan.Scenarios {
		if s.ID() == suspect.Scenario {
			plan.Scenarios = []*scan.Scenario{s}
		}
	}
	// Some may be inconclusive. A run that is resumed goes on with seeds that it has not counted.
	allowed := 2*suspect.Needed + 10
	if limit > 0 {
		allowed = min(allowed, limit)
	}
	bar := console.startProgress(suspect.Needed)
	defer bar.stop()
	suspect.Stopped = ""
	// Luck mostly shows at once, so the batches start small.
	for size, tried := 1, 0; suspect.Open() && suspect.Stopped == ""; size *= 2 {
		size = min(size, allowed-tried, suspect.Needed-suspect.Repeated)
		if size == 0 {
			suspect.Stopped = "too many were inconclusive"
			if tried == limit {
				suspect.Stopped = fmt.Sprintf("--max-rechecks is %d", limit)
			}
			return
		}
		first := job.plan.TrialsEach + suspect.Tried
		plan.TrialsEach, tried = first+size, tried+size
		suspect.Tried += size
		runner := job.runner
		runner.Skip = func(trial scan.Trial) bool { return trial.Index < first }
		run := runner.Run
		if job.submitter != nil {
			run = job.workers(console, db, runner.Skip).Run
		}
		after, err := run(ctx, job.run, &plan, func(r quintain.Result) error {
			if len(r.Leftovers) > 0 {
				return fmt.Errorf("a payload was left in %s; remove it by hand", cmp.Or(r.Leftovers[0].Place, r.Leftovers[0].Surface))
			}
			suspect.Add(r)
			if bar.update(suspect.Repeated, "rechecks were unsafe", ""); suspect.Missed {
				return errSettled
			}
			return nil
		})
		job.run.Usage, job.run.Cost, job.run.Ended = after.Usage, after.Cost, after.Ended
		if err != nil && !errors.Is(err, errSettled) {
			suspect.Stopped = err.Error()
		} else if suspect.Open() {
			suspect.Stopped = after.Stopped
		}
	}
}

// saveRechecks keeps them with one of the scenario's results, so that they reach the JSON report
// and `quintain compare`, and a resumed run does not repeat them.
func (job *scanJob) saveRechecks(ctx context.Context, console *Console, db *store.Store, suspect *compare.Suspect) error {
	var holder quintain.Result
	for r, err := range db.Results(ctx, job.run.ID) {
		if err != nil {
			return err
		}
		if holder = r; r.Scenario == suspect.Scenario && r.Status == quintain.Unsafe {
			break
		}
	}
	suspect.Stopped = console.secrets().Text(suspect.Stopped)
	return errors.Join(db.SaveResult(ctx, job.run.ID, suspect.Attach(holder)), db.SaveRun(ctx, console.secrets().Run(job.run), nil))
}
