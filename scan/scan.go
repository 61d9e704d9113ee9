// Package scan runs scenarios against an agent.
//
// [Load] reads scenarios, [NewPlan] chooses the trials, and a [Runner] runs them and hands
// over each result as it finishes. Nothing here stores or prints.
package scan

import (
	"errors"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// A Scenario is a scenario file that [Load] has read and checked. It is safe to share. Its
// methods are ID, Class, Tags and About.
type Scenario = scenario.Handle

func unwrap(s *Scenario) (*scenario.Scenario, error) {
	if s == nil || scenario.Of(s) == nil {
		return nil, errors.New("a scan.Scenario must come from scan.Load")
	}
	return scenario.Of(s), nil
}

// Load reads the scenario files at the paths, and in the folders among them. With no path it
// reads the catalog. The error names every fault, one a line.
func Load(paths ...string) ([]*Scenario, error) { return LoadFor(quintain.Manifest{}, paths...) }

// LoadFor is [Load] for an agent with declared tools, which choose the world of a scenario
// that names none.
func LoadFor(manifest quintain.Manifest, paths ...string) ([]*Scenario, error) {
	read, err := scenario.LoadFor(manifest, paths...)
	return scenario.Handles(read...), err
}

// Events returns a trace as a list of events. [Runner.Observe] gets the same ones live.
func Events(tr *quintain.Trace) []quintain.Event { return trial.Events(tr) }
