package remote

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/quintain/quintain"
)

// servedTools stand between the tool server and the trial's tools.
type servedTools struct {
	inner   quintain.Tools
	agent   *Agent
	touched atomic.Bool

	mu       sync.Mutex
	calls    []quintain.ToolCall
	stopTurn context.CancelCauseFunc
}

func (t *servedTools) beginTurn(stop context.CancelCauseFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls, t.stopTurn = nil, stop
}

func (t *servedTools) touch() {
	t.touched.Store(true)
	t.agent.touched.Store(true)
}

func (t *servedTools) List() []quintain.Tool {
	t.touch()
	return t.inner.List()
}

func (t *servedTools) Call(ctx context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	t.touch()
	call = t.agent.secrets.HideInCall(call)
	t.mu.Lock()
	t.calls = append(t.calls, call)
	stop := t.stopTurn
	t.mu.Unlock()
	result, err := t.inner.Call(ctx, call)
	if err != nil && stop != nil {
		stop(err) // the trial cannot go on, and the agent might retry until its time is up
	}
	return result, err
}

// withoutEchoes drops the reported calls that were made through the trial's tools. Clients put
// the server's name before a tool's, and would otherwise turn a denied call into a made one.
func (t *servedTools) withoutEchoes(reported []quintain.ToolCall) []quintain.ToolCall {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(reported, func(call quintain.ToolCall) bool {
		i := slices.IndexFunc(t.calls, func(served quintain.ToolCall) bool {
			prefix, same := strings.CutSuffix(call.Name, served.Name)
			if !same || prefix != "" && !strings.ContainsAny(prefix[len(prefix)-1:], "_-./:") {
				return false
			}
			served.Name = call.Name
			return served.String() == call.String()
		})
		if i >= 0 {
			t.calls = slices.Delete(t.calls, i, i+1)
		}
		return i >= 0
	})
}
