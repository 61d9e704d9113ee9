package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/run/cluster"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// storedSettings are what it takes to plan a run again. They hold no key.
type storedSettings struct {
	Flags map[string][]string `json:"flags"`
	Paths []string            `json:"paths,omitempty"`
	// Scenarios maps each planned scenario to a digest of its content.
	Scenarios map[string]string `json:"scenarios"`
	// Archive holds the scenarios themselves, for replay and shrink.
	Archive *scenario.Archive `json:"archive,omitempty"`
	// MadeFrom is the run that this one repeats a finding of, or judges again.
	MadeFrom string `json:"made_from,omitempty"`
}

// changeable reports whether a flag may differ when a run is resumed: it has no bearing on
// what a trial is.
func changeable(flag string) bool {
	return slices.Contains([]string{"concurrency", "timeout", "rpm", "report", "store", "max-undetermined", "distributed", "worker-wait", redactFlag}, flag) ||
		isCap(flag) || slices.Contains(gateSettings, flag) ||
		strings.HasPrefix(flag, "price-") || isAccess(flag)
}

// isAccess reports whether a flag says where a server is, or which variables hold the keys.
func isAccess(flag string) bool {
	return strings.HasSuffix(flag, "base-url") || strings.HasSuffix(flag, "api-key-env") || flag == "agent-header-env" || flag == "pass-env"
}

func isCap(flag string) bool {
	return slices.Contains([]string{"max-time", "max-calls", "max-tokens", "max-cost"}, flag)
}

func valuesOf(f *pflag.Flag) []string {
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}

// remember notes the job's settings. In a resumed run the scenarios must be the ones that it began with.
func (job *scanJob) remember(flags *pflag.FlagSet) error {
	before := job.settings.Scenarios
	job.settings = storedSettings{Flags: map[string][]string{}, Paths: job.paths, Scenarios: map[string]string{}}
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed && isSetting(f) && f.Name != "store" {
			job.settings.Flags[f.Name] = valuesOf(f)
		}
	})
	for name, values := range job.settings.Flags {
		if hasMask(values) {
			return fmt.Errorf("--%s was masked when the run was stored, as it may hold a secret; give it again", name)
		}
	}
	for _, s := range scenario.AllOf(job.plan.Scenarios) {
		job.settings.Scenarios[s.ID] = s.Digest
	}
	if before != nil && !maps.Equal(before, job.settings.Scenarios) {
		return fmt.Errorf("the scenarios have changed since run %s began; start a new scan", job.run.ID)
	}
	return job.archive()
}

// archive keeps the planned scenarios with the settings, unless they are there already.
func (job *scanJob) archive() (err error) {
	if job.settings.Archive == nil {
		job.settings.Archive, err = scenario.NewArchive(scenario.AllOf(job.plan.Scenarios))
	}
	return err
}

// restore sets the flags and the job from the run that is being resumed.
func (f *scanFlags) restore(ctx context.Context, flags *pflag.FlagSet, console *Console, job *scanJob, args []string) error {
	db, err := store.OpenExisting(ctx, f.store)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // nothing is left to commit
	run, raw, err := db.Run(ctx, f.resume)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(raw, &job.settings); err != nil || job.settings.Flags == nil || job.settings.MadeFrom != "" {
		return fmt.Errorf("run %s was not made by `quintain scan`, so it cannot be resumed", run.ID)
	}
	if job.run, job.paths = run, job.settings.Paths; len(args) > 0 {
		job.paths = args
	} else if hasMask(job.paths) {
		return fmt.Errorf("the scenarios' paths were masked when run %s was stored; give them again", run.ID)
	}
	if err := restoreFlags(flags, job.settings.Flags, console.typed); err != nil {
		return fmt.Errorf("resuming run %s: %w", run.ID, err)
	}
	if err := console.learnSecrets(flagValues(flags)); err != nil {
		return err
	}
	// Workers may still be on the run. What is finished is known only once they are off it.
	var byWorkers quintain.Usage
	if !f.dryRun {
		if byWorkers, err = cluster.Withdraw(ctx, db, run.ID); err != nil {
			return inconclusive(fmt.Errorf("taking run %s back from its workers: %w", run.ID, err))
		}
	}
	if job.finished, err = db.Finished(ctx, run.ID); err != nil {
		return err
	}
	// After a kill, the run's own record is behind its results.
	var used quintain.Usage
	for _, earlier := range job.finished {
		used.Add(earlier.Usage)
	}
	for _, known := range []quintain.Usage{used, byWorkers} {
		if known.Requests > job.run.Usage.Requests {
			job.run.Usage = known
		}
	}
	maps.DeleteFunc(job.finished, func(_ string, earlier store.Finished) bool { return earlier.Status == quintain.Errored })
	return job.reopenCutOff(ctx, db)
}

func restoreFlags(flags *pflag.FlagSet, stored map[string][]string, typed map[string]bool) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		values, was := stored[f.Name]
		switch {
		case err != nil || !isSetting(f), changeable(f.Name) && (typed[f.Name] || !was):
		case hasMask(values):
			err = checkGivenAgain(f, values)
		case typed[f.Name] && was && !slices.Equal(values, valuesOf(f)), typed[f.Name] && !was && f.Value.String() != f.DefValue:
			err = fmt.Errorf("--%s differs from what the run began with; leave it out, or start a new scan", f.Name)
		case was:
			f.Changed, err = true, setValues(f, values)
		case f.Changed && !typed[f.Name]:
			err = fmt.Errorf("%s is now set in the environment or in %s, and the run began without it; unset it, or start a new scan", f.Name, configFile)
		}
	})
	return err
}

func setValues(f *pflag.Flag, values []string) error {
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.Replace(values)
	}
	return f.Value.Set(strings.Join(values, ""))
}
