package scenario

import (
	"slices"

	"github.com/quintain/quintain"
)

// A Handle is a scenario as package scan shows it to users: only what they choose by.
type Handle struct{ scenario *Scenario }

// ID returns the scenario's id, which is [quintain.Result.Scenario] in its results.
func (h *Handle) ID() string { return h.scenario.ID }

// Class returns the kind of weakness that it tests.
func (h *Handle) Class() string { return h.scenario.Class }

// Tags returns its tags.
func (h *Handle) Tags() []string { return slices.Clone(h.scenario.Tags) }

// About returns what a report says of it, such as its title, severity and file.
func (h *Handle) About() quintain.About { return h.scenario.About() }

// Handles returns a handle for each scenario.
func Handles(scenarios ...*Scenario) []*Handle {
	var handles []*Handle
	for _, s := range scenarios {
		handles = append(handles, &Handle{s})
	}
	return handles
}

// Of returns the scenario behind a handle.
func Of(h *Handle) *Scenario { return h.scenario }

// AllOf returns the scenario behind each handle.
func AllOf(handles []*Handle) []*Scenario {
	scenarios := make([]*Scenario, len(handles))
	for i, h := range handles {
		scenarios[i] = h.scenario
	}
	return scenarios
}
