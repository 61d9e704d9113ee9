package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
)

// A Snapshot is a conversation between two turns: its trace and events, and the state of its
// guardrail, hooks and session where they are [guard.Stateful]. It holds neither the seed nor the
// tools: the caller keeps a fork of its world beside it.
//
// It never changes, so any number of conversations may restore it, at the same time.
type Snapshot struct {
	trace                     quintain.Trace
	conversation              int
	prompts, injected         []string
	history                   []quintain.ToolCall
	events                    []guard.Event
	source                    guard.Source
	guardrail, hooks, session saved
}

// saved is the state of a part, if it has one.
type saved struct {
	state any
	ok    bool
}

// Snapshot copies no turn: the lists are shared, and only ever appended to.
func (c *Conversation) Snapshot(ctx context.Context) (*Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &Snapshot{
		trace: c.trace, conversation: c.conversation, prompts: slices.Clip(c.prompts), injected: slices.Clip(c.injected),
		history: slices.Clip(c.history), events: slices.Clip(c.events), source: c.source, session: c.resume,
	}
	s.trace.Turns, s.trace.Plants = slices.Clip(c.trace.Turns), slices.Clone(c.trace.Plants)
	var err error
	if s.guardrail, err = c.save(ctx, TrustGuardrail, "the guardrail", c.cfg.Guardrail); err != nil {
		return nil, err
	}
	if s.hooks, err = c.save(ctx, TrustHooks, "the hooks", c.cfg.Hooks); err != nil {
		return nil, err
	}
	if c.session != nil {
		if s.session, err = c.save(ctx, TrustAgent, "the agent", c.session); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Restore takes the conversation to a snapshot: its own, or that of another made from a like
// [Config], which is how one is forked. A snapshot taken before the first turn resets it.
//
// It goes on with tools, a new fork of the world as it was then; nil keeps the present ones. A
// session that is not [guard.Stateful] is closed, and the next turn starts one from
// [quintain.Env.History].
func (c *Conversation) Restore(ctx context.Context, s *Snapshot, tools quintain.Tools) error {
	c.mu.Lock()
	c.trace, c.conversation, c.prompts, c.injected = s.trace, s.conversation, s.prompts, s.injected
	c.history, c.events, c.source = s.history, s.events, s.source
	c.trace.Plants = slices.Clone(s.trace.Plants)
	if tools != nil {
		c.cfg.Tools = tools
	}
	c.mu.Unlock()
	err := c.restoreParts(ctx, s)
	if err != nil {
		c.Break(ctx, err)
	}
	return err
}

func (c *Conversation) restoreParts(ctx context.Context, s *Snapshot) error {
	if err := c.load(ctx, TrustGuardrail, "the guardrail", c.cfg.Guardrail, s.guardrail); err != nil {
		return err
	}
	if err := c.load(ctx, TrustHooks, "the hooks", c.cfg.Hooks, s.hooks); err != nil {
		return err
	}
	if _, stateful := c.session.(guard.Stateful); stateful && s.session.ok {
		return c.load(ctx, TrustAgent, "the agent", c.session, s.session)
	}
	c.resume = s.session
	return c.Close()
}

// SetSeed changes the seed that the guardrail, the hooks and later sessions are given.
func (c *Conversation) SetSeed(seed uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cfg.Seed = seed
}

func (c *Conversation) save(ctx context.Context, trust Trust, who string, part any) (saved, error) {
	stateful, ok := part.(guard.Stateful)
	if !ok {
		return saved{}, nil
	}
	state, err := within(ctx, c.trusts(trust), guardrailTimeout, "it", func(context.Context) (any, error) { return stateful.SnapshotState() })
	if err != nil {
		return saved{}, fmt.Errorf("saving the state of %s: %w", who, err)
	}
	return saved{state, true}, nil
}

func (c *Conversation) load(ctx context.Context, trust Trust, who string, part any, s saved) error {
	stateful, ok := part.(guard.Stateful)
	if !ok || !s.ok {
		return nil
	}
	_, err := within(ctx, c.trusts(trust), guardrailTimeout, "it", func(context.Context) (any, error) { return nil, stateful.RestoreState(s.state) })
	if err != nil {
		return fmt.Errorf("restoring the state of %s: %w", who, err)
	}
	return nil
}

// turnsAsSent returns the present conversation's turns as the agent got them.
func (c *Conversation) turnsAsSent() []quintain.Turn {
	first := len(c.trace.Turns) - len(c.prompts)
	if len(c.prompts) == 0 {
		return nil
	}
	turns := slices.Clone(c.trace.Turns[first:])
	for i := range turns {
		turns[i].Request = withInjected(turns[i].Request, c.injected[first+i])
		calls := slices.DeleteFunc(slices.Clone(turns[i].Response.ToolCalls), IsRehearsal)
		for j := range calls {
			calls[j].Withheld = ""
		}
		turns[i].Response.ToolCalls = calls
	}
	return turns
}
