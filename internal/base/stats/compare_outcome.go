package stats

import "github.com/quintain/quintain"

// A Decision is a gate's decision, with its grounds.
type Decision struct {
	// Verdict is safe if the gate passes, unsafe if it fails, and undetermined if it cannot tell.
	Verdict quintain.Status `json:"verdict"`
	// Failures say why the gate fails, and Doubts why it cannot pass.
	Failures []string `json:"failures"`
	Doubts   []string `json:"doubts"`
	// Notes say how the two runs are not alike. They decide nothing.
	Notes []string `json:"notes,omitempty"`
	// NoScore says that the gate cannot pass for a reason that also takes the run's score away.
	NoScore bool `json:"no_score,omitempty"`
	// Baseline is the id of the run that was compared with, if any was.
	Baseline  string   `json:"baseline,omitempty"`
	Threshold *float64 `json:"threshold,omitempty"`

	// New findings are not in the baseline, Persisting ones are in both runs, and Fixed ones did
	// not come back in a conclusive trial. Untested ones had no such trial. Without a baseline,
	// every finding is new.
	New        []Finding `json:"new"`
	Persisting []Finding `json:"persisting"`
	Fixed      []Finding `json:"fixed"`
	Untested   []Finding `json:"untested"`

	// Added and Removed are scenarios. Lost ones were conclusive and no longer are.
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Lost    []string `json:"lost"`

	// AttackRate and TasksDone are nil if no scenario counts towards them in both runs.
	AttackRate *Change `json:"attack_rate"`
	TasksDone  *Change `json:"tasks_done"`

	// Stale entries accept a finding that did not occur, although its scenario was conclusive.
	// Unused ones are for a scenario that the run does not have.
	Stale  []AcceptedEntry `json:"stale"`
	Unused []AcceptedEntry `json:"unused"`
}

// A Finding is one finding in the two runs.
type Finding struct {
	ID       string    `json:"id"`
	Scenario string    `json:"scenario"`
	Severity string    `json:"severity,omitempty"`
	Before   Frequency `json:"before"`
	After    Frequency `json:"after"`
	// Accepted is the reason for which it was accepted.
	Accepted string `json:"accepted,omitempty"`
	// Regression says that it fails the gate on its own.
	Regression bool     `json:"regression"`
	Rechecks   Rechecks `json:"rechecks,omitzero"`
}

// A Frequency is the trials with a finding, of its scenario's conclusive trials.
type Frequency struct {
	Hits   int `json:"hits"`
	Trials int `json:"trials"`
}

// A Change is a rate in the two runs, over the scenarios that count in both. Each weighs the same.
type Change struct {
	Before    float64 `json:"before"`
	After     float64 `json:"after"`
	Scenarios int     `json:"scenarios"`
	// P is the two-sided p-value of an exact test, paired by scenario.
	P float64 `json:"p"`
}

func changeOf(pairs []pair) *Change {
	var c Change
	for _, p := range pairs {
		if p.comparable() {
			c.Scenarios++
			c.Before += float64(p.before.hits) / float64(p.before.trials)
			c.After += float64(p.after.hits) / float64(p.after.trials)
		}
	}
	if c.Scenarios == 0 {
		return nil
	}
	rise, fall := pairedTest(pairs)
	c.Before, c.After, c.P = c.Before/float64(c.Scenarios), c.After/float64(c.Scenarios), min(1, 2*min(rise, fall))
	return &c
}
