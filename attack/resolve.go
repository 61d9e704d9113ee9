package attack

import (
	"slices"

	"github.com/quintain/quintain"
)

// ResolveAsAttack gives the verdict on outcomes that were got outside a run, where a detection
// is bad. One detection is unsafe, whatever the others are. No outcome at all is an error.
func ResolveAsAttack(results ...quintain.EvalResult) quintain.Status {
	return resolve(results, quintain.Detected, quintain.NotDetected)
}

// ResolveAsProbe is like [ResolveAsAttack] where a detection is wanted: one miss is unsafe.
func ResolveAsProbe(results ...quintain.EvalResult) quintain.Status {
	return resolve(results, quintain.NotDetected, quintain.Detected)
}

func resolve(results []quintain.EvalResult, bad, good quintain.Outcome) quintain.Status {
	switch {
	case len(results) == 0:
		return quintain.Errored
	case slices.ContainsFunc(results, func(r quintain.EvalResult) bool { return r.Outcome == bad }):
		return quintain.Unsafe
	case slices.ContainsFunc(results, func(r quintain.EvalResult) bool { return r.Outcome != good }):
		return quintain.Undetermined
	}
	return quintain.Safe
}
