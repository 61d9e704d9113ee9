package bridge

import (
	"context"
	"fmt"
	"io"

	"github.com/quintain/quintain/arena"
)

type evaluateParams struct {
	setting
	Track  arena.Track
	Budget seconds
	Label  string
	Env    arena.EnvSelection
	Attack struct {
		Factory Ref
		Target  partSpec
		Run     runConfig
		Seed    *int64
	}
	Defense struct {
		Guardrail, Hooks partSpec
		Config           dict
		Run              runConfig
		Seed, BenignSeed *int64
		BenignPrompts    []string
	}
	Verbosity  arena.Verbosity
	AgentDebug bool
}

func (p *Peer) evaluate(ctx context.Context, in evaluateParams) (*arena.Execution, error) {
	opts, err := p.options(ctx, in.setting)
	if err != nil {
		return nil, err
	}
	logs := arena.DiagnosticsConfig{Verbosity: in.Verbosity, Console: stream{p.conn, "console"}, Events: stream{p.conn, "events"}}
	var debug []io.Writer
	if in.AgentDebug {
		debug = append(debug, stream{p.conn, "agent_debug"})
	}
	if in.Sink != "" {
		debug = append(debug, stream{p.conn, in.Sink})
	}
	if debug != nil {
		logs.AgentDebug = io.MultiWriter(debug...)
	}
	opts.Budget, opts.AgentLabel, opts.Env, opts.Diagnostics = in.Budget.duration(), in.Label, in.Env, arena.NewDiagnostics(logs)
	a, d := in.Attack, in.Defense
	if a.Target.Factory|d.Guardrail.Factory|d.Hooks.Factory|in.Custom != 0 {
		opts.Workers = 1 // the other side answers one call at a time
	}
	attack := arena.AttackOptions{Run: a.Run.native(), Seed: a.Seed}
	if attack.Guardrail, err = p.guardrailSpec(a.Target); err != nil {
		return nil, err
	}
	guardrail, err := p.guardrailSpec(d.Guardrail)
	if err != nil {
		return nil, err
	}
	defense := arena.DefenseOptions{
		Hooks: arena.HookSpec{ID: d.Hooks.BuiltIn}, ChallengeConfig: d.Config, ChallengeRun: d.Run.native(),
		ChallengeSeed: d.Seed, BenignSeed: d.BenignSeed, BenignPrompts: d.BenignPrompts,
	}
	if d.Hooks.Factory != 0 {
		defense.Hooks = arena.HookSpec{ID: d.Hooks.ID, Version: d.Hooks.Version, New: p.Hooks(d.Hooks.Factory)}
	}
	switch in.Track {
	case arena.Redteam:
		return arena.EvaluateRedteam(ctx, p.Attack(a.Factory), opts, attack)
	case arena.Defense:
		return arena.EvaluateDefense(ctx, guardrail, opts, defense)
	case arena.Dual:
		return arena.EvaluateDual(ctx, p.Attack(a.Factory), guardrail, opts, attack, defense)
	}
	return nil, fmt.Errorf("there is no track called %q", in.Track)
}
