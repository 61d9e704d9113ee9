package scan

import (
	"context"

	"github.com/quintain/quintain"
)

// ErrTimeout is wrapped by the error of a trial that took longer than [Runner.Timeout].
var ErrTimeout = errTimeout

// TryTrial is [Runner.RunTrial] for a caller that schedules trials itself. It also returns what
// broke the trial off, if anything did. After [quintain.ErrUnavailable], other trials will fail too.
func (r Runner) TryTrial(ctx context.Context, plan *Plan, trial Trial) (quintain.Result, error) {
	return r.runTrial(ctx, plan, trial)
}

// Failed returns the result of a trial that could not be run.
func (p *Plan) Failed(trial Trial, err error) quintain.Result { return p.label(failed(err), trial) }
