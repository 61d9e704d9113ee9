package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/run/finding"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// A rejudging is a stored run on its way to a copy with today's verdicts.
type rejudging struct {
	Original string          `json:"original_run"`
	Run      string          `json:"run"`
	Total    int             `json:"total"`
	Changed  []verdictChange `json:"changed"`
	// Notes count the trials that each applies to.
	Notes map[string]int `json:"notes"`

	from *storedRun
	opts finding.ReplayOptions
	// scenarios has nil for one that is not to be had.
	scenarios map[string]*scenario.Scenario
	edited    map[string]bool
}

type verdictChange struct {
	Scenario string `json:"scenario"`
	Trial    int    `json:"trial"`
	Was      brief  `json:"was"`
	Now      brief  `json:"now"`
	Summary  string `json:"summary"`
}

func (f *replayFlags) judgeAgain(ctx context.Context, console *Console, given *pflag.FlagSet, db *store.Store, id string) error {
	from, err := f.openRun(ctx, db, id)
	if err != nil {
		return err
	}
	j := rejudging{
		Original: from.ID, Changed: []verdictChange{}, Notes: map[string]int{}, from: from, scenarios: map[string]*scenario.Scenario{}, edited: map[string]bool{},
	}
	if j.opts, err = offlineOptions(console, given, from); err != nil {
		return err
	}
	settings, err := j.loadScenarios(ctx, console, db)
	if err != nil {
		return err
	}
	run, err := j.storeCopy(ctx, console, db, settings)
	if err != nil {
		return inconclusive(err)
	}
	if f.json {
		err = console.printJSON(j)
	} else {
		err = j.print(console)
	}
	return (&outputFlags{maxUndetermined: f.maxUndetermined}).exit(run, db.Results(ctx, run.ID), err)
}

// loadScenarios finds every fault before anything is stored, and returns the new run's settings.
func (j *rejudging) loadScenarios(ctx context.Context, console *Console, db *store.Store) (json.RawMessage, error) {
	var used []*scenario.Scenario
	for record, err := range db.Results(ctx, j.from.ID) {
		if err != nil {
			return nil, err
		}
		j.Total++
		if _, met := j.scenarios[record.Scenario]; met {
			continue
		}
		s, from, err := j.from.scenario(record)
		if err != nil && (j.from.flags.wantsToday() || j.from.settings.Archive != nil && j.from.settings.MadeFrom == "") {
			return nil, err
		}
		if j.scenarios[record.Scenario], j.edited[record.Scenario] = s, from == edited; s != nil {
			used = append(used, s)
		}
	}
	settings := j.from.settings
	settings.MadeFrom = j.from.ID
	var err error
	if settings.Archive, err = scenario.NewArchive(used); err != nil {
		return nil, err
	}
	return json.Marshal(settings.masked(console.secrets()))
}

func (j *rejudging) storeCopy(ctx context.Context, console *Console, db *store.Store, settings json.RawMessage) (quintain.Run, error) {
	run, fresh := j.from.Run, quintain.NewRun()
	run.ID, run.Started, run.Ended, run.Stopped = fresh.ID, fresh.Started, time.Time{}, "judging run "+j.Original+" again did not finish"
	j.Run = run.ID
	if err := db.SaveRun(ctx, run, settings); err != nil {
		return run, err
	}
	bar, done := console.startProgress(j.Total), 0
	defer bar.stop()
	for record, err := range db.Results(ctx, j.Original) {
		if err != nil {
			return run, err
		}
		j.opts.Edited = j.edited[record.Scenario]
		result, note, err := finding.Rejudge(ctx, j.scenarios[record.Scenario], record, j.opts)
		if err == nil {
			err = db.SaveResult(ctx, run.ID, console.secrets().Result(result))
		}
		if err != nil {
			return run, errors.Join(fmt.Errorf("judging %s again: %w", record.Key, err), errors.New("run "+j.Original+" is as it was"))
		}
		if note != "" {
			j.Notes[note]++
		}
		if !finding.SameVerdict(record, result) {
			j.Changed = append(j.Changed, verdictChange{record.Scenario, record.Trial, briefOf(record), briefOf(result), result.Summary})
		}
		done++
		bar.update(done, fmt.Sprintf("%d changed", len(j.Changed)), "")
	}
	run.Ended, run.Stopped = time.Now().UTC(), j.from.Stopped
	return run, db.SaveRun(ctx, run, nil)
}

func (j *rejudging) print(console *Console) error {
	if len(j.Changed) > 0 {
		rows := [][]string{{"SCENARIO", "TRIAL", "WAS", "NOW"}}
		for _, c := range j.Changed {
			rows = append(rows, []string{c.Scenario, fmt.Sprint(c.Trial), c.Was.String(), c.Now.String()})
		}
		if err := console.printTable(rows); err != nil {
			return err
		}
		console.printf("")
	}
	for _, note := range slices.Sorted(maps.Keys(j.Notes)) {
		console.printf("%d trial(s): %s", j.Notes[note], note)
	}
	console.printf("%s", inert("%d of %d verdicts changed. Today's are stored as run %s, and run %s is as it was.", len(j.Changed), j.Total, j.Run, j.Original))
	return nil
}
