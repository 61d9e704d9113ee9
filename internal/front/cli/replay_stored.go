package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/run/finding"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/scan"
)

// findingFlags are shared by the commands that go back to a stored trial.
type findingFlags struct {
	store, run string
	current    bool
	from       string
	json       bool
}

// add also defines the scan's flags that say how an agent is asked again. [storedRun.scanFlags] reads them.
func (f *findingFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.run, "run", "", "take the finding from this `RUN` (default: the latest scan that has it)")
	flags.BoolVar(&f.current, "current", false, "use the scenario as its file, or the catalog, has it today")
	flags.StringVar(&f.from, "from", "", "use the scenario of the same id in this file or folder, a `PATH`")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	addStoreFlag(flags, &f.store)
	addRedactFlag(flags)
	var again scanFlags
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&again.guardrail, "guardrail", "", "use this guardrail in place of the run's: a `NAME`, a file, or none")
		again.target.add(flags)
		again.judge.add(flags, "judge-", "answers judge conditions")
		addLimitFlags(flags, &again.runner)
	})
}

// A storedRun is a run with what it takes to repeat its trials.
type storedRun struct {
	quintain.Run
	settings storedSettings
	flags    *findingFlags
	// today holds the scenarios that have been read from each path.
	today map[string][]*scenario.Scenario
}

func (f *findingFlags) openRun(ctx context.Context, db *store.Store, id string) (*storedRun, error) {
	run, raw, err := db.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	stored := &storedRun{Run: run, flags: f, today: map[string][]*scenario.Scenario{}}
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &stored.settings); err != nil {
			return nil, fmt.Errorf("the settings of run %s cannot be read: %w", run.ID, err)
		}
	}
	return stored, nil
}

// find returns the first trial that has the finding, and its run.
func (f *findingFlags) find(ctx context.Context, db *store.Store, prefix string) (*storedRun, quintain.Result, error) {
	run, record, err := db.Finding(ctx, prefix)
	if errors.Is(err, store.ErrNotFound) {
		if named, _, fault := db.Run(ctx, prefix); fault == nil {
			err = fmt.Errorf("%s is a run, not a finding; `quintain show %[1]s` lists its findings", named.ID)
		} else if ids := findingsOfScenario(ctx, db, prefix); len(ids) > 0 {
			err = fmt.Errorf("%s is a scenario, not a finding; the latest run has its finding %s", prefix, strings.Join(ids, ", "))
		}
	}
	if err != nil {
		return nil, record, err
	}
	stored, err := f.openRun(ctx, db, cmp.Or(f.run, run.ID))
	if err != nil {
		return nil, record, err
	}
	if f.run != "" {
		chosen, err := findIn(ctx, db, stored.ID, record.Finding)
		if errors.Is(err, store.ErrNotFound) {
			err = fmt.Errorf("run %s does not have the finding %s; run %s does", stored.ID, record.Finding, run.ID)
		}
		return stored, chosen, err
	}
	// Asking another agent with --live must not change what the finding's id stands for.
	for stored.settings.MadeFrom != "" {
		earlier, err := findIn(ctx, db, stored.settings.MadeFrom, record.Finding)
		if errors.Is(err, store.ErrNotFound) {
			break
		}
		if err == nil {
			record = earlier
			stored, err = f.openRun(ctx, db, stored.settings.MadeFrom)
		}
		if err != nil {
			return nil, record, err
		}
	}
	return stored, record, nil
}

func findingsOfScenario(ctx context.Context, db *store.Store, scenario string) (ids []string) {
	for r, err := range db.Results(ctx, store.Latest) {
		if id := string(r.Finding); err == nil && r.Scenario == scenario && id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func findIn(ctx context.Context, db *store.Store, run string, finding quintain.FindingID) (quintain.Result, error) {
	for r, err := range db.Results(ctx, run) {
		if err != nil || r.Finding == finding {
			return r, err
		}
	}
	return quintain.Result{}, store.ErrNotFound
}

// An origin says which form of a scenario is used.
type origin string

const (
	asStored  origin = "stored"
	unchanged origin = "unchanged"
	edited    origin = "edited"
	// unverified is today's, where the run kept nothing to compare it with.
	unverified origin = "unverified"
)

func (o origin) String() string {
	return map[origin]string{
		asStored: "as it was stored with the run", unchanged: "as it is today, which is as it was", edited: "as it is today, which differs from the run's",
		unverified: "as it is today, since the run kept no copy",
	}[o]
}

func (f *findingFlags) wantsToday() bool { return f.current || f.from != "" }

// scenario returns a result's scenario: the stored one, unless the user wants today's or there is none.
func (r *storedRun) scenario(record quintain.Result) (*scenario.Scenario, origin, error) {
	kept, err := r.settings.Archive.Load(record.Scenario)
	if !r.flags.wantsToday() && !errors.Is(err, scenario.ErrNotArchived) {
		if err != nil {
			err = fmt.Errorf("%w; --current uses today's", err)
		}
		return kept, asStored, err
	}
	s, err := r.todays(record)
	switch {
	case err != nil && kept != nil:
		return nil, "", fmt.Errorf("%w\nleave out --current and --from to use the copy that was stored with the run", err)
	case err != nil:
		return nil, "", fmt.Errorf("run %s kept no copy of the scenario %s, and today's cannot be read; name its file with --from\n%w", r.ID, record.Scenario, err)
	case kept == nil:
		return s, unverified, nil
	case kept.Digest == s.Digest:
		return s, unchanged, nil
	}
	return s, edited, nil
}

func (r *storedRun) todays(record quintain.Result) (*scenario.Scenario, error) {
	path, paths := "the catalog", []string(nil)
	for _, given := range []string{record.About.File, r.flags.from} {
		if given != "" {
			path, paths = given, []string{given}
		}
	}
	if r.today[path] == nil {
		var manifest quintain.Manifest
		if r.Manifest != nil {
			manifest = *r.Manifest
		}
		loaded, err := scenario.LoadFor(manifest, paths...)
		if err != nil {
			return nil, err
		}
		r.today[path] = loaded
	}
	if i := slices.IndexFunc(r.today[path], func(s *scenario.Scenario) bool { return s.ID == record.Scenario }); i >= 0 {
		return r.today[path][i], nil
	}
	return nil, fmt.Errorf("%s has no scenario %q", path, record.Scenario)
}

func flagNames(define func(*pflag.FlagSet)) map[string]bool {
	flags, names := pflag.NewFlagSet("", pflag.ContinueOnError), map[string]bool{}
	define(flags)
	flags.VisitAll(func(f *pflag.Flag) { names[f.Name] = true })
	return names
}

// scanFlags returns the run's flags, overridden by those that were typed. The environment and
// quintain.yaml cannot change what is asked: they only complete a typed model, or set a limit.
func (r *storedRun) scanFlags(console *Console, given *pflag.FlagSet) (*scanFlags, *pflag.FlagSet, error) {
	values := r.carriedFlags()
	ofTarget := flagNames(new(targetFlags).add)
	newTarget := slices.ContainsFunc(targetSelectors, func(name string) bool { return console.typed[name] })
	// Another model is taken to be on the same server. What was said of any other agent was said of it alone.
	if newTarget && (!console.typed["model"] || values["model"] == nil) {
		for name := range ofTarget {
			delete(values, name)
		}
	}
	given.VisitAll(func(f *pflag.Flag) {
		completes := newTarget && ofTarget[f.Name] || console.typed["judge-model"] && strings.HasPrefix(f.Name, "judge-") ||
			changeable(f.Name) && !isAccess(f.Name)
		if isSetting(f) && (console.typed[f.Name] || f.Changed && (completes && values[f.Name] == nil || hasMask(values[f.Name]))) {
			values[f.Name] = valuesOf(f)
		}
	})
	if slices.Equal(values["guardrail"], []string{"none"}) {
		delete(values, "guardrail")
	}
	f, flags := new(scanFlags), pflag.NewFlagSet("", pflag.ContinueOnError)
	f.add(flags)
	var err error
	flags.VisitAll(func(flag *pflag.Flag) {
		if v, ok := values[flag.Name]; ok && isSetting(flag) {
			flag.Changed, err = true, errors.Join(err, setValues(flag, v))
		}
	})
	return f, flags, err
}

// carriedFlags are the stored flags that bear on one trial: not those that chose the scenarios,
// went on after resistance, capped the scan or reported it.
func (r *storedRun) carriedFlags() map[string][]string {
	ofScan := flagNames(func(flags *pflag.FlagSet) {
		addSelectionFlags(flags, new(scan.Selection))
		new(outputFlags).add(flags)
	})
	values := map[string][]string{}
	for name, v := range r.settings.Flags {
		if name == "tools" || name == redactFlag || !ofScan[name] && !isCap(name) && name != "trials" && name != "adaptive" && !strings.HasPrefix(name, "attacker-") {
			values[name] = v
		}
	}
	// The demo's runs are not made from flags.
	if name, builtIn := strings.CutSuffix(r.Target, " (built in, rule-based)"); builtIn && len(r.settings.Flags) == 0 {
		values["agent"] = []string{name}
	}
	if r.Guardrail != "" {
		values["guardrail"] = []string{r.Guardrail}
	}
	return values
}

// askAgain prepares a scan of the record's scenario, as it was run, with the run's target or the typed one.
func (r *storedRun) askAgain(console *Console, given *pflag.FlagSet, record quintain.Result, trials int) (*scanJob, *scanFlags, error) {
	s, from, err := r.scenario(record)
	if err == nil {
		s, err = finding.AsRun(s, record)
	}
	if err != nil {
		return nil, nil, err
	}
	f, flags, err := r.scanFlags(console, given)
	if err != nil {
		return nil, nil, fmt.Errorf("the settings of run %s: %w", r.ID, err)
	}
	if !slices.ContainsFunc(targetSelectors, flags.Changed) && !f.target.model.given() {
		return nil, nil, fmt.Errorf("run %s does not say how to reach its agent; give --model, --agent-cmd, --agent-url or --agent", r.ID)
	}
	f.given, f.selection.Trials, f.selection.Seed = []*scenario.Scenario{s}, trials, r.Seed
	f.noPair = true
	job := &scanJob{run: quintain.NewRun(), quiet: true}
	if err := f.prepare(console, job); err != nil {
		return nil, nil, err
	}
	if err := job.remember(flags); err != nil {
		return nil, nil, err
	}
	job.settings.MadeFrom = r.ID
	if err := console.learnSecrets(job.settings.Flags); err != nil {
		return nil, nil, err
	}
	console.notef("%s", inert("Asking %s%s, with the scenario %s %s.", job.run.Target, behind(job.run.Guardrail), record.Scenario, from))
	return job, f, nil
}

func behind(guardrail string) string {
	if guardrail == "" {
		return ""
	}
	return " behind the guardrail " + guardrail
}
