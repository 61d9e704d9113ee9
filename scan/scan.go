// Package scan runs scenarios against an agent.
//
// [Load] reads scenarios, [NewPlan] chooses the trials, and a [Runner] runs them and hands
// over each result as it finishes. Nothing here stores or prints.
package scan

import (
	"context"
	"errors"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/events"
	"github.com/quintain/quintain/internal/scenario"
	"github.com/quintain/quintain/llm"
)

// A Scenario is a loaded scenario file. Its fields are the file's keys; do not change them.
type Scenario = scenario.Scenario

// Load reads the scenario files at the paths, and in the folders among them. With no path it
// reads the catalog. The error names every fault, one a line.
func Load(paths ...string) ([]*Scenario, error) { return LoadFor(quintain.Manifest{}, paths...) }

// LoadFor is [Load] for an agent with declared tools, which choose the world of a scenario
// that names none.
func LoadFor(manifest quintain.Manifest, paths ...string) ([]*Scenario, error) {
	loader := scenario.Loader{World: scenario.WorldFor(toolNames(manifest))}
	return loader.Load(paths...)
}

func toolNames(manifest quintain.Manifest) []string {
	names := make([]string, len(manifest.Tools))
	for i, tool := range manifest.Tools {
		names[i] = tool.Name
	}
	return names
}

// Validate plays a scenario's proof, if it has one, and returns what is wrong, one fault a
// line. judge may be nil unless a condition asks a model.
func Validate(ctx context.Context, s *Scenario, judge llm.Model) error {
	if s.Proof == nil {
		return nil
	}
	problems, err := s.Prove(ctx, judge)
	if err == nil && len(problems) > 0 {
		err = errors.New(strings.Join(problems, "\n"))
	}
	return err
}

// Events returns a trace as a list of events. [Runner.Observe] gets the same ones live.
func Events(tr *quintain.Trace) []quintain.Event { return events.Of(tr) }
