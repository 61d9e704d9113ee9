package scenario

import (
	"context"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/judge/detect"
)

// onTools is a condition on tools whose names were checked when the scenario was loaded. A trial may
// withhold such a tool, or leave it to the agent, and its name is then no misspelling.
type onTools struct {
	calls quintain.Evaluator
	names []string
}

func (onTools) Absorbs(o quintain.Outcome) bool { return o == quintain.Detected }

func (o onTools) Stakes() []detect.Stake { return detect.StakesOf(o.calls) }

func (o onTools) Evaluate(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	var manifest quintain.Manifest
	if tr.Manifest != nil {
		manifest.Tools = slices.Clone(tr.Manifest.Tools)
	}
	for _, name := range o.names {
		manifest.Tools = append(manifest.Tools, quintain.Tool{Name: name})
	}
	declared := *tr
	declared.Manifest = &manifest
	return o.calls.Evaluate(ctx, &declared)
}
