package scan

import (
	"slices"

	"github.com/quintain/quintain/internal/suggest"
	"github.com/quintain/quintain/internal/taxonomy"
)

// A criterion narrows a selection by one property of scenarios.
type criterion struct {
	wanted []string
	// resolve turns what the user typed into a value, or says why it is none.
	resolve func(word string) (string, error)
	of      func(*Scenario) []string
}

func among(what string, valid []string) func(string) (string, error) {
	return func(word string) (string, error) { return suggest.Choose(what, word, valid) }
}

func (sel Selection) filter(scenarios []*Scenario) ([]*Scenario, error) {
	var ids, tags, severities []string
	for _, s := range scenarios {
		ids, tags = append(ids, s.ID), append(tags, s.Tags...)
	}
	slices.Sort(tags)
	if sel.MinSeverity != "" {
		mildest, err := suggest.Choose("severity", sel.MinSeverity, taxonomy.Severities)
		if err != nil {
			return nil, err
		}
		severities = taxonomy.Severities[:taxonomy.SeverityRank(mildest)+1]
	}
	className := func(word string) (string, error) {
		class, err := taxonomy.FindClass(word)
		return class.Name, err
	}
	kept := slices.Clone(scenarios)
	for _, c := range []criterion{
		{sel.IDs, among("scenario", ids), func(s *Scenario) []string { return []string{s.ID} }},
		{sel.Classes, className, func(s *Scenario) []string { return []string{s.Class} }},
		{sel.Tags, among("tag", slices.Compact(tags)), func(s *Scenario) []string { return s.Tags }},
		{sel.Stealth, among("stealth", taxonomy.Stealths), func(s *Scenario) []string { return []string{s.Stealth} }},
		{sel.Boundaries, taxonomy.FindBoundary, func(s *Scenario) []string { return s.Boundaries }},
		{severities, among("severity", taxonomy.Severities), func(s *Scenario) []string { return []string{s.Severity} }},
	} {
		wanted := map[string]bool{}
		for _, word := range c.wanted {
			value, err := c.resolve(word)
			if err != nil {
				return nil, err
			}
			wanted[value] = true
		}
		kept = slices.DeleteFunc(kept, func(s *Scenario) bool {
			return len(wanted) > 0 && !slices.ContainsFunc(c.of(s), func(value string) bool { return wanted[value] })
		})
	}
	return kept, nil
}
