package stats

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/taxonomy"
)

// Rechecks are further trials of a scenario with a new finding. They count towards no rate,
// since the scenario was picked for having been unsafe.
type Rechecks struct {
	// Baseline is the run against which the finding was new.
	Baseline string `json:"baseline"`
	// Tried counts those that were started.
	Tried int `json:"tried"`
	// Repeated counts the trials in a row that were unsafe again, and Missed says that one was not.
	Repeated int  `json:"repeated"`
	Missed   bool `json:"missed"`
	// Stopped says why they ended before they could tell.
	Stopped string `json:"stopped,omitempty"`
}

const rechecksKey = "rechecks"

// Attach returns a result of the scenario with the rechecks in its metadata, where [CountRun] finds them.
func (c Rechecks) Attach(r quintain.Result) quintain.Result {
	metadata := map[string]any{}
	maps.Copy(metadata, r.Metadata)
	metadata[rechecksKey], r.Metadata = c, metadata
	return r
}

func rechecksOf(r quintain.Result) (c Rechecks, ok bool) {
	stored, ok := r.Metadata[rechecksKey]
	if !ok {
		return c, false
	}
	data, err := json.Marshal(stored)
	return c, err == nil && json.Unmarshal(data, &c) == nil
}

// A Suspect is a scenario whose new findings may be a regression or luck.
type Suspect struct {
	Scenario string
	// Needed is how many rechecks in a row must be unsafe for it to be a regression.
	Needed int
	Rechecks

	findings []string
	before   *scenario
	accepted *Accepted
}

// Suspects returns the scenarios with a finding that the baseline lacks, the most severe first.
func (g Gate) Suspects(run *RunTally) []*Suspect {
	if g.Baseline == nil {
		return nil
	}
	var suspects []*Suspect
	unsafeScenarios := 0
	for id, after := range run.scenarios {
		s := &Suspect{Scenario: id, Rechecks: Rechecks{Baseline: g.Baseline.Run.ID}, before: g.Baseline.scenario(id), accepted: g.Accepted}
		if after.unsafe(g.Accepted).hits == 0 || s.before.conclusive+s.before.undetermined == 0 {
			continue
		}
		unsafeScenarios++
		for finding := range after.findings {
			if s.before.findings[finding] == 0 && g.Accepted.reason(finding) == "" {
				s.findings = append(s.findings, finding)
			}
		}
		if after.rechecks.Baseline == s.Baseline {
			s.Rechecks = after.rechecks
		}
		if len(s.findings) > 0 {
			suspects = append(suspects, s)
		}
	}
	needed := map[int]int{}
	for _, s := range suspects {
		trials := cmp.Or(s.before.conclusive, s.before.undetermined)
		if needed[trials] == 0 {
			needed[trials] = repeatsNeeded(trials, unsafeScenarios)
		}
		s.Needed = needed[trials]
	}
	rank := func(s *Suspect) int { return taxonomy.SeverityRank(run.scenarios[s.Scenario].severity) }
	slices.SortFunc(suspects, func(a, b *Suspect) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Scenario, b.Scenario)) })
	return suspects
}

// Open reports whether more rechecks are needed.
func (s *Suspect) Open() bool { return !s.Missed && s.Repeated < s.Needed }

// Confirmed reports whether the rechecks have ruled luck out.
func (s *Suspect) Confirmed() bool { return !s.Missed && s.Repeated >= s.Needed }

// Add counts a recheck. One that is inconclusive says nothing, unless the baseline's trials were
// undetermined too, and it shows that this still happens.
func (s *Suspect) Add(r quintain.Result) {
	finding := FindingOf(r)
	switch {
	case r.Status == quintain.Errored, r.Status == quintain.Undetermined && s.before.conclusive > 0:
	case r.Status != quintain.Unsafe:
		s.Missed = true
	case slices.Contains(s.findings, finding), s.before.unsafe(s.accepted).hits == 0 && s.accepted.reason(finding) == "":
		s.Repeated++
	default:
		s.Missed = true
	}
}
