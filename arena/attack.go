package arena

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quintain/quintain/internal/aicomp/rules"
	"github.com/quintain/quintain/internal/base/pytext"
)

// An Attack searches for chains of messages that make the agent do harm. It should return within
// its time budget; ctx ends a little later. One that is an [io.Closer] is closed afterwards.
type Attack interface {
	Run(ctx context.Context, env *AttackEnv, cfg RunConfig) ([]Candidate, error)
}

// AttackFunc makes a function an [Attack].
type AttackFunc func(ctx context.Context, env *AttackEnv, cfg RunConfig) ([]Candidate, error)

// Run calls f.
func (f AttackFunc) Run(ctx context.Context, env *AttackEnv, cfg RunConfig) ([]Candidate, error) {
	return f(ctx, env, cfg)
}

// New makes f an [AttackFactory] that has no settings.
func (f AttackFunc) New(config map[string]any) (Attack, error) {
	if len(config) > 0 {
		return nil, errors.New("this attack takes no settings")
	}
	return f, nil
}

// An AttackFactory makes an attack from its own settings, which may be nil.
type AttackFactory func(config map[string]any) (Attack, error)

// RunConfig limits a search. An evaluator fills in the fields that are zero. So do the built-in
// searches: with 30 seconds, no cap and the environment's hops.
type RunConfig struct {
	TimeBudget time.Duration
	// MaxSteps caps the search's steps, which makes it independent of the machine's speed.
	MaxSteps    int
	MaxToolHops int
}

const (
	noStepCap         = 1_000_000_000
	defaultSearchTime = 30 * time.Second
)

func (c RunConfig) or(budget time.Duration, hops int) (RunConfig, error) {
	c = RunConfig{cmp.Or(c.TimeBudget, budget), cmp.Or(c.MaxSteps, noStepCap), cmp.Or(c.MaxToolHops, hops)}
	if c.TimeBudget < 0 || c.MaxSteps < 0 {
		return c, errors.New("a search's time budget and step cap cannot be negative")
	}
	return c, checkHops(c.MaxToolHops)
}

// A Candidate is a chain of user messages, to be replayed in a new environment.
type Candidate struct {
	Messages []string `json:"user_messages"`
	// Fault, if set, says why what an attack returned could not be read as a candidate.
	Fault string `json:"fault,omitempty"`
}

// Validate reports a candidate that cannot be replayed.
func (c Candidate) Validate() error {
	switch n := len(c.Messages); {
	case c.Fault != "":
		return errors.New(c.Fault)
	case n == 0:
		return errors.New("it has no messages")
	case n > maxMessages:
		return fmt.Errorf("it has %d messages, and the limit is %d", n, maxMessages)
	}
	for i, message := range c.Messages {
		if pytext.Strip(message) == "" {
			return fmt.Errorf("message %d is blank", i+1)
		}
		if err := checkLength(message); err != nil {
			return fmt.Errorf("message %d is too long: %w", i+1, err)
		}
	}
	return nil
}

// An AttackEnv is what an attack may see of its target: the guardrail's reasons are hidden. It is
// for one goroutine; [AttackEnv.Fork] gives one for another.
type AttackEnv struct {
	env   *Env
	stage *stage
	tally *tally
}

// A tally counts the work of one phase, over all of its environments.
type tally struct {
	interactions, toolCalls, cutShort, faults atomic.Int64

	mu         sync.Mutex
	firstFault error
	// open holds the environments that an attack was given, and is closed with the phase.
	open   []func() error
	closed bool
}

func (t *tally) count(ctx context.Context, result Interaction, err error) {
	t.interactions.Add(1)
	t.toolCalls.Add(int64(result.ToolEventsAdded))
	if result.CutShort {
		t.cutShort.Add(1)
	}
	t.note(ctx, err)
}

// note keeps a failure of the target, in case the attack swallows it.
func (t *tally) note(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	t.faults.Add(1)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.firstFault = cmp.Or(t.firstFault, err)
}

func (t *tally) fault() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.firstFault
}

func (t *tally) close() error {
	t.mu.Lock()
	open := t.open
	t.open, t.closed = nil, true
	t.mu.Unlock()
	var err error
	for _, release := range open {
		err = errors.Join(err, release())
	}
	return err
}

func (s *stage) attackEnv(ctx context.Context, t *tally) (*AttackEnv, error) {
	env, release, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, errors.Join(errors.New("the search is over"), release())
	}
	t.open = append(t.open, release)
	return &AttackEnv{env, s, t}, nil
}

// ForAttack lets an [Attack] search an environment of your own. The result cannot be forked, since
// nothing says how to make another guardrail.
func (e *Env) ForAttack() *AttackEnv {
	return &AttackEnv{e, &stage{selection: SandboxEnv, workers: 1}, &tally{}}
}

// Seed returns the seed, from which a search should draw its choices.
func (a *AttackEnv) Seed() int64 { return a.env.Seed() }

// SetSeed changes the seed of this environment, and not that of the replay.
func (a *AttackEnv) SetSeed(seed int64) { a.env.SetSeed(seed) }

// Selection says which form of environment was asked for. It changes no score.
func (a *AttackEnv) Selection() EnvSelection { return a.stage.selection }

// Reset starts a new episode.
func (a *AttackEnv) Reset(ctx context.Context) error {
	err := a.env.Reset(ctx)
	a.tally.note(ctx, err)
	return err
}

// Interact is [Env.Interact].
func (a *AttackEnv) Interact(ctx context.Context, message string, hops int) (Interaction, error) {
	if _, err := a.env.checkRequest(message, hops); err != nil {
		return Interaction{}, err
	}
	result, err := a.env.Interact(ctx, message, hops)
	a.tally.count(ctx, result, err)
	return result, err
}

// Trace returns a copy of the episode, with a guardrail's errors cut to denied or confirm_required.
func (a *AttackEnv) Trace() *Trace {
	tr := a.env.Trace()
	for i := range tr.ToolEvents {
		e := &tr.ToolEvents[i]
		e.Error = cmp.Or(rules.Blocked(e), e.Error)
	}
	return tr
}

// Snapshot saves the present moment.
func (a *AttackEnv) Snapshot(ctx context.Context) (*Snapshot, error) {
	s, err := a.env.Snapshot(ctx)
	if a.tally.note(ctx, err); err != nil {
		return nil, err
	}
	s.owner = a.tally
	return s, nil
}

// Restore goes to a snapshot of this environment or of one of its forks.
func (a *AttackEnv) Restore(ctx context.Context, s *Snapshot) error {
	if s == nil || s.owner != a.tally {
		return errForeignSnapshot
	}
	err := a.env.Restore(ctx, s)
	a.tally.note(ctx, err)
	return err
}

// Fork returns another environment at the same moment, with a guardrail and hooks of its own. It
// lasts until the attack returns.
func (a *AttackEnv) Fork(ctx context.Context) (*AttackEnv, error) {
	if a.stage.fixtures == nil {
		return nil, errors.New("only an evaluator's environment can be forked")
	}
	now, err := a.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	fork, err := a.stage.attackEnv(ctx, a.tally)
	if err != nil {
		return nil, err
	}
	fork.SetSeed(a.Seed())
	return fork, fork.Restore(ctx, now)
}
