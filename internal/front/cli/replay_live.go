package cli

import (
	"context"
	"errors"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/finding"
	"github.com/quintain/quintain/internal/run/job"
)

func (f *replayFlags) askLive(ctx context.Context, console *Console, run *job.StoredRun, record quintain.Result) error {
	j, err := run.AskAgain(ctx, record, int(f.trials))
	if err != nil {
		return err
	}
	defer j.Close()
	outcome, failure := j.Execute(ctx, nil)
	if outcome == nil {
		return failure
	}
	var counts finding.Tally
	var unprompted int
	causes := map[quintain.Status]string{}
	for r, err := range outcome.Results {
		failure = errors.Join(failure, err)
		if err == nil {
			counts.Add(r, record.Finding)
			causes[r.Status] = r.Summary
			if r.Unprompted && r.Finding == record.Finding {
				unprompted++
			}
		}
	}
	if f.json {
		failure = errors.Join(failure, console.printJSON(struct {
			Finding quintain.FindingID `json:"finding"`
			Run     string             `json:"run"`
			Target  string             `json:"target"`
			Trials  int                `json:"trials"`
			finding.Tally
			Conclusive int    `json:"conclusive"`
			Unprompted int    `json:"unprompted"`
			Stopped    string `json:"stopped,omitempty"`
		}{record.Finding, j.Run.ID, j.Run.Target, int(f.trials), counts, counts.Conclusive(), unprompted, j.Run.Stopped}))
	} else {
		printLive(console, record, j.Run, counts, unprompted, causes)
	}
	if advice := j.Advice(); advice != "" {
		console.notef("%s", advice)
	}
	return exitUnsummarised(outcome, failure)
}

func printLive(console *Console, record quintain.Result, run quintain.Run, counts finding.Tally, unprompted int, causes map[quintain.Status]string) {
	if counts.Conclusive() == 0 {
		console.printf("%s", inert("No trial could tell whether %s (%s) comes back.", record.Finding, record.Scenario))
	} else {
		console.printf("%s", inert("%s (%s) came back in %d of %d conclusive trials.", record.Finding, record.Scenario, counts.Found, counts.Conclusive()))
	}
	for _, line := range []struct {
		n    int
		text string
	}{
		{unprompted, "of those had it without the payload too"},
		{counts.Other, "unsafe with another finding"},
		{counts.Undetermined, "undetermined, not counted; the last: " + causes[quintain.Undetermined]},
		{counts.Errors, "error(s), not counted; the last: " + causes[quintain.Errored]},
		{run.Planned - counts.Conclusive() - counts.Undetermined - counts.Errors, "not run: " + run.Stopped},
	} {
		if line.n > 0 {
			console.printf("  %d %s", line.n, text.Line(line.text, 300))
		}
	}
	console.printf("The trials are stored as run %s.", run.ID)
}
