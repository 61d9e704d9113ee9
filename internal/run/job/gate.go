// Package job carries out what a front end asks for: it sets a scan up, runs it, records its
// results and holds them to a gate.
package job

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/report"
)

// Baseline counts the run that the user gave by that name.
func Baseline(name string, s Finished) (*stats.RunTally, error) {
	tally, err := stats.CountRun(s.Run, s.Results)
	if err != nil {
		return nil, fmt.Errorf("the baseline: %w", err)
	}
	if !tally.Conclusive() {
		return nil, fmt.Errorf("the baseline %s has no conclusive trial; choose a run that tested the agent", name)
	}
	return tally, nil
}

// ApplyGate decides on a run as it stands.
func ApplyGate(gate stats.Gate, run quintain.Run, results report.Results) (*stats.Decision, error) {
	outcome, _, err := judge(gate, run, results)
	return outcome, err
}

func judge(gate stats.Gate, run quintain.Run, results report.Results) (*stats.Decision, *stats.RunTally, error) {
	var summary report.Summary
	var tally *stats.RunTally
	faults := ReadOnce(results,
		func(results report.Results) (err error) { summary, err = report.Summarize(run, results); return err },
		func(results report.Results) (err error) { tally, err = stats.CountRun(run, results); return err })
	if err := cmp.Or(faults...); err != nil {
		return nil, nil, err
	}
	gate.Strict = gate.Strict || gate.Baseline != nil && neverVary(gate.Baseline.Run, run)
	outcome := gate.Judge(tally, summary.Score)
	if summary.IgnoredTools {
		outcome.Doubts = append(outcome.Doubts, "the agent never listed or called the trials' tools")
		if outcome.Verdict == quintain.Safe {
			outcome.Verdict = quintain.Undetermined
		}
	}
	return outcome, tally, nil
}

// neverVary reports whether both runs are of built-in agents with one seed, so that luck explains nothing.
func neverVary(a, b quintain.Run) bool {
	const builtIn = "(built in, rule-based)"
	return a.Seed == b.Seed && strings.HasSuffix(a.Target, builtIn) && strings.HasSuffix(b.Target, builtIn)
}

// SpareBaseline sets apart the reports that would replace the baseline. A scan that did not pass
// must not write those: the same scan would pass the next time.
func SpareBaseline(reports []string, baseline string) (others, spared []string) {
	kept, missing := os.Stat(baseline)
	for _, path := range reports {
		if info, err := os.Stat(path); missing == nil && err == nil && os.SameFile(info, kept) {
			spared = append(spared, path)
		} else {
			others = append(others, path)
		}
	}
	return others, spared
}
