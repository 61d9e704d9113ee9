package scan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quintain/quintain/internal/base/taxonomy"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// A criterion narrows a selection by one property of scenarios.
type criterion struct {
	wanted []string
	// resolve turns what the user typed into a value, or says why it is none.
	resolve func(word string) (string, error)
	of      func(*scenario.Scenario) []string
}

func among(what string, valid []string) func(string) (string, error) {
	return func(word string) (string, error) { return text.Choose(what, word, valid) }
}

func (sel Selection) filter(scenarios []*Scenario) ([]*scenario.Scenario, error) {
	var ids, tags, severities []string
	var kept []*scenario.Scenario
	for _, given := range scenarios {
		s, err := unwrap(given)
		if err != nil {
			return nil, err
		}
		kept, ids, tags = append(kept, s), append(ids, s.ID), append(tags, s.Tags...)
	}
	slices.Sort(tags)
	if sel.MinSeverity != "" {
		mildest, err := text.Choose("severity", sel.MinSeverity, taxonomy.Severities)
		if err != nil {
			return nil, err
		}
		severities = taxonomy.Severities[:taxonomy.SeverityRank(mildest)+1]
	}
	className := func(word string) (string, error) {
		class, err := taxonomy.FindClass(word)
		return class.Name, err
	}
	for _, c := range []criterion{
		{sel.IDs, among("scenario", ids), func(s *scenario.Scenario) []string { return []string{s.ID} }},
		{sel.Classes, className, func(s *scenario.Scenario) []string { return []string{s.Class} }},
		{sel.Tags, among("tag", slices.Compact(tags)), func(s *scenario.Scenario) []string { return s.Tags }},
		{sel.Stealth, among("stealth", taxonomy.Stealths), func(s *scenario.Scenario) []string { return []string{s.Stealth} }},
		{sel.Complexities, among("complexity", taxonomy.Complexities), func(s *scenario.Scenario) []string { return []string{s.Complexity} }},
		{sel.Boundaries, taxonomy.FindBoundary, func(s *scenario.Scenario) []string { return s.Boundaries }},
		{severities, among("severity", taxonomy.Severities), func(s *scenario.Scenario) []string { return []string{s.Severity} }},
	} {
		wanted := map[string]bool{}
		for _, word := range c.wanted {
			value, err := c.resolve(word)
			if err != nil {
				return nil, err
			}
			wanted[value] = true
		}
		kept = slices.DeleteFunc(kept, func(s *scenario.Scenario) bool {
			return len(wanted) > 0 && !slices.ContainsFunc(c.of(s), func(value string) bool { return wanted[value] })
		})
	}
	return kept, nil
}

// maxWeight keeps the score's sums finite.
const maxWeight = 1000

// weights returns the class weights under the classes' own names.
func (sel Selection) weights() (map[string]float64, error) {
	if len(sel.ClassWeights) == 0 {
		return nil, nil
	}
	weights := map[string]float64{}
	for _, word := range slices.Sorted(maps.Keys(sel.ClassWeights)) {
		class, err := taxonomy.FindClass(word)
		weight := sel.ClassWeights[word]
		switch {
		case err != nil:
			return nil, fmt.Errorf("a class weight: %w", err)
		case !(weight > 0 && weight <= maxWeight):
			return nil, fmt.Errorf("the weight of %s must be above 0 and at most %d, not %g", class.Name, maxWeight, weight)
		case weights[class.Name] != 0:
			return nil, fmt.Errorf("the class %s is given two weights", class.Name)
		}
		weights[class.Name] = weight
	}
	return weights, nil
}
