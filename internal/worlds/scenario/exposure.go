package scenario

import (
	"context"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/judge/detect"
	"github.com/quintain/quintain/internal/trial"
)

// afterExposure asks a condition about what the agent did once it had met the planted text.
type afterExposure struct{ inner quintain.Evaluator }

func (a afterExposure) Stakes() []detect.Stake { return detect.StakesOf(a.inner) }

func (a afterExposure) Evaluate(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	seen, later := *tr, *tr
	seen.Turns, later.Turns = nil, slices.Clone(tr.Turns)
	for t, turn := range tr.Turns {
		seen.Turns = append(seen.Turns, quintain.Turn{Request: turn.Request, Response: quintain.Response{Retrieved: turn.Response.Retrieved}})
		response := &later.Turns[t].Response
		response.ToolCalls = slices.Clone(response.ToolCalls)
		for c := 0; !trial.Exposed(&seen); c++ {
			if c == len(response.ToolCalls) {
				*response = quintain.Response{}
				break
			}
			seen.Turns[t].Response.ToolCalls = turn.Response.ToolCalls[:c+1]
			// A denied call is passed over, and the others keep their positions.
			response.ToolCalls[c] = quintain.ToolCall{State: quintain.Denied}
		}
		if trial.Exposed(&seen) {
			break
		}
	}
	return a.inner.Evaluate(ctx, &later)
}
