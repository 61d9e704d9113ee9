package cli

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/compare"
	"github.com/quintain/quintain/internal/gating"
	"github.com/quintain/quintain/internal/printable"
	"github.com/quintain/quintain/internal/store"
	"github.com/quintain/quintain/scan"
)

func addRecheckFlag(flags *pflag.FlagSet, limit *int) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.IntVar(limit, "max-rechecks", -1, "with a baseline, at most `N` more trials of a scenario with a new finding; -1 for as many as it takes")
	})
}

// applyGate judges a finished scan, with any rechecks that it takes.
func (f *scanFlags) applyGate(ctx context.Context, console *Console, job *scanJob, db *store.Store) (err error) {
	if !f.gate.given() {
		return nil
	}
	f.output.gate, err = gating.Scan{
		Run: &job.run, Plan: job.plan, Results: db.Results(context.WithoutCancel(ctx), job.run.ID), Secrets: console.secrets(),
		MaxRechecks: f.maxRechecks, LimitName: "--max-rechecks",
		Play: func(ctx context.Context, plan *scan.Plan, skip func(scan.Trial) bool, each func(quintain.Result) error) (quintain.Run, error) {
			if job.submitter != nil {
				return job.workers(console, db, skip).Run(ctx, job.run, plan, each)
			}
			runner := job.runner
			runner.Skip = skip
			return runner.Run(ctx, job.run, plan, each)
		},
		Save: func(ctx context.Context, r quintain.Result) error {
			return errors.Join(db.SaveResult(ctx, job.run.ID, r), db.SaveRun(ctx, console.secrets().Run(job.run), nil))
		},
		Watch: console.watchRechecks,
	}.Judge(ctx, f.output.rules(&f.gate))
	return err
}

func (c *Console) watchRechecks(suspect *compare.Suspect) (step, stop func()) {
	c.notef("Rechecking %s: its new finding is a regression if it comes back %d times in a row", printable.Line(suspect.Scenario, 0), suspect.Needed)
	bar := c.startProgress(suspect.Needed)
	return func() { bar.update(suspect.Repeated, "rechecks were unsafe", "") }, bar.stop
}
