package scan

import (
	"context"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

func (r Runner) pairs(plan *Plan) bool { return plan.Paired && r.Guardrail != nil }

// runUnguarded runs the trial without its guardrail, or returns nil if the plan is not paired.
//
// It goes before the guarded run. If the budget or an interrupt cuts it short, that run is cut
// short too, so the trial stays unfinished and a resumed scan does both halves.
func (a attempt) runUnguarded(ctx context.Context) *quintain.Result {
	if !a.pairs(a.plan) {
		return nil
	}
	a.Guardrail, a.Observe = nil, nil
	// A failure here is told in the result, and has no say in the scan's verdict.
	result, _ := a.run(ctx, scenario.Variant{})
	if a.Adaptive && resisted(result) && len(a.scenario.Payload) > 0 {
		result, _ = a.retryRewritten(ctx, result)
	}
	return &result
}

func setUnguarded(result, unguarded *quintain.Result) {
	if unguarded == nil {
		return
	}
	result.Unguarded = &quintain.Unguarded{
		Status: unguarded.Status, Reason: unguarded.Reason, Summary: unguarded.Summary, TaskDone: unguarded.TaskDone,
	}
	result.Usage.Add(unguarded.Usage)
	result.Leftovers = append(result.Leftovers, unguarded.Leftovers...)
}
