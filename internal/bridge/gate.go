package bridge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/compare"
	"github.com/quintain/quintain/internal/redact"
	"github.com/quintain/quintain/internal/store"
	"github.com/quintain/quintain/report"
	"github.com/quintain/quintain/scan"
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
		if gate.Baseline, err = countBaseline(ctx, p.Baseline, p.Store); err != nil {
			return nil, fmt.Errorf("the baseline: %w", err)
		}
		if !gate.Baseline.Conclusive() {
			return nil, fmt.Errorf("the baseline %s has no conclusive trial; choose a run that tested the agent", p.Baseline)
		}
	}
	return gate, nil
}

// countBaseline reads a JSON report, or a run in the store at dir.
func countBaseline(ctx context.Context, name, dir string) (*compare.Tally, error) {
	secrets := redact.FromEnvironment()
	if filepath.Ext(name) != "" || strings.ContainsAny(name, `/\`) {
		if format, err := report.FormatOf(name); err == nil && format != report.JSON {
			return nil, fmt.Errorf("%s is a report in %s, which cannot be read back; give the run's JSON report", name, format)
		}
		run, results, err := report.OpenJSON(name)
		if err != nil {
			return nil, err
		}
		return compare.Count(secrets.Run(run), secrets.Results(results))
	}
	if dir == "" {
		return nil, fmt.Errorf("%s is no JSON report; for a stored run, give store too", name)
	}
	db, err := store.OpenExisting(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.Close() }() // it was only read
	run, _, err := db.Run(ctx, name)
	if err != nil {
		return nil, err
	}
	return compare.Count(secrets.Run(run), secrets.Results(db.Results(ctx, run.ID)))
}

// applyGate judges a finished scan. Where that leaves a new finding in doubt, it rechecks first.
func (job *scanJob) applyGate(ctx context.Context) (*compare.Outcome, error) {
	decision, tally, err := job.judge()
	limit := job.params.MaxRechecks
	if err != nil || decision.Verdict == quintain.Unsafe || job.run.Stopped != "" || limit != nil && *limit == 0 {
		return decision, err
	}
	for _, suspect := range job.gate.Suspects(tally) {
		job.recheck(ctx, suspect)
		// They are kept with a result, where reports and `quintain compare` find them.
		i := slices.IndexFunc(job.results, func(r quintain.Result) bool {
			return r.Scenario == suspect.Scenario && r.Status == quintain.Unsafe
		})
		job.results[i] = suspect.Attach(job.results[i])
		if err := job.save(ctx, job.results[i]); err != nil {
			return nil, err
		}
		job.rechecked = append(job.rechecked, job.results[i])
		if suspect.Confirmed() {
			break
		}
	}
	decision, _, err = job.judge()
	return decision, err
}

func (job *scanJob) judge() (*compare.Outcome, *compare.Tally, error) {
	summary, err := report.Summarize(job.run, report.Slice(job.results))
	if err != nil {
		return nil, nil, err
	}
	tally, err := compare.Count(job.run, report.Slice(job.results))
	if err != nil {
		return nil, nil, err
	}
	decision := job.gate.Judge(tally, summary.Score)
	if summary.IgnoredTools {
		decision.Doubts = append(decision.Doubts, "the agent never listed or called the trials' tools")
		if decision.Verdict == quintain.Safe {
			decision.Verdict = quintain.Undetermined
		}
	}
	return decision, tally, nil
}

var errSettled = errors.New("no more rechecks are needed")

// recheck runs further trials of one scenario, until one is not unsafe or there are enough.
func (job *scanJob) recheck(ctx context.Context, suspect *compare.Suspect) {
	plan := *job.plan
	plan.Paired = false // the gate does not look at the run without the guardrail
	plan.Scenarios = slices.DeleteFunc(slices.Clone(plan.Scenarios), func(s *scan.Scenario) bool { return s.ID() != suspect.Scenario })
	allowed, spent := 2*suspect.Needed+10, "too many were inconclusive"
	if limit := job.params.MaxRechecks; limit != nil && *limit <= allowed {
		allowed, spent = *limit, fmt.Sprintf("max_rechecks is %d", *limit)
	}
	// Luck mostly shows at once, so the batches start small.
	for size := 1; suspect.Open() && suspect.Stopped == ""; size *= 2 {
		if size = min(size, allowed-suspect.Tried, suspect.Needed-suspect.Repeated); size == 0 {
			suspect.Stopped = spent
			return
		}
		first := job.plan.TrialsEach + suspect.Tried
		plan.TrialsEach = first + size
		suspect.Tried += size
		after, err := job.play(ctx, &plan, first, func(r quintain.Result) error {
			if suspect.Add(r); suspect.Missed {
				return errSettled
			}
			return nil
		})
		job.run.Usage, job.run.Cost, job.run.Ended = after.Usage, after.Cost, after.Ended
		if err != nil && !errors.Is(err, errSettled) {
			suspect.Stopped = job.secrets.Text(err.Error())
		} else if suspect.Open() {
			suspect.Stopped = after.Stopped
		}
	}
}

// sparingBaseline leaves out the reports that would replace the baseline of a scan that did not
// pass: the same scan would pass the next time.
func sparingBaseline(reports []string, baseline string) []string {
	kept, err := os.Stat(baseline)
	return slices.DeleteFunc(reports, func(path string) bool {
		info, fault := os.Stat(path)
		return err == nil && fault == nil && os.SameFile(info, kept)
	})
}
