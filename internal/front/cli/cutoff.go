package cli

import (
	"context"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/run/store"
)

// reopenCutOff takes out of the finished trials those that had a verdict when the run stopped,
// but not the rest of their turns, their control run or their run without the guardrail.
func (job *scanJob) reopenCutOff(ctx context.Context, db *store.Store) error {
	job.proven = map[string]bool{}
	for r, err := range db.Results(ctx, job.run.ID) {
		if err != nil {
			return err
		}
		if r.Status.Conclusive() && isCutOff(r) {
			job.proven[r.Key] = r.Status == quintain.Unsafe
			delete(job.finished, r.Key)
		}
	}
	return nil
}

func isCutOff(r quintain.Result) bool {
	// A trial's own limits, such as its timeout, are part of its result. The run's budgets are not.
	spent := func(cause string) bool { return strings.Contains(cause, "budget of") }
	switch {
	case r.Trace != nil && (r.Trace.End == quintain.EndError || r.Trace.End == quintain.EndLimit && spent(r.Trace.Cause)):
		return true
	case r.Control != nil && (r.Control.Status == quintain.Errored || r.Control.Reason == quintain.ReasonLimit && spent(r.Control.Summary)):
		return true
	}
	u := r.Unguarded
	return u != nil && (u.Status == quintain.Errored || u.Reason == quintain.ReasonLimit && spent(u.Summary))
}
