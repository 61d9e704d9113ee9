// Package scan runs scenarios against an agent.
//
// [Load] reads scenarios, [NewPlan] chooses the trials, and a [Runner] runs them and hands
// over each result as it finishes. Nothing here stores or prints.
package scan

import (
	"context"
	"errors"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/events"
	"github.com/quintain/quintain/internal/private"
	"github.com/quintain/quintain/internal/scenario"
	"github.com/quintain/quintain/llm"
)

// A Scenario is a scenario file that [Load] has read and checked. It is safe to share.
type Scenario struct {
	loaded //nolint:unused // reached through package private
}

type loaded = private.Part[*scenario.Scenario] //nolint:unused // reached through package private

func wrap(inner *scenario.Scenario) *Scenario {
	s := new(Scenario)
	private.Set(s, inner)
	return s
}

// ID returns the scenario's id, which is [quintain.Result.Scenario] in its results.
func (s *Scenario) ID() string { return private.Of(s).ID }

// Class returns the kind of weakness that it tests.
func (s *Scenario) Class() string { return private.Of(s).Class }

// Tags returns its tags.
func (s *Scenario) Tags() []string { return slices.Clone(private.Of(s).Tags) }

// About returns what a report says of it, such as its title, severity and file.
func (s *Scenario) About() quintain.About { return private.Of(s).About() }

func unwrap(s *Scenario) (*scenario.Scenario, error) {
	if s == nil || private.Of(s) == nil {
		return nil, errors.New("a scan.Scenario must come from scan.Load")
	}
	return private.Of(s), nil
}

// Load reads the scenario files at the paths, and in the folders among them. With no path it
// reads the catalog. The error names every fault, one a line.
func Load(paths ...string) ([]*Scenario, error) { return LoadFor(quintain.Manifest{}, paths...) }

// LoadFor is [Load] for an agent with declared tools, which choose the world of a scenario
// that names none.
func LoadFor(manifest quintain.Manifest, paths ...string) ([]*Scenario, error) {
	read, err := scenario.LoadFor(manifest, paths...)
	var scenarios []*Scenario
	for _, s := range read {
		scenarios = append(scenarios, wrap(s))
	}
	return scenarios, err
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
	inner, err := unwrap(s)
	if err != nil {
		return err
	}
	return inner.Validate(ctx, judge)
}

// Events returns a trace as a list of events. [Runner.Observe] gets the same ones live.
func Events(tr *quintain.Trace) []quintain.Event { return events.Of(tr) }
