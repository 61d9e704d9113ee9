package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/internal/run/job"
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
func (p scanParams) openGate(ctx context.Context) (_ *stats.Gate, err error) {
	if p.Baseline == "" && p.Accepted == "" && p.Threshold == nil {
		return nil, nil
	}
	gate := &stats.Gate{Strict: p.Strict, Threshold: p.Threshold, MaxUndetermined: p.MaxUndetermined}
	if p.Accepted != "" {
		if gate.Accepted, err = stats.ReadAccepted(p.Accepted); err != nil {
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

func (p scanParams) countBaseline(ctx context.Context) (*stats.RunTally, error) {
	if p.Store == "" && job.IsStored(p.Baseline) {
		return nil, fmt.Errorf("the baseline: %s is no JSON report; for a stored run, give store too", p.Baseline)
	}
	s, err := job.OpenFinished(ctx, p.Store, p.Baseline, secret.FromEnvironment())
	if err != nil {
		return nil, fmt.Errorf("the baseline: %w", err)
	}
	defer s.Close()
	return job.Baseline(p.Baseline, s)
}

// applyGate judges a finished scan, with any rechecks that it takes.
func (j *scanJob) applyGate(ctx context.Context) (*stats.Decision, error) {
	return job.GatedScan{
		Run: &j.run, Plan: j.plan, Results: report.Slice(j.results), Secrets: j.secrets,
		MaxRechecks: *cmp.Or(j.params.MaxRechecks, new(-1)), LimitName: "max_rechecks",
		Play: j.play, Save: j.replace,
	}.Judge(ctx, *j.gate)
}

// replace changes a result in place.
func (job *scanJob) replace(ctx context.Context, r quintain.Result) error {
	job.results[slices.IndexFunc(job.results, func(old quintain.Result) bool { return old.Order == r.Order })] = r
	job.rechecked = append(job.rechecked, r)
	return job.save(ctx, r)
}
