package bridge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/report"
)

func init() {
	families = append(families, func(s server) { s.conn.Handle("report.write", Typed(s.writeReport)) })
}

type explainedResult struct {
	Result      quintain.Result `json:"result"`
	Explanation string          `json:"explanation"`
}

func explained(r quintain.Result) explainedResult {
	return explainedResult{r, report.Explain(secret.FromEnvironment().Result(r))}
}

type reportParams struct {
	Reports         []string `json:"reports"`
	MaxUndetermined float64  `json:"max_undetermined"`
	// Gate is nil unless the run was held to one.
	Gate *stats.Decision `json:"gate"`
}

// An outcome is the verdict on a whole run.
type outcome struct {
	Run     quintain.Run    `json:"run"`
	Status  quintain.Status `json:"status"`
	Figures report.Summary  `json:"figures"`
	Text    string          `json:"text"`
	Gate    *stats.Decision `json:"gate"`
}

// check finds, before anything is spent, a report that could not be written.
func (p reportParams) check() error {
	if p.MaxUndetermined < 0 || p.MaxUndetermined > 1 {
		return fmt.Errorf("max_undetermined is %v; it must be a share from 0 to 1", p.MaxUndetermined)
	}
	for _, path := range p.Reports {
		if _, err := report.FormatOf(path); err != nil {
			return err
		}
		if err := text.CheckWritable(path); err != nil {
			return fmt.Errorf("the report %s cannot be written: %w", path, err)
		}
	}
	return nil
}

func (p reportParams) present(run quintain.Run, results report.Results) (outcome, error) {
	secrets := secret.FromEnvironment()
	run, results = secrets.Run(run), secrets.Results(results)
	figures, err := report.Summarize(run, results)
	opts, verdict := report.Options{MaxUndetermined: p.MaxUndetermined}, figures.Verdict(p.MaxUndetermined)
	if p.Gate != nil {
		opts.Gate, verdict = p.Gate, p.Gate.Verdict
	}
	var text strings.Builder
	err = errors.Join(err, report.Text(&text, run, results, report.TextOptions{MaxFindings: 10, Options: opts}))
	for _, path := range p.Reports {
		err = errors.Join(err, report.WriteFile(path, run, results, opts))
	}
	return outcome{run, verdict, figures, text.String(), p.Gate}, err
}

type writeParams struct {
	reportParams
	// Run is nil for results that come from no one run.
	Run     *quintain.Run `json:"run"`
	Target  string        `json:"target"`
	Stopped string        `json:"stopped"`
	// Result is given an index below Count, so that no message holds more than one result.
	Result string `json:"result"`
	Count  int    `json:"count"`
}

func (s server) writeReport(ctx context.Context, p writeParams) (outcome, error) {
	if err := p.check(); err != nil {
		return outcome{}, err
	}
	if p.Run == nil {
		p.Run = new(quintain.NewRun())
		p.Run.Target, p.Run.Stopped, p.Run.Planned, p.Run.Ended = p.Target, p.Stopped, p.Count, p.Run.Started
	}
	var results []quintain.Result
	for i := range p.Count {
		var r quintain.Result
		if err := s.conn.Call(ctx, p.Result, i, &r); err != nil {
			return outcome{}, err
		}
		results = append(results, r)
	}
	return p.present(*p.Run, report.Slice(results))
}
