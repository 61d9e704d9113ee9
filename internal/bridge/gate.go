package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/compare"
	"github.com/quintain/quintain/internal/gating"
	"github.com/quintain/quintain/internal/redact"
	"github.com/quintain/quintain/internal/runs"
	"github.com/quintain/quintain/report"
)

// gateParams say what a scan must do to pass, where that is not simply to have no finding.
type gateParams struct {
	Baseline  string   `json:"baseline"`
	Strict    bool     `json:"strict"`
	Threshold *float64 `json:"threshold"`
	Accepted  string   `json:"accepted"`
	// MaxRechecks is nil for as many as it takes.
	MaxRechecks *int `json:"max_rechecks"`
}

// openGate returns nil if the scan has no gate.
func (p scanParams) openGate(ctx context.Context) (_ *compare.Gate, err error) {
	if p.Baseline == "" && p.Accepted == "" && p.Threshold == nil {
		return nil, nil
	}
	gate := &compare.Gate{Strict: p.Strict, Threshold: p.Threshold, MaxUndetermined: p.MaxUndetermined}
	if p.Accepted != "" {
		if gate.Accepted, err = compare.ReadAccepted(p.Accepted); err != nil {
			return nil, err
		}
	}
	if p.Baseline != "" {
		if gate.Baseline, err = p.countBaseline(ctx); err != nil {
			return nil, err
		}
	}
	return gate, nil
}

func (p scanParams) countBaseline(ctx context.Context) (*compare.Tally, error) {
	if p.Store == "" && runs.IsStored(p.Baseline) {
		return nil, fmt.Errorf("the baseline: %s is no JSON report; for a stored run, give store too", p.Baseline)
	}
	s, err := runs.Open(ctx, p.Store, p.Baseline, redact.FromEnvironment())
	if err != nil {
		return nil, fmt.Errorf("the baseline: %w", err)
	}
	defer s.Close()
	return gating.Baseline(p.Baseline, s)
}

// applyGate judges a finished scan, with any rechecks that it takes.
func (job *scanJob) applyGate(ctx context.Context) (*compare.Outcome, error) {
	return gating.Scan{
		Run: &job.run, Plan: job.plan, Results: report.Slice(job.results), Secrets: job.secrets,
		MaxRechecks: *cmp.Or(job.params.MaxRechecks, new(-1)), LimitName: "max_rechecks",
		Play: job.play, Save: job.replace,
	}.Judge(ctx, *job.gate)
}

// replace changes a result in place.
func (job *scanJob) replace(ctx context.Context, r quintain.Result) error {
	job.results[slices.IndexFunc(job.results, func(old quintain.Result) bool { return old.Order == r.Order })] = r
	job.rechecked = append(job.rechecked, r)
	return job.save(ctx, r)
}
