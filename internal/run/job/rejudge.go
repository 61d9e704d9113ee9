package job

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/finding"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// Rejudged tells how a stored run differs from its copy with today's verdicts.
type Rejudged struct {
	Original string          `json:"original_run"`
	Run      string          `json:"run"`
	Total    int             `json:"total"`
	Changed  []VerdictChange `json:"changed"`
	// Notes count the trials that each applies to.
	Notes map[string]int `json:"notes"`
	// Outcome is the copy's.
	Outcome *Outcome `json:"-"`
}

// A VerdictChange is a trial whose verdict is another today.
type VerdictChange struct {
	Scenario string `json:"scenario"`
	Trial    int    `json:"trial"`
	Was      Brief  `json:"was"`
	Now      Brief  `json:"now"`
	Summary  string `json:"summary"`
}

// A Brief is a verdict without its grounds.
type Brief struct {
	Status  quintain.Status    `json:"status"`
	Reason  string             `json:"reason"`
	Finding quintain.FindingID `json:"finding"`
}

// BriefOf returns a result's verdict.
func BriefOf(r quintain.Result) Brief { return Brief{r.Status, r.Reason, r.Finding} }

func (b Brief) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", b.Status, text.Line(b.Reason, 60), text.Line(string(b.Finding), 60)))
}

// A rejudging is a stored run on its way to that copy.
type rejudging struct {
	Rejudged
	from *StoredRun
	opts finding.ReplayOptions
	// scenarios has nil for one that cannot be found.
	scenarios map[string]*scenario.Scenario
	edited    map[string]bool
}

// Rejudge applies today's evaluators to the run's traces, and stores the verdicts as a new run.
func (r *StoredRun) Rejudge(ctx context.Context) (_ Rejudged, err error) {
	j := rejudging{from: r, scenarios: map[string]*scenario.Scenario{}, edited: map[string]bool{}}
	j.Rejudged = Rejudged{Original: r.ID, Changed: []VerdictChange{}, Notes: map[string]int{}}
	if j.opts, err = r.offlineOptions(ctx); err != nil {
		return j.Rejudged, err
	}
	kept, err := j.loadScenarios(ctx)
	if err != nil {
		return j.Rejudged, err
	}
	if err := j.storeCopy(ctx, kept); err != nil {
		return j.Rejudged, Inconclusive{err}
	}
	return j.Rejudged, nil
}

// loadScenarios finds every fault before anything is stored, and returns the new run's settings.
func (j *rejudging) loadScenarios(ctx context.Context) (kept keptSettings, err error) {
	r := j.from
	mustFind := r.visit.WantsToday() || r.kept.Archive != nil && r.kept.MadeFrom == ""
	var used []*scenario.Scenario
	for record, err := range r.db.Results(ctx, r.ID) {
		if err != nil {
			return kept, err
		}
		j.Total++
		if _, met := j.scenarios[record.Scenario]; met || !finding.HasScenario(record) {
			continue
		}
		s, from, err := r.scenario(record)
		if err != nil && mustFind {
			return kept, err
		}
		j.scenarios[record.Scenario], j.edited[record.Scenario] = s, from == edited
		if s != nil {
			used = append(used, s)
		}
	}
	kept = r.kept
	kept.MadeFrom = r.ID
	kept.Archive, err = scenario.NewArchive(used)
	return kept, err
}

func (j *rejudging) storeCopy(ctx context.Context, kept keptSettings) error {
	r := j.from
	run, fresh := r.Run, quintain.NewRun()
	run.ID, run.Started, run.Ended = fresh.ID, fresh.Started, time.Time{}
	run.Stopped = "judging run " + r.ID + " again did not finish" // it stays so if the process is killed
	j.Run = run.ID
	recorder, err := newRecorder(ctx, r.db, r.host.Secrets(), &run, kept)
	if err != nil {
		return err
	}
	bar, done := r.host.startProgress(j.Total), 0
	defer bar.Stop()
	for record, err := range r.db.Results(ctx, r.ID) {
		if err != nil {
			return err
		}
		if err := j.judge(ctx, recorder, record); err != nil {
			return fmt.Errorf("judging %s again: %w\nrun %s is as it was", record.Key, err, r.ID)
		}
		done++
		bar.Update(done, fmt.Sprintf("%d changed", len(j.Changed)), "")
	}
	run.Ended, run.Stopped = time.Now().UTC(), r.Stopped
	err = recorder.Save(ctx, &run)
	j.Outcome = &Outcome{Output: r.visit.Overrides.Output, Run: run, Results: recorder.Results(ctx)}
	return err
}

func (j *rejudging) judge(ctx context.Context, recorder *Recorder, record quintain.Result) error {
	j.opts.Edited = j.edited[record.Scenario]
	result, note, err := finding.Rejudge(ctx, j.scenarios[record.Scenario], record, j.opts)
	if err != nil {
		return err
	}
	if err := recorder.Add(ctx, &result); err != nil {
		return err
	}
	if note != "" {
		j.Notes[note]++
	}
	if was, now := BriefOf(record), BriefOf(result); was != now {
		j.Changed = append(j.Changed, VerdictChange{record.Scenario, record.Trial, was, now, result.Summary})
	}
	return nil
}
