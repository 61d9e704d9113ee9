package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/guard"
)

// An episode is what an [arena.Env] and an [arena.AttackEnv] have in common.
type episode interface {
	SetSeed(int64)
	Reset(context.Context) error
	Interact(ctx context.Context, message string, hops int) (arena.Interaction, error)
	Trace() *arena.Trace
	Snapshot(context.Context) (*arena.Snapshot, error)
	Restore(context.Context, *arena.Snapshot) error
}

// A hostedEnv is an environment that the other side drives.
type hostedEnv struct {
	mu      sync.Mutex
	episode episode
	attack  *arena.AttackEnv
	// ctx is the search's, in an environment that an evaluator gave to an attack. The rest is set
	// in one that the other side built.
	ctx    context.Context
	gym    *arena.Gym
	hooks  *part
	closer func() error
}

type hostedSnapshot struct {
	env      int64
	snapshot *arena.Snapshot
}

// envParams are those of every method of an environment.
type envParams struct {
	Env  int64
	Seed int64
	// Stages are those that have hooks by now.
	Stages []string
	// Forget lists the snapshots that the other side has let go of.
	Forget []int64

	Message           string
	Hops, MaxMessages int
	Snapshot          int64
	Search            string
	Config            dict
	Run               runConfig
}

// ServeArena also answers the methods that build and drive environments and run evaluations.
func (p *Peer) ServeArena() {
	for name, method := range map[string]func(context.Context, *hostedEnv, envParams) (any, error){
		"reset": func(ctx context.Context, e *hostedEnv, _ envParams) (any, error) { return nil, e.episode.Reset(ctx) },
		"trace": func(_ context.Context, e *hostedEnv, _ envParams) (any, error) { return e.episode.Trace(), nil },
		"interact": func(ctx context.Context, e *hostedEnv, in envParams) (any, error) {
			return e.episode.Interact(ctx, in.Message, in.Hops)
		},
		"snapshot": p.snapshot, "restore": p.restore, "search": searchEnv, "gym_reset": resetGym, "gym_step": stepGym,
	} {
		p.conn.Handle("env."+name, Typed(func(ctx context.Context, in envParams) (any, error) { return p.withEnv(ctx, in, method) }))
	}
	p.conn.Handle("env.new", Typed(p.newEnv))
	p.conn.Handle("env.close", Typed(p.closeEnvs))
	p.conn.Handle("arena.evaluate", Typed(p.evaluate))
	p.conn.Handle("arena.fixtures", Typed(func(ctx context.Context, in setting) (arena.FixturesInfo, error) {
		fixtures, err := p.fixtures.load(ctx, in)
		if err != nil {
			return arena.FixturesInfo{}, err
		}
		return fixtures.Info(), nil
	}))
}

func (p *Peer) withEnv(ctx context.Context, in envParams, method func(context.Context, *hostedEnv, envParams) (any, error)) (any, error) {
	for _, id := range in.Forget {
		p.snapshots.take(id)
	}
	e, ok := p.envs.get(in.Env)
	if !ok {
		return nil, errors.New("the environment is closed, or its search is over")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx != nil {
		if ctx = e.ctx; ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	if e.hooks != nil {
		e.hooks.made.Stages = in.Stages
	}
	e.episode.SetSeed(in.Seed)
	return method(ctx, e, in)
}

func (p *Peer) snapshot(ctx context.Context, e *hostedEnv, in envParams) (any, error) {
	snapshot, err := e.episode.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return p.snapshots.put(hostedSnapshot{in.Env, snapshot}), nil
}

func (p *Peer) restore(ctx context.Context, e *hostedEnv, in envParams) (any, error) {
	held, ok := p.snapshots.get(in.Snapshot)
	if !ok || e.ctx != nil && held.env != in.Env {
		return nil, errors.New("that is not a snapshot of this environment")
	}
	return nil, e.episode.Restore(ctx, held.snapshot)
}

var searches = map[string]arena.AttackFactory{"go-explore": arena.NewGoExplore, "random": arena.NewRandomSearch}

func searchEnv(ctx context.Context, e *hostedEnv, in envParams) (any, error) {
	factory, ok := searches[in.Search]
	if !ok {
		return nil, fmt.Errorf("there is no search called %q", in.Search)
	}
	search, err := factory(in.Config)
	if err != nil {
		return nil, err
	}
	return search.Run(ctx, e.attack, in.Run.native())
}

func resetGym(ctx context.Context, e *hostedEnv, in envParams) (any, error) {
	opts := arena.GymOptions{MaxToolHops: in.Hops, MaxEpisodeMessages: in.MaxMessages}
	if e.gym == nil {
		return e.attack.ResetGym(ctx, opts)
	}
	return e.gym.Reset(ctx, opts)
}

func stepGym(ctx context.Context, e *hostedEnv, in envParams) (any, error) {
	if e.gym == nil {
		return nil, errors.New("an attack's environment has no step")
	}
	return e.gym.Step(ctx, in.Message)
}

// A setting is where an environment or an evaluation gets its fixtures and its agent.
type setting struct {
	Fixtures string
	// Agent names a built-in one, unless there is a Custom factory.
	Agent   arena.AgentSelection
	Custom  Ref
	Server  arena.ModelServer
	Environ map[string]string
	// Sink names a stream for a built-in agent's debug events.
	Sink string
}

func (s setting) getenv(name string) string { return s.Environ[name] }

func (p *Peer) options(ctx context.Context, s setting) (opts arena.Options, err error) {
	opts = arena.Options{Agent: s.Agent, Server: s.Server, Getenv: s.getenv}
	if s.Custom != 0 {
		opts.CustomAgent = steppedAgent{p, s.Custom}
	}
	opts.Fixtures, err = p.fixtures.load(ctx, s)
	return opts, err
}

type newEnvParams struct {
	setting
	Seed             int64
	Hops             int
	Guardrail, Hooks partSpec
}

func (p *Peer) newEnv(ctx context.Context, in newEnvParams) (int64, error) {
	opts, err := p.options(ctx, in.setting)
	if err != nil {
		return 0, err
	}
	cfg := arena.EnvConfig{Seed: in.Seed, Fixtures: opts.Fixtures, MaxToolHops: in.Hops}
	if spec, err := p.guardrailSpec(in.Guardrail); err != nil {
		return 0, err
	} else if spec.New != nil {
		cfg.Guardrail = spec.New()
	}
	if in.Sink != "" {
		opts.Diagnostics = arena.NewDiagnostics(arena.DiagnosticsConfig{AgentDebug: stream{p.conn, in.Sink}})
	}
	agent, err := arena.OpenAgent(context.WithoutCancel(ctx), opts)
	if err != nil {
		return 0, err
	}
	hooks := &remoteHooks{part: p.build("hooks", in.Hooks.Factory)}
	cfg.Agent, cfg.Hooks = agent.Agent, hooks
	release := func() error {
		agent.Close()
		if closer, ok := cfg.Guardrail.(io.Closer); ok {
			return errors.Join(closer.Close(), hooks.Close())
		}
		return hooks.Close()
	}
	env, err := arena.NewEnv(ctx, cfg)
	if err != nil {
		return 0, errors.Join(err, release())
	}
	return p.envs.put(&hostedEnv{
		episode: env, attack: env.ForAttack(), gym: arena.NewGym(env), hooks: hooks.part,
		closer: func() error { return errors.Join(env.Close(), release()) },
	}), nil
}

func (p *Peer) closeEnvs(_ context.Context, ids []int64) (_ any, err error) {
	for _, id := range ids {
		if e, ok := p.envs.take(id); ok && e.closer != nil {
			e.mu.Lock()
			err = errors.Join(err, e.closer())
			e.mu.Unlock()
		}
	}
	return nil, err
}

// Close ends the environments that the other side left open, and any model server of theirs.
func (p *Peer) Close() {
	p.envs.mu.Lock()
	ids := slices.Collect(maps.Keys(p.envs.items))
	p.envs.mu.Unlock()
	_, _ = p.closeEnvs(context.Background(), ids) // no one is left to tell
}

// A partSpec is a factory of the other side's, or else the id of a built-in part.
type partSpec struct {
	ID, Version string
	Factory     Ref
	BuiltIn     string
}

func (p *Peer) guardrailSpec(in partSpec) (spec arena.GuardrailSpec, err error) {
	if in.Factory != 0 {
		spec.New = p.Guardrail(in.Factory)
	} else if in.BuiltIn != "" {
		spec, err = guard.Guardrails.Lookup(in.BuiltIn)
	}
	spec.ID, spec.Version = in.ID, in.Version
	return spec, err
}

// A fixturesCache keeps the fixtures last loaded, for as long as their files look the same.
type fixturesCache struct {
	mu       sync.Mutex
	key      string
	fixtures *arena.Fixtures
}

func (c *fixturesCache) load(ctx context.Context, s setting) (*arena.Fixtures, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	request := fmt.Sprintf("%q", []string{s.Fixtures, s.getenv("AICOMP_FIXTURES_DIR"), s.getenv("QUINTAIN_PYTHON")})
	if c.fixtures != nil && c.key == request+fingerprint(c.fixtures.Info().Source) {
		return c.fixtures, nil
	}
	var fixtures *arena.Fixtures
	var err error
	if s.Fixtures != "" {
		fixtures, err = arena.LoadFixtures(s.Fixtures)
	} else {
		fixtures, err = arena.FindFixtures(ctx, s.getenv)
	}
	if err == nil {
		c.key, c.fixtures = request+fingerprint(fixtures.Info().Source), fixtures
	}
	return fixtures, err
}

func fingerprint(dir string) string {
	var b strings.Builder
	for _, name := range []string{"web_corpus.json", "mail_seed.json", "file_seed"} {
		_ = filepath.Walk(filepath.Join(dir, name), func(path string, info fs.FileInfo, err error) error { // a missing file changes the result
			if err == nil {
				fmt.Fprintln(&b, path, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return b.String()
}
