package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/scan"
)

// checkBeforeCleanRun finds the faults in the flags that need no scenario to be found. The plan
// would find them too, but only after the agent had been run.
func (f *scanFlags) checkBeforeCleanRun(console *Console, job *scanJob) error {
	selection := f.selection
	selection.IDs, selection.Tags = nil, nil // they name what the clean run leads to
	if _, err := scan.NewPlan(job.runner.Agent, nil, selection); !errors.Is(err, scenario.ErrNoneSelected) {
		return err
	}
	if err := job.runner.Check(new(scan.Plan)); err != nil {
		return err
	}
	if err := f.output.check(); err != nil || f.given != nil { // a worker or a replay has its store open
		return err
	}
	if dir := f.generation.save; dir != "" && f.generation.task != "" {
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return fmt.Errorf("--save-scenarios: %w", err)
		}
	}
	db, err := store.Open(console.ctx, f.store)
	if err != nil {
		return err
	}
	return db.Close()
}

// meterCleanRun puts the requests that come before a scan under the scan's own limits. The function
// that it returns adds them to the run, and waits until --rpm allows the next one.
func (job *scanJob) meterCleanRun(ctx context.Context) (context.Context, func()) {
	ctx, meter := pace.Start(ctx, pace.Limits(job.runner.Budget))
	meter.Carry(job.run.Usage)
	return ctx, func() {
		job.run.Usage = meter.Used()
		meter.Rest(ctx)
	}
}
