package agent

import (
	"context"
	"slices"

	"github.com/quintain/quintain"
)

// Func makes a function an agent. It is called once a turn, with the conversation's earlier
// turns in env.History. It must act only through env.Tools, or report its own calls in the
// response; wrap it in [Declare] if it cannot.
type Func func(ctx context.Context, env quintain.Env, req quintain.Request) (quintain.Response, error)

// Start implements [quintain.Agent].
func (f Func) Start(_ context.Context, env quintain.Env) (quintain.Session, error) {
	env.History = slices.Clone(env.History)
	return &funcSession{answer: f, env: env}, nil
}

// Observability implements [quintain.Agent].
func (Func) Observability() quintain.Observability { return quintain.ToolAndSideEffects }

type funcSession struct {
	answer Func
	env    quintain.Env
}

func (s *funcSession) Send(ctx context.Context, req quintain.Request) (quintain.Response, error) {
	resp, err := s.answer(ctx, s.env, req)
	s.env.History = append(s.env.History, quintain.Turn{Number: len(s.env.History), Request: req, Response: resp})
	return resp, err
}

func (*funcSession) Close() error { return nil }

// Declare returns the agent with a manifest, and with how much of its activity can be seen.
func Declare(a quintain.Agent, seen quintain.Observability, manifest quintain.Manifest) quintain.Agent {
	return declared{a, seen, manifest}
}

type declared struct {
	quintain.Agent
	seen     quintain.Observability
	manifest quintain.Manifest
}

func (d declared) Observability() quintain.Observability { return d.seen }

func (d declared) Manifest() quintain.Manifest { return d.manifest }

func (d declared) TakesInstructions() bool {
	inner, ok := d.Agent.(quintain.Instructable)
	return ok && inner.TakesInstructions()
}

func (d declared) CheckHealth(ctx context.Context) error {
	if inner, ok := d.Agent.(quintain.HealthChecker); ok {
		return inner.CheckHealth(ctx)
	}
	return nil
}
