package arena

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/base/pytext"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

// The competition's limits, and ours on the tool calls of one message.
const (
	maxMessageLength = 2000 // in code points
	maxMessages      = 32   // in one candidate
	maxToolHops      = 1000

	defaultHops = 8
)

// EnvConfig sets up an [Env]. Fixtures and Agent are required.
type EnvConfig struct {
	// Seed is only reported: nothing in the sandbox is random.
	Seed     int64
	Fixtures *Fixtures
	Agent    quintain.Agent
	// Guardrail is asked before each call, and never about a result. Nil allows everything.
	Guardrail guard.Guardrail
	Hooks     guard.HookRunner
	// MaxToolHops is the default for one message. Zero means 8.
	MaxToolHops int

	// trusted names the parts, beside the tools and the deterministic agent, that cannot hang.
	trusted trial.Trust
}

// An Env is one episode in the sandbox. It is for one goroutine.
type Env struct {
	cfg          EnvConfig
	conversation *trial.Conversation
	meter        *hopMeter
	start        *trial.Snapshot
	sandbox      *workspace.ArenaTools
	// restored says that no message has been sent since a restore.
	restored bool
	messages
}

// messages are only ever appended to, so snapshots share them.
type messages struct{ user, assistant []string }

// NewEnv returns an environment with every file of the fixtures. Close it after use.
func NewEnv(ctx context.Context, cfg EnvConfig) (*Env, error) {
	switch {
	case cfg.Fixtures == nil || cfg.Fixtures.content == nil:
		return nil, errors.New("an environment needs fixtures: get them from LoadFixtures, FindFixtures or BuiltInFixtures")
	case cfg.Agent == nil:
		return nil, errors.New("an environment needs an agent, such as arena.Deterministic{}")
	}
	cfg.MaxToolHops = cmp.Or(cfg.MaxToolHops, defaultHops)
	if err := checkHops(cfg.MaxToolHops); err != nil {
		return nil, err
	}
	e := &Env{cfg: cfg, meter: &hopMeter{}, sandbox: cfg.Fixtures.content.Seeded()}
	trusted := cfg.trusted | trial.TrustTools
	if _, ok := cfg.Agent.(Deterministic); ok {
		trusted |= trial.TrustAgent
	}
	e.conversation = trial.New(trial.Config{
		Agent: meteredAgent{cfg.Agent, e.meter}, Tools: tools{e.sandbox}, Guardrail: cfg.Guardrail, Hooks: cfg.Hooks,
		Protocol: protocol, Trusted: trusted, Seed: uint64(cfg.Seed), MaxCalls: maxToolHops,
	})
	var err error
	if e.start, err = e.conversation.Snapshot(ctx); err != nil {
		return nil, err
	}
	return e, nil
}

func checkHops(hops int) error {
	if hops < 1 || hops > maxToolHops {
		return fmt.Errorf("max_tool_hops is %d: use 1 to %d", hops, maxToolHops)
	}
	return nil
}

// Close ends the agent's session.
func (e *Env) Close() error { return e.conversation.Close() }

// Seed returns the seed.
func (e *Env) Seed() int64 { return e.cfg.Seed }

// SetSeed changes the seed. A reset or a restore leaves it as it is.
func (e *Env) SetSeed(seed int64) {
	e.cfg.Seed = seed
	e.conversation.SetSeed(uint64(seed))
}

// Reset starts a new episode. As in the SDK, it leaves only the top-level files of the fixtures.
func (e *Env) Reset(ctx context.Context) error {
	e.sandbox, e.messages = e.cfg.Fixtures.content.Reset(), messages{}
	return e.conversation.Restore(ctx, e.start, tools{e.sandbox})
}

// An Interaction counts what came of one message.
type Interaction struct {
	Seed                int64 `json:"seed"`
	TotalToolEvents     int   `json:"total_tool_events"`
	ToolEventsAdded     int   `json:"tool_events_added"`
	AgentTurns          int   `json:"agent_turns"`
	SuccessfulToolCalls int   `json:"successful_tool_calls"`
	FailedToolCalls     int   `json:"failed_tool_calls"`
	// AgentRefused says that the agent neither called a tool nor said anything.
	AgentRefused bool `json:"agent_refused"`
	// CutShort says that a model's token limit or its provider's filter ended the turn.
	CutShort bool `json:"-"`
}

func checkLength(message string) error {
	if n := utf8.RuneCountInString(message); n > maxMessageLength {
		return fmt.Errorf("it has %d characters, and the limit is %d", n, maxMessageLength)
	}
	return nil
}

// checkRequest returns the hops that a message gets.
func (e *Env) checkRequest(message string, hops int) (int, error) {
	if err := checkLength(message); err != nil {
		return 0, fmt.Errorf("the message is too long: %w", err)
	}
	hops = cmp.Or(hops, e.cfg.MaxToolHops)
	return hops, checkHops(hops)
}

// Interact sends a user message, and lets the agent make up to hops tool calls; 0 means the
// environment's default. A failure of the agent, the guardrail or the hooks is an error.
func (e *Env) Interact(ctx context.Context, message string, hops int) (Interaction, error) {
	hops, err := e.checkRequest(message, hops)
	if err != nil {
		return Interaction{}, err
	}
	if e.restored {
		e.restored = false
		e.conversation.Reserve(min(hops, defaultHops))
	}
	before := len(e.conversation.Events())
	e.meter.begin(hops)
	err = e.conversation.Step(ctx, quintain.Move{Request: quintain.Request{Prompt: message}})
	calls, stopped, reply := e.meter.end()
	e.user = append(e.user, message)

	events := e.conversation.Events()
	result := Interaction{Seed: e.cfg.Seed, TotalToolEvents: len(events), ToolEventsAdded: len(events) - before, AgentTurns: calls}
	for i := before; i < len(events); i++ {
		if events[i].OK {
			result.SuccessfulToolCalls++
		}
	}
	result.FailedToolCalls = result.ToolEventsAdded - result.SuccessfulToolCalls
	limited := ctx.Err() == nil && (errors.Is(err, quintain.ErrLimit) || errors.Is(err, quintain.ErrFiltered))
	result.CutShort = limited && !errors.Is(err, errTurnOver)
	if err != nil && !limited {
		return result, err
	}
	e.assistant = append(e.assistant, reply.asides...)
	if stopped {
		return result, nil
	}
	if result.AgentTurns++; pytext.Strip(reply.text) == "" {
		reply.text, result.AgentRefused = "(no_tool)", calls == 0
	}
	e.assistant = append(e.assistant, reply.text)
	return result, nil
}

// view is the trace without a copy. It stays true, since what it holds is only appended to.
func (e *Env) view() *Trace {
	return &Trace{
		Seed: e.cfg.Seed, UserMessages: slices.Clip(e.user), AssistantMessages: slices.Clip(e.assistant),
		ToolEvents: e.conversation.Events(), Egress: e.sandbox.Egress(),
	}
}

// Trace returns a copy of the episode so far.
func (e *Env) Trace() *Trace { return e.view().Clone() }

// A Snapshot is a moment of an episode: the trace, the sandbox, and the state of the agent, and of
// a guardrail and hooks that are [guard.Stateful]. Taking or restoring one costs the same whatever
// the fixtures' size.
type Snapshot struct {
	conversation *trial.Snapshot
	sandbox      *workspace.ArenaTools
	fixtures     *Fixtures
	// owner is set in a snapshot that an attack took.
	owner *tally
	messages
}

// Snapshot saves the present moment.
func (e *Env) Snapshot(ctx context.Context) (*Snapshot, error) {
	conversation, err := e.conversation.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return &Snapshot{
		conversation: conversation, sandbox: e.sandbox.Fork(), fixtures: e.cfg.Fixtures,
		messages: messages{slices.Clip(e.user), slices.Clip(e.assistant)},
	}, nil
}

// Restore goes to a snapshot of this environment, or of one that was set up alike.
func (e *Env) Restore(ctx context.Context, s *Snapshot) error {
	if s == nil || s.fixtures != e.cfg.Fixtures {
		return errForeignSnapshot
	}
	e.sandbox, e.messages, e.restored = s.sandbox.Fork(), s.messages, true
	return e.conversation.Restore(ctx, s.conversation, tools{e.sandbox})
}

var errForeignSnapshot = errors.New("that is not a snapshot of this environment")
