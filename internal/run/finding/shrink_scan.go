package finding

import (
	"context"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/scan"
)

// ShrinkScan is [Shrink] with a scan's trials, within the runner's budget, which must cap requests.
func ShrinkScan(ctx context.Context, runner scan.Runner, sel scan.Selection, s *scenario.Scenario, record quintain.Result, progress func(Size, int)) (Shrunk, error) {
	b := runner.Budget
	ctx, _ = pace.Start(ctx, pace.Limits(b))
	if b.Time > 0 {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		defer time.AfterFunc(b.Time, func() { cancel(pace.OutOfTime(b.Time)) }).Stop()
	}
	sel.NoControl, sel.Paired = true, false
	var trials uint64
	try := func(ctx context.Context, s *scenario.Scenario) quintain.Result {
		plan, err := scan.NewPlan(runner.Agent, scenario.Handles(s), sel)
		if err != nil { // the cut has left nothing that can be put before this agent
			return quintain.Result{Reason: quintain.ReasonNotExposed, Summary: err.Error()}
		}
		// No seed is used twice: one on which a model balks would count against every cut.
		trial := scan.Trial{Scenario: s.ID, Seed: record.Seed + trials*0x9e3779b97f4a7c15}
		trials++
		result, _ := runner.RunTrial(ctx, plan, trial) // the result tells of a failure
		return result
	}
	return Shrink(ctx, s, record, ShrinkOptions{Try: try, Calls: b.Requests, Progress: progress})
}
