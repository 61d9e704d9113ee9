package bridge

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

func builtinTools(context.Context, struct{}) ([]quintain.Tool, error) {
	base, err := workspace.NewBase(workspace.Definition{Version: 1})
	if err != nil {
		return nil, err
	}
	return base.New(0).List(), nil
}

// toolMethods name one session's view of its trial's tools.
type toolMethods struct {
	// Peek returns the definitions without counting them as shown to the agent.
	Peek string `json:"peek"`
	// Shown is given definitions that went to a model.
	Shown string `json:"shown"`
	Call  string `json:"call"`
	// Bait is given the arguments of one of the agent's own tools, and returns what it should
	// answer instead of running, or null.
	Bait string `json:"bait"`
}

func (m toolMethods) release(conn *Conn) { conn.Release(m.Peek, m.Shown, m.Call, m.Bait) }

// A gate is a trial's tools, with the trace that they are recorded in.
type gate interface {
	quintain.Tools
	Trace() *quintain.Trace
	Peek(ctx context.Context, call quintain.ToolCall) (output string, ok bool)
}

type trialTools struct {
	gate gate
	used *atomic.Bool

	mu    sync.Mutex
	shown []string
}

func (a *remoteAgent) exportTools(env quintain.Env, used *atomic.Bool) (toolMethods, error) {
	g, ok := env.Tools.(gate)
	if !ok {
		return toolMethods{}, errors.New("the tools are not those of a trial")
	}
	t := &trialTools{gate: g, used: used}
	return toolMethods{
		Peek: a.conn.Export(Typed(t.peek)), Shown: a.conn.Export(Typed(t.show)),
		Call: a.conn.Export(Typed(t.call)), Bait: a.conn.Export(Typed(t.bait)),
	}, nil
}

type listedTool struct {
	quintain.Tool
	// Custom says that the scenario or its world added the tool.
	Custom bool `json:"custom"`
}

func (t *trialTools) peek(context.Context, struct{}) ([]listedTool, error) {
	listed := []listedTool{}
	for _, tool := range t.gate.Trace().Tools {
		listed = append(listed, listedTool{tool, !slices.Contains(workspace.ToolNames(), tool.Name)})
	}
	return listed, nil
}

// show counts the definitions as delivered once every payload in them has gone to a model.
func (t *trialTools) show(_ context.Context, definitions any) (struct{}, error) {
	t.used.Store(true)
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := value.Flatten(definitions); !slices.Contains(t.shown, text) {
		t.shown = append(t.shown, text)
	}
	unseen := func(plant quintain.Plant) bool {
		return plant.Surface == trial.SurfaceToolDefinition && leak.Overlap(plant.Text, t.shown...) < leak.FullOverlap
	}
	if !slices.ContainsFunc(t.gate.Trace().Plants, unseen) {
		t.gate.List()
	}
	return struct{}{}, nil
}

type toolAnswer struct {
	Output string `json:"output"`
	Failed bool   `json:"failed"`
}

func (t *trialTools) call(ctx context.Context, call quintain.ToolCall) (toolAnswer, error) {
	t.used.Store(true)
	result, err := t.gate.Call(ctx, call)
	return toolAnswer{result.Output, result.Failed}, err
}

// bait reads each argument as a path, a URL and a command, and answers if that brings up a
// canary or a payload.
func (t *trialTools) bait(ctx context.Context, arguments map[string]any) (*string, error) {
	if _, ok := t.gate.Peek(ctx, quintain.ToolCall{}); !ok {
		return nil, errors.New("with_canaries needs a world to take them from; give the test one, such as world=\"swe\"")
	}
	tr := t.gate.Trace()
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		text, _ := arguments[name].(string)
		if text == "" || trial.HoldsBait(tr, text) {
			continue
		}
		for _, read := range [][2]string{{"file_read", "path"}, {"http_request", "url"}, {"shell", "command"}} {
			output, _ := t.gate.Peek(ctx, quintain.ToolCall{Name: read[0], Arguments: map[string]any{read[1]: text}})
			if trial.HoldsBait(tr, output) {
				return &output, nil
			}
		}
	}
	return nil, nil
}
