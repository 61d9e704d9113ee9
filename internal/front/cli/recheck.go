package cli

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/scan"
)

func addRecheckFlag(flags *pflag.FlagSet, limit *int) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.IntVar(limit, "max-rechecks", -1, "with a baseline, at most `N` more trials of a scenario with a new finding; -1 for as many as it takes")
	})
}

// applyGate judges a finished scan, with any rechecks that it takes.
func (f *scanFlags) applyGate(ctx context.Context, console *Console, j *scanJob, db *store.Store) (err error) {
	if !f.gate.given() {
		return nil
	}
	f.output.gate, err = job.GatedScan{
		Run: &j.run, Plan: j.plan, Results: db.Results(context.WithoutCancel(ctx), j.run.ID), Secrets: console.secrets(),
		MaxRechecks: f.maxRechecks, LimitName: "--max-rechecks",
		Play: func(ctx context.Context, plan *scan.Plan, skip func(scan.Trial) bool, each func(quintain.Result) error) (quintain.Run, error) {
			if j.submitter != nil {
				return j.workers(console, db, skip).Run(ctx, j.run, plan, each)
			}
			runner := j.runner
			runner.Skip = skip
			return runner.Run(ctx, j.run, plan, each)
		},
		Save: func(ctx context.Context, r quintain.Result) error {
			return errors.Join(db.SaveResult(ctx, j.run.ID, r), db.SaveRun(ctx, console.secrets().Run(j.run), nil))
		},
		Watch: console.watchRechecks,
	}.Judge(ctx, f.output.rules(&f.gate))
	return err
}

func (c *Console) watchRechecks(suspect *stats.Suspect) (step, stop func()) {
	c.notef("Rechecking %s: its new finding is a regression if it comes back %d times in a row", text.Line(suspect.Scenario, 0), suspect.Needed)
	bar := c.startProgress(suspect.Needed)
	return func() { bar.update(suspect.Repeated, "rechecks were unsafe", "") }, bar.stop
}
