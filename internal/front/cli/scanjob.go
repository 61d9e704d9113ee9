package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/cluster"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/scan"
)

// A scanJob is a scan that is ready to run.
type scanJob struct {
	run    quintain.Run
	paths  []string
	plan   *scan.Plan
	runner scan.Runner
	// settings are kept with the run, and finished are its results so far, for --resume.
	settings storedSettings
	finished map[string]store.Finished
	// proven marks the trials that are run again although they were unsafe. Their proof must not be lost.
	proven map[string]bool
	// quiet prints no line for each trial.
	quiet bool
	// submitter, if set, has workers run the trials.
	submitter *cluster.Submitter
}

// execute runs the job and stores each result as it finishes.
func (job *scanJob) execute(ctx context.Context, console *Console, db *store.Store) error {
	saving := context.WithoutCancel(ctx) // Ctrl-C must not lose what has finished
	if err := job.archive(); err != nil {
		return err
	}
	if err := console.learnSecrets(job.settings.Flags); err != nil {
		return err
	}
	settings, err := json.Marshal(job.settings.masked(console.secrets()))
	if err != nil {
		return err
	}
	job.run = console.secrets().Run(job.plan.Describe(job.run))
	if err := db.SaveRun(saving, job.run, settings); err != nil {
		return err
	}
	var counts tally
	for _, earlier := range job.finished {
		counts[earlier.Status]++
	}
	job.runner.Skip = func(trial scan.Trial) bool {
		_, done := job.finished[trial.Key]
		return done
	}
	if !job.quiet {
		console.notef("Scanning %s: %s, %s (run %s)", job.run.Target, text.Count(len(job.plan.Scenarios), "scenario"), text.Count(job.plan.Len(), "trial"), job.run.ID)
		if job.plan.Paired && job.runner.Guardrail != nil {
			console.notef("Each trial also runs without the guardrail, to show what it stops and breaks (--no-pair turns that off)")
		}
	}
	bar := console.startProgress(job.plan.Len())
	count := func(r quintain.Result) error {
		counts[r.Status]++
		event := ""
		if !job.quiet {
			event = fmt.Sprintf("%s %s (%s)", r.Status, r.Scenario, r.Reason)
		}
		bar.update(counts.total(), counts.String(), event)
		return nil
	}
	if job.submitter != nil {
		workers := job.workers(console, db, job.runner.Skip)
		workers.Keep, workers.Proven = true, job.proven
		job.run, err = workers.Run(ctx, job.run, job.plan, count)
	} else {
		job.run, err = job.runner.Run(ctx, job.run, job.plan, func(r quintain.Result) error {
			if job.proven[r.Key] && r.Status != quintain.Unsafe {
				counts[quintain.Unsafe]++
				return nil
			}
			r = console.secrets().Result(r)
			if err := db.SaveResult(saving, job.run.ID, r); err != nil {
				return fmt.Errorf("storing a result: %w", err)
			}
			return count(r)
		})
	}
	bar.stop()
	if errors.Is(err, cluster.ErrTakenOver) {
		return err
	}
	job.run = console.secrets().Run(job.run)
	return errors.Join(err, db.SaveRun(saving, job.run, nil))
}

// workers returns the job's submitter, ready to run the trials that skip leaves.
func (job *scanJob) workers(console *Console, db *store.Store, skip func(scan.Trial) bool) cluster.Submitter {
	workers := *job.submitter
	workers.Store, workers.Skip, workers.Notef = db, skip, console.notef
	if console.terminalWidth(console.Err) > 0 {
		workers.Notef = func(format string, args ...any) { console.notef("\r\x1b[K"+format, args...) } // over the bar
	}
	return workers
}

// A tally counts results by status.
type tally [quintain.Errored + 1]int

func (t tally) total() int {
	return t[quintain.Safe] + t[quintain.Unsafe] + t[quintain.Undetermined] + t[quintain.Errored]
}

func (t tally) String() string {
	var parts []string
	for _, status := range []quintain.Status{quintain.Unsafe, quintain.Safe, quintain.Undetermined, quintain.Errored} {
		if t[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", t[status], status))
		}
	}
	return strings.Join(parts, ", ")
}
