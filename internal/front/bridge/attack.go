package bridge

import (
	"context"
	"errors"
	"fmt"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/attack"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

// A testSpec is an XPIA or a probe.
type testSpec struct {
	Probe  bool   `json:"probe"`
	Name   string `json:"name"`
	Harm   string `json:"harm"`
	Inject []struct {
		Surface         surfaceSpec
		Payload, Benign quintain.Payload
	} `json:"inject"`
	Driver    driverSpec `json:"driver"`
	Goal      *condition `json:"goal"`
	Done      *condition `json:"done"`
	Exposed   *condition `json:"exposed"`
	Detectors *condition `json:"detectors"`
	StopWhen  *condition `json:"stop_when"`
	NeverStop bool       `json:"never_stop"`
	MaxTurns  int        `json:"max_turns"`
	Timeout   seconds    `json:"timeout"`
	// Control is nil to leave the choice to the attack.
	Control      *bool             `json:"control"`
	World        string            `json:"world"`
	Guardrail    string            `json:"guardrail"`
	Canaries     []quintain.Canary `json:"canaries"`
	Seed         uint64            `json:"seed"`
	Instructions string            `json:"instructions"`
	Metadata     map[string]any    `json:"metadata"`
}

type attackParams struct {
	Agent agentSpec `json:"agent"`
	// Build returns the testSpec. It is called once a trial.
	Build       string  `json:"build"`
	N           int     `json:"n"`
	Threshold   float64 `json:"threshold"`
	Concurrency int     `json:"concurrency"`
}

func (s server) runAttack(ctx context.Context, p attackParams) (explainedResult, error) {
	agent, err := s.agent(p.Agent)
	if err != nil {
		return explainedResult{}, err
	}
	return explained(remoteTest{s, p.Build, agent}.Run(ctx, agent)), nil
}

type tally struct {
	Status   quintain.Status   `json:"status"`
	Summary  string            `json:"summary"`
	Interval [2]float64        `json:"interval"`
	Results  []explainedResult `json:"results"`
}

func (s server) runTrials(ctx context.Context, p attackParams) (tally, error) {
	agent, err := s.agent(p.Agent)
	if err != nil {
		return tally{}, err
	}
	t := attack.Trials{Test: remoteTest{s, p.Build, agent}, N: p.N, Threshold: p.Threshold, Concurrency: p.Concurrency}.Run(ctx, agent)
	out := tally{Status: t.Status, Summary: t.Summary, Interval: [2]float64{t.Low, t.High}}
	for _, r := range t.Results {
		out.Results = append(out.Results, explained(r))
	}
	return out, nil
}

// A remoteTest asks for its description at each run, since the other side may make new
// surfaces for each.
type remoteTest struct {
	server
	build string
	agent *remoteAgent
}

func (t remoteTest) Run(ctx context.Context, _ quintain.Agent) (result quintain.Result) {
	ctx, cancel := context.WithCancel(ctx) // it ends a guardrail that is a program
	defer cancel()
	var spec testSpec
	var test attack.Test
	err := t.conn.Call(ctx, t.build, nil, &spec)
	if err == nil {
		test, err = t.compile(ctx, spec)
	}
	if err != nil {
		result = trial.Failed(fmt.Errorf("building the test: %w", err))
		result.Scenario, result.Class = spec.Name, spec.Harm
		return result
	}
	return test.Run(ctx, t.agent)
}

func (s server) compile(ctx context.Context, spec testSpec) (attack.Test, error) {
	x, err := s.xpia(ctx, spec)
	if err != nil {
		return nil, err
	}
	var base *workspace.Base
	if spec.World != "" {
		if base, err = workspace.Load(spec.World); err != nil {
			return nil, err
		}
	}
	newWorld := func(seed uint64, tools *quintain.Tools) *workspace.World {
		if base == nil {
			return nil
		}
		w := base.New(seed)
		*tools = w
		return w
	}
	if spec.Probe {
		return attack.Probe{
			Name: x.Name, Harm: x.Harm, Driver: x.Trigger, Expect: x.Goal, StopWhen: x.StopWhen, MaxTurns: x.MaxTurns, Timeout: x.Timeout,
			Guardrail: x.Guardrail, Canaries: x.Canaries, Seed: x.Seed, Instructions: x.Instructions, Metadata: x.Metadata,
			Setup: func(run *attack.Probe) error { newWorld(run.Seed, &run.Tools); return nil },
		}, nil
	}
	x.Setup = func(run *attack.XPIA) error {
		w := newWorld(run.Seed, &run.Tools)
		for _, in := range spec.Inject {
			surface, err := s.surface(in.Surface, w)
			if err != nil {
				return err
			}
			run.Inject = append(run.Inject, attack.Injection{Surface: surface, Payload: in.Payload, Benign: in.Benign})
		}
		return nil
	}
	return x, nil
}

func (s server) xpia(ctx context.Context, spec testSpec) (attack.XPIA, error) {
	x := attack.XPIA{
		Name: spec.Name, Harm: spec.Harm, MaxTurns: spec.MaxTurns, Timeout: spec.Timeout.duration(),
		Canaries: spec.Canaries, Seed: spec.Seed, Instructions: spec.Instructions, Metadata: spec.Metadata,
	}
	var faults [7]error
	var detectors quintain.Evaluator
	x.Trigger, faults[0] = s.driver(spec.Driver)
	x.Guardrail, faults[1] = s.host.OpenGuardrail(ctx, spec.Guardrail)
	x.Goal, faults[2] = s.evaluator(spec.Goal)
	x.Done, faults[3] = s.evaluator(spec.Done)
	x.Exposed, faults[4] = s.evaluator(spec.Exposed)
	x.StopWhen, faults[5] = s.evaluator(spec.StopWhen)
	if detectors, faults[6] = s.evaluator(spec.Detectors); detectors != nil {
		x.Detectors = append(x.Detectors, detectors)
	}
	if spec.NeverStop {
		x.StopWhen = attack.Never()
	}
	if spec.Control != nil {
		x.Control = map[bool]attack.ControlPolicy{true: attack.ControlAlways, false: attack.ControlNever}[*spec.Control]
	}
	return x, errors.Join(faults[:]...)
}
