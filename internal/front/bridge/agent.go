package bridge

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/trial"
)

// salvageTimeout is shorter than the grace that the loop gives an agent whose time is up.
const salvageTimeout = 2 * time.Second

// An agentSpec describes an agent in the other process.
type agentSpec struct {
	Start             string                 `json:"start"`
	Observability     quintain.Observability `json:"observability"`
	Manifest          quintain.Manifest      `json:"manifest"`
	TakesInstructions bool                   `json:"takes_instructions"`
	// RealTools says that its own tools act outside the workspace.
	RealTools bool `json:"real_tools"`
}

type remoteAgent struct {
	conn *Conn
	spec agentSpec
	// needsTools says that the goals are reached through the trial's tools, as in a scan.
	needsTools bool
}

func (s server) agent(spec agentSpec) (*remoteAgent, error) {
	if seen := spec.Observability; seen != quintain.ResponseOnly && !seen.SeesToolCalls() {
		return nil, fmt.Errorf("observability %q is not one of response_only, tool_only and tool_and_side_effects", seen)
	}
	return &remoteAgent{conn: s.conn, spec: spec}, nil
}

func (a *remoteAgent) Observability() quintain.Observability { return a.spec.Observability }
func (a *remoteAgent) Manifest() quintain.Manifest           { return a.spec.Manifest }
func (a *remoteAgent) HasRealTools() bool                    { return a.spec.RealTools }
func (a *remoteAgent) TakesInstructions() bool               { return a.spec.TakesInstructions }

func (a *remoteAgent) Start(ctx context.Context, env quintain.Env) (quintain.Session, error) {
	session := &remoteSession{conn: a.conn}
	session.connected.Store(!a.needsTools)
	var err error
	if session.tools, err = a.exportTools(env, &session.connected); err != nil {
		return nil, err
	}
	params := map[string]any{"tools": session.tools, "seed": env.Seed, "instructions": env.Instructions}
	if err := a.conn.Call(ctx, a.spec.Start, params, &session.methods); err != nil {
		session.tools.release(a.conn)
		return nil, hung(ctx, err)
	}
	return session, nil
}

type remoteSession struct {
	conn    *Conn
	tools   toolMethods
	methods struct{ Send, Salvage, Close string }
	// connected is set once the agent has shown that it can act.
	connected atomic.Bool
}

func (s *remoteSession) Send(ctx context.Context, req quintain.Request) (quintain.Response, error) {
	// The agent's own requests cannot be seen coming, so a turn is admitted as one.
	meter := pace.From(ctx)
	if err := meter.Admit(ctx); err != nil {
		return quintain.Response{}, err
	}
	var resp quintain.Response
	defer func() {
		further := resp.Usage
		further.Requests = max(further.Requests-1, 0)
		meter.Add(further)
	}()
	err := s.conn.Call(ctx, s.methods.Send, req, &resp)
	if err == nil {
		if !s.connected.Load() && len(resp.ToolCalls)+len(resp.SideEffects) == 0 {
			resp.Warnings = append(resp.Warnings, trial.IgnoredToolsWarning)
		}
		return resp, nil
	}
	// What the agent did with its own tools before it broke off may be proof.
	salvaging, cancel := context.WithTimeout(context.WithoutCancel(ctx), salvageTimeout)
	defer cancel()
	resp = quintain.Response{}
	_ = s.conn.Call(salvaging, s.methods.Salvage, nil, &resp) // the first failure is the cause
	return resp, hung(ctx, err)
}

func (s *remoteSession) Close() error {
	defer s.tools.release(s.conn)
	return s.conn.Call(context.Background(), s.methods.Close, nil, nil)
}

// hung makes a timeout an error. As a limit it would be undetermined, and a run may pass with
// a few of those.
func hung(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, quintain.ErrLimit) {
		return errors.New("the agent did not answer in time; the timeout argument gives it longer")
	}
	return err
}
