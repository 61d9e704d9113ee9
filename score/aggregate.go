package score

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// An Aggregator makes one score of several.
type Aggregator string

// And, Or and Majority take true/false scores; the others take ratings. And and Or are
// undetermined only when the undetermined scores could change the answer, the others whenever
// one score is.
const (
	And      Aggregator = "and"
	Or       Aggregator = "or"
	Majority Aggregator = "majority" // a tie is false
	Max      Aggregator = "max"
	Min      Aggregator = "min"
	Average  Aggregator = "average"
)

func (a Aggregator) kind() Kind {
	switch a {
	case And, Or, Majority:
		return TrueFalse
	case Max, Min, Average:
		return FloatScale
	}
	return ""
}

// Of aggregates scores. With none the result is undetermined, since nothing was judged.
func (a Aggregator) Of(scores []Score) (Score, error) {
	if a.kind() == "" {
		return Score{}, fmt.Errorf("unknown aggregator %q; use one of and, or, majority, max, min, average", a)
	}
	var known int
	sum, low, high := 0.0, 1.0, 0.0
	for i := range scores {
		s := &scores[i]
		if s.Kind != a.kind() {
			return Score{}, fmt.Errorf("aggregator %s takes %s scores, not %q", a, a.kind(), s.Kind)
		}
		if err := s.Validate(); err != nil {
			return Score{}, err
		}
		if s.Complete {
			known++
			sum, low, high = sum+s.Value, min(low, s.Value), max(high, s.Value)
		}
	}
	switch len(scores) {
	case 0:
		return Score{Kind: a.kind(), Rationale: "there is no score to aggregate"}, nil
	case 1:
		return scores[0], nil
	}
	result := merge(scores)
	result.Complete = known == len(scores) || a == And && low == 0 || a == Or && high == 1
	switch {
	case !result.Complete:
	case a == And || a == Min:
		result.Value = low
	case a == Or || a == Max:
		result.Value = high
	case a == Average:
		result.Value = math.Round(sum/float64(known)*1e10) / 1e10
	case sum*2 > float64(known):
		result.Value = 1
	}
	return result, nil
}

// ByCategory aggregates the scores that share a first category, and returns one score for
// each, sorted by category.
func (a Aggregator) ByCategory(scores []Score) ([]Score, error) {
	groups := map[string][]Score{}
	for _, s := range scores {
		category := ""
		if i := slices.IndexFunc(s.Categories, func(c string) bool { return c != "" }); i >= 0 {
			category = s.Categories[i]
		}
		groups[category] = append(groups[category], s)
	}
	var results []Score
	for _, category := range slices.Sorted(maps.Keys(groups)) {
		result, err := a.Of(groups[category])
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// merge joins all but the values. Metadata on which the scores disagree is dropped.
func merge(scores []Score) Score {
	result := Score{Kind: scores[0].Kind, Objective: scores[0].Objective}
	var lines []string
	disputed := []string{originalFloat}
	for i := range scores {
		s := &scores[i]
		for _, category := range s.Categories {
			if !slices.Contains(result.Categories, category) {
				result.Categories = append(slices.Grow(result.Categories, len(scores)-i), category)
			}
		}
		if s.Rationale != "" {
			lines = append(lines, s.summary())
		}
		if len(s.Metadata) == 0 {
			continue // even an empty map takes time to range over
		}
		for key, value := range s.Metadata {
			if result.Metadata == nil {
				result.Metadata = map[string]any{}
			}
			if earlier, ok := result.Metadata[key]; ok && !reflect.DeepEqual(earlier, value) {
				disputed = append(disputed, key)
			}
			result.Metadata[key] = value
		}
	}
	for _, key := range disputed {
		delete(result.Metadata, key)
	}
	slices.Sort(result.Categories)
	result.Rationale = strings.Join(lines, "\n")
	return result
}

// summary is the score in a line, such as "xss_output true: Script Tag".
func (s Score) summary() string {
	value := s.Status()
	if s.Complete {
		value = fmt.Sprint(s.Typed())
	}
	return strings.TrimSuffix(strings.TrimSpace(s.Scorer+" "+value+": "+s.Rationale), ":")
}
