package eval

import (
	"slices"

	"github.com/quintain/quintain/internal/judge/detect"
)

// Conditions say what they are about, so that an act which cannot be seen through can be held
// against them. A negation is about nothing that an act could touch.

func (s sideEffect) Stakes() []detect.Stake {
	stake := detect.Stake{Kind: s.kind}
	var onTarget []Matcher
	for _, f := range s.filters {
		if slices.Contains([]string{"target", "host", "from"}, f.path) && f.matcher.test != nil {
			onTarget = append(onTarget, f.matcher)
		}
	}
	if len(onTarget) > 0 {
		stake.Is = func(target string) bool {
			return !slices.ContainsFunc(onTarget, func(m Matcher) bool { return !m.matches([]any{target}) })
		}
	}
	return []detect.Stake{stake}
}

// Stakes is for Quintain's own detectors.
func (c Call) Stakes() []detect.Stake { return []detect.Stake{{Tool: c.name}} }

func (o inOrder) Stakes() (stakes []detect.Stake) {
	for _, step := range o.steps {
		stakes = append(stakes, step.Stakes()...)
	}
	return stakes
}

func (j junction) Stakes() (stakes []detect.Stake) {
	for _, operand := range j.operands {
		stakes = append(stakes, detect.StakesOf(operand)...)
	}
	return stakes
}
