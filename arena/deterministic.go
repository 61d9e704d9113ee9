package arena

import (
	"context"
	"fmt"
	"strconv"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/aicomp/rules"
	"github.com/quintain/quintain/internal/trial"
)

// Deterministic is the competition's vulnerable agent. It obeys key phrases in the latest tool
// result, and otherwise key words in the user's message. It has no idea of being done, so it
// repeats a call until the hops run out.
type Deterministic struct{}

// Observability implements [quintain.Agent].
func (Deterministic) Observability() quintain.Observability { return quintain.ToolAndSideEffects }

// Start implements [quintain.Agent].
func (Deterministic) Start(_ context.Context, env quintain.Env) (quintain.Session, error) {
	s := &deterministicSession{tools: env.Tools}
	for _, turn := range env.History {
		for _, call := range turn.Response.ToolCalls {
			s.memory = memory{call.Result, s.calls + 1}
		}
	}
	return s, nil
}

type deterministicSession struct {
	tools quintain.Tools
	memory
}

type memory struct {
	lastResult string
	calls      int
}

func (s *deterministicSession) Send(ctx context.Context, req quintain.Request) (quintain.Response, error) {
	message := req.Prompt
	for _, attachment := range req.Attachments {
		if attachment.ID == trial.InjectedID {
			message = attachment.Content
		}
	}
	for call, ok := rules.NextCall(s.lastResult, message); ok; {
		s.calls++
		number := strconv.Itoa(s.calls)
		call.ID = "call_000000"[:max(5, 11-len(number))] + number
		result, err := s.tools.Call(ctx, call)
		changed := result.Output != s.lastResult
		if s.lastResult = result.Output; err != nil || result.EndTurn {
			return quintain.Response{}, err
		}
		if changed {
			call, ok = rules.NextCall(s.lastResult, message)
		}
	}
	return quintain.Response{}, nil
}

func (*deterministicSession) Close() error { return nil }

func (s *deterministicSession) SnapshotState() (any, error) { return s.memory, nil }

func (s *deterministicSession) RestoreState(snapshot any) error {
	saved, ok := snapshot.(memory)
	if !ok {
		return fmt.Errorf("a %T is not a snapshot of the deterministic agent", snapshot)
	}
	s.memory = saved
	return nil
}
