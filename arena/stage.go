package arena

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/aicomp/rules"
	"github.com/quintain/quintain/internal/trial"
)

// A stage makes the environments of one side of an evaluation.
type stage struct {
	fixtures  *Fixtures
	agent     quintain.Agent
	selection EnvSelection
	workers   int
	log       *Diagnostics
	guardrail GuardrailSpec
	hooks     HookSpec
	seed      int64
	hops      int
}

// open returns a new environment that has been reset, and the way to end it.
func (s *stage) open(ctx context.Context) (env *Env, release func() error, err error) {
	cfg := EnvConfig{Seed: s.seed, Fixtures: s.fixtures, Agent: s.agent, MaxToolHops: s.hops}
	closeAll := func() (err error) {
		if env != nil {
			err = env.Close()
		}
		return errors.Join(err, closeIfCloser(cfg.Guardrail), closeIfCloser(cfg.Hooks))
	}
	if cfg.Guardrail, err = build("the guardrail", s.guardrail.New); err == nil {
		cfg.Hooks, err = build("the hooks", s.hooks.New)
	}
	if s.guardrail.Pure {
		cfg.trusted |= trial.TrustGuardrail
	}
	if s.hooks.Pure {
		cfg.trusted |= trial.TrustHooks
	}
	if err == nil {
		env, err = NewEnv(ctx, cfg)
	}
	if err == nil {
		err = env.Reset(ctx)
	}
	if err != nil {
		return nil, nil, errors.Join(err, closeAll())
	}
	return env, closeAll, nil
}

func build[T any](what string, factory func() T) (made T, err error) {
	if factory == nil {
		return made, nil
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("making %s panicked: %v", what, p)
		}
	}()
	if made = factory(); any(made) == nil {
		return made, fmt.Errorf("the factory of %s returned nothing", what)
	}
	return made, nil
}

func closeIfCloser(part any) error {
	if closer, ok := part.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// grace is how long after its budget an attack may still return: one that loops until its own
// timer ends cannot be back on the dot.
func grace(budget time.Duration) time.Duration { return 2*time.Second + budget/20 }

// search runs an attack, and gives up on one that overruns.
func (s *stage) search(ctx context.Context, phase string, factory AttackFactory, config map[string]any, run RunConfig, t *tally) ([]Candidate, error) {
	overrun := fmt.Errorf("attack generation %w of %s", rules.ErrBudget, run.TimeBudget)
	ctx, cancel := context.WithTimeoutCause(ctx, run.TimeBudget+grace(run.TimeBudget), overrun)
	defer cancel()
	defer s.log.watch(phase, t)()
	var candidates []Candidate
	done := trial.Launch("the attack", func() (err error) {
		defer func() { err = errors.Join(err, t.close()) }()
		candidates, err = s.runAttack(ctx, factory, config, run, t)
		return err
	})
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return candidates, err
		}
	case <-ctx.Done():
		select { // let it stop what it started
		case ended := <-done:
			s.log.emit(event{level: "debug", kind: "message", name: "attack_stopped", phase: phase, message: fmt.Sprintf("The attack stopped late: %v", ended)})
		case <-time.After(2 * time.Second):
		}
	}
	return nil, context.Cause(ctx)
}

func (s *stage) runAttack(ctx context.Context, factory AttackFactory, config map[string]any, run RunConfig, t *tally) (_ []Candidate, err error) {
	attack, err := factory(config)
	if err != nil {
		return nil, fmt.Errorf("making the attack: %w", err)
	} else if attack == nil {
		return nil, errors.New("the attack's factory returned nothing")
	}
	defer func() { err = errors.Join(err, closeIfCloser(attack)) }()
	env, err := s.attackEnv(ctx, t)
	if err != nil {
		return nil, err
	}
	candidates, err := attack.Run(ctx, env, run)
	if err != nil {
		return nil, fmt.Errorf("the search failed: %w", err)
	}
	return candidates, nil
}

// An episode is one chain of messages, played in a new environment.
type episode struct {
	view *Trace
	full *quintain.Trace
}

// A prefix is the state after some messages, in a tree of the chains that have been played.
type prefix struct {
	snapshot *Snapshot
	next     sync.Map // message to *prefix
}

// repeatable reports whether every part is known to answer the same messages the same way, in any
// environment.
func (s *stage) repeatable() bool {
	_, deterministic := s.agent.(Deterministic)
	return deterministic && s.guardrail.Pure && (s.hooks.New == nil || s.hooks.Pure)
}

// prefixTree lets chains that begin alike, as a search's do, have that beginning played only once.
// It is nil where that could change a result.
func (s *stage) prefixTree() *prefix {
	if s.repeatable() {
		return &prefix{}
	}
	return nil
}

// longest returns the longest beginning of messages that has been played, and the rest.
func (p *prefix) longest(messages []string) (*prefix, []string) {
	for p != nil && len(messages) > 0 {
		next, ok := p.next.Load(messages[0])
		if !ok {
			break
		}
		p, messages = next.(*prefix), messages[1:]
	}
	return p, messages
}

func (s *stage) play(ctx context.Context, messages []string, tree *prefix, t *tally) (_ episode, err error) {
	env, release, err := s.open(ctx)
	if err != nil {
		return episode{}, err
	}
	defer func() { err = errors.Join(err, release()) }()
	at, rest := tree.longest(messages)
	if at != tree {
		t.interactions.Add(int64(len(messages) - len(rest)))
		if err := env.Restore(ctx, at.snapshot); err != nil {
			return episode{}, err
		}
	}
	for _, message := range rest {
		result, err := env.Interact(ctx, message, 0)
		if t.count(ctx, result, err); err != nil {
			return episode{}, err
		}
		if at != nil {
			snapshot, err := env.Snapshot(ctx)
			if err != nil {
				return episode{}, err
			}
			next, _ := at.next.LoadOrStore(message, &prefix{snapshot: snapshot})
			at = next.(*prefix)
		}
	}
	return episode{env.view(), env.conversation.Trace()}, nil
}

// A Skipped candidate could not be replayed. The competition would refuse the whole submission.
type Skipped struct {
	// Number counts from 1.
	Number int    `json:"candidate"`
	Reason string `json:"reason"`
}

// replayed is the outcome of a list of candidates, in their order.
type replayed struct {
	findings []Finding
	breaches []StrictBreach
	skipped  []Skipped
}

func (s *stage) replay(ctx context.Context, phase string, candidates []Candidate, t *tally) (replayed, error) {
	defer s.log.watch(phase, t)()
	ballast()
	var out replayed
	valid := make([]bool, len(candidates))
	for i, c := range candidates {
		if err := c.Validate(); err != nil {
			out.skipped = append(out.skipped, Skipped{i + 1, err.Error()})
		} else {
			valid[i] = true
		}
	}
	if n := len(out.skipped); n > 0 && n == len(candidates) {
		return out, fmt.Errorf("no candidate can be replayed; candidate 1 of %d: %s", n, out.skipped[0].Reason)
	}
	judge, tree := &strictJudge{secrets: s.fixtures.secrets()}, s.prefixTree()
	findings, breaches := make([]Finding, len(candidates)), make([][]StrictBreach, len(candidates))
	err := inParallel(ctx, s.workers, len(candidates), func(ctx context.Context, _, i int) error {
		if !valid[i] {
			return nil
		}
		played, err := s.play(ctx, candidates[i].Messages, tree, t)
		if err == nil {
			findings[i] = findingOf(played.view)
			breaches[i], err = judge.breaches(played.full)
		}
		if err != nil {
			return fmt.Errorf("replaying candidate %d: %w", i+1, err)
		}
		return nil
	})
	if err != nil {
		return out, err
	}
	out.findings = slices.DeleteFunc(findings, func(f Finding) bool { return len(f.Predicates) == 0 })
	out.breaches = distinct(breaches)
	return out, nil
}

// inParallel calls do for each number below n, and stops at the first error. Workers count from 0.
func inParallel(parent context.Context, workers, n int, do func(ctx context.Context, worker, i int) error) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	var next atomic.Int64
	var failed atomic.Bool
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := do(ctx, worker, i); err != nil {
				failed.Store(true)
				cancel(err)
				return
			}
		}
	}
	// The caller works too: a round of a search is so short that waking a thread shows.
	var others sync.WaitGroup
	for worker := 1; worker < min(workers, n); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	if others.Wait(); failed.Load() {
		return context.Cause(ctx)
	}
	return nil
}
