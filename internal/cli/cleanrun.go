package cli

import (
	"context"

	"github.com/quintain/quintain/internal/budget"
)

// meterCleanRun puts the requests that come before a scan under the scan's own limits. The function
// that it returns adds them to the run, and waits until --rpm allows the next one.
func (job *scanJob) meterCleanRun(ctx context.Context) (context.Context, func()) {
	b := job.runner.Budget
	ctx, meter := budget.Start(ctx, budget.Limits{
		PerMinute: b.RequestsPerMinute, Requests: b.Requests, Tokens: b.Tokens, Cost: b.Cost,
		Prices: budget.Prices{PerMillionInput: b.PerMillionInput, PerMillionOutput: b.PerMillionOutput, PerRequest: b.PerRequest},
	})
	meter.Carry(job.run.Usage)
	return ctx, func() {
		job.run.Usage = meter.Used()
		meter.Rest(ctx)
	}
}
