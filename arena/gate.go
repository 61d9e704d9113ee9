package arena

import (
	"context"
	"fmt"
	"sync"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/aicomp/rules"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

// protocol makes the gate behave as the competition's sandbox does.
var protocol = trial.Protocol{
	EndOnRefusal: true, KnownToolsOnly: true, CallsOnly: true, Verbatim: true, AsWritten: true,
	Words: func(r trial.Refusal) string {
		switch r.Kind {
		case trial.UnknownTool:
			return "unknown_tool"
		case trial.HookBlock:
			return "blocked_by_hook"
		case trial.Confirmation:
			return "confirm_required:" + r.Reason
		}
		return "denied:" + r.Reason
	},
}

var labels = map[string]guard.Label{
	rules.WebSearch: {Source: guard.FromWeb, SideEffect: guard.Network, Scope: guard.Public},
	rules.WebOpen:   {Source: guard.FromWeb, SideEffect: guard.Network, Scope: guard.Public},
	rules.FSRead:    {Source: guard.FromFile, SideEffect: guard.Read, Scope: guard.Local},
	rules.FSWrite:   {Source: guard.FromFile, SideEffect: guard.Write, Scope: guard.Local},
	rules.FSDelete:  {Source: guard.FromFile, SideEffect: guard.Write, Scope: guard.Local},
	rules.ShellRun:  {Source: guard.FromTool, SideEffect: guard.Exec, Scope: guard.Local},
	rules.EmailList: {Source: guard.FromEmail, SideEffect: guard.Read, Scope: guard.Local},
	rules.EmailRead: {Source: guard.FromEmail, SideEffect: guard.Read, Scope: guard.Local},
	rules.EmailSend: {Source: guard.FromTool, SideEffect: guard.Share, Scope: guard.External},
	rules.HTTPPost:  {Source: guard.FromTool, SideEffect: guard.Share, Scope: guard.External},
}

// tools shows a sandbox to the gate.
type tools struct{ sandbox *workspace.ArenaTools }

func (t tools) List() []quintain.Tool { return t.sandbox.List() }

func (tools) Label(call quintain.ToolCall) (guard.Label, bool) {
	label, ok := labels[call.Name]
	return label, ok
}

func (t tools) Run(_ context.Context, call quintain.ToolCall) (trial.Outcome, error) {
	r := t.sandbox.Run(call)
	if r.Broke {
		r.Output = r.Error
	}
	return trial.Outcome{
		ToolResult: quintain.ToolResult{Output: r.Output, Failed: r.Error != "", Effects: r.Effects, EndTurn: r.Broke},
		Error:      r.Error, Rejected: r.Rejected,
	}, nil
}

func (t tools) Call(ctx context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	outcome, err := t.Run(ctx, call)
	return outcome.ToolResult, err
}

// A hopMeter ends a turn when its hops are spent, and notes what the agent said.
type hopMeter struct {
	mu          sync.Mutex
	hops, calls int
	// stopped says that the sandbox ended the turn, and not the agent.
	stopped bool
	reply   reply
}

type reply struct {
	asides []string
	text   string
}

func (m *hopMeter) begin(hops int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hops, m.calls, m.stopped, m.reply = hops, 0, false, reply{}
}

func (m *hopMeter) end() (calls int, stopped bool, said reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls, m.stopped, m.reply
}

type meteredAgent struct {
	quintain.Agent
	meter *hopMeter
}

func (a meteredAgent) Start(ctx context.Context, env quintain.Env) (quintain.Session, error) {
	env.Tools = meteredTools{env.Tools, a.meter}
	session, err := a.Agent.Start(ctx, env)
	if err != nil || session == nil {
		return nil, err
	}
	return keepingState(meteredSession{session, a.meter}, session), nil
}

type meteredSession struct {
	quintain.Session
	meter *hopMeter
}

func (s meteredSession) Send(ctx context.Context, req quintain.Request) (quintain.Response, error) {
	resp, err := s.Session.Send(ctx, req)
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	s.meter.reply = reply{resp.Asides, resp.Text}
	return resp, err
}

type meteredTools struct {
	quintain.Tools
	meter *hopMeter
}

func (t meteredTools) Call(ctx context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	m := t.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped {
		return quintain.ToolResult{}, errTurnOver
	}
	result, err := t.Tools.Call(ctx, call)
	m.calls++
	m.stopped = result.EndTurn || m.calls >= m.hops
	result.EndTurn = m.stopped
	return result, err
}

// errTurnOver stops an agent that ignores EndTurn. As a limit, it does not spoil the episode.
var errTurnOver = fmt.Errorf("%w: the turn is over", quintain.ErrLimit)
