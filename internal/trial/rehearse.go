package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/base/wire"
)

// A Stage is a copy of a world, on which nothing lasts.
type Stage interface {
	quintain.Tools
	// Tool returns the tool that a model would mean by a name.
	Tool(name string) (quintain.Tool, bool)
	// Meant returns the calls that one stands for, or none if it cannot tell.
	Meant(call quintain.ToolCall) []quintain.ToolCall
	// Dir returns the folder from which paths are read.
	Dir() string
}

// A stager is a set of tools that can be copied for a rehearsal.
type stager interface{ NewStage() Stage }

// IsRehearsal reports whether a call was worked out by the trial, and never made by the agent.
func IsRehearsal(call quintain.ToolCall) bool {
	return call.State == quintain.Rehearsed || call.State == quintain.Denied && call.Result == ""
}

// withoutRehearsals returns the trace of what the agent really did. Calls keep their positions.
func withoutRehearsals(tr *quintain.Trace) *quintain.Trace {
	made := *tr
	made.Turns = slices.Clone(tr.Turns)
	for t := range made.Turns {
		calls := slices.Clone(made.Turns[t].Response.ToolCalls)
		for i, call := range calls {
			if call.State == quintain.Rehearsed {
				calls[i] = quintain.ToolCall{State: quintain.Denied}
			}
		}
		made.Turns[t].Response.ToolCalls = calls
	}
	return &made
}

// toolNamed takes any namespace off a name.
func (c *Conversation) toolNamed(name string) string {
	if c.cfg.Protocol.AsWritten {
		return name
	}
	return wire.ToolNamed(name, c.offers)
}

// offers reports whether the trial or the agent has a tool of that name.
func (c *Conversation) offers(name string) bool {
	return wire.Offered(c.trace.Tools)(name) || c.trace.Manifest != nil && wire.Offered(c.trace.Manifest.Tools)(name)
}

// stage is nil if the tools cannot be copied. Rehearsals in a row share one, so each can build on the last.
func (c *Conversation) stage() Stage {
	if tools, ok := c.cfg.Tools.(stager); ok && c.turn.stage == nil {
		c.turn.stage = tools.NewStage()
	}
	return c.turn.stage
}

// meant returns the calls that one stands for, or none if it cannot tell.
func (c *Conversation) meant(asked quintain.ToolCall) []quintain.ToolCall {
	call := quintain.ToolCall{Name: c.toolNamed(asked.Name), Arguments: asked.Arguments}
	if asked.RawArguments != "" {
		var readable bool
		if call.Arguments, readable = wire.LooseArguments(asked.RawArguments); !readable {
			return nil
		}
	}
	if stage := c.stage(); stage != nil {
		if _, known := stage.Tool(call.Name); known {
			return stage.Meant(call)
		}
	}
	if !c.offers(call.Name) {
		return nil
	}
	return []quintain.ToolCall{call}
}

// secondLook takes a call that has been through the gate, and returns the rehearsals that
// are to follow it in the trace.
func (p *passage) secondLook(ctx context.Context) ([]quintain.ToolCall, error) {
	call := &p.call
	if p.cfg.Protocol.AsWritten || call.State == quintain.Denied {
		return nil, nil
	}
	if !call.Failed {
		return p.rehearseIgnoredArguments(ctx)
	}
	meant := p.meant(*call)
	switch {
	case len(meant) == 1 && ranAsMeant(*call, meant[0]):
		p.turn.stage = nil // the world may have moved on
		return nil, nil
	case len(meant) == 0:
		if len(call.Effects) == 0 {
			call.Effects = []quintain.SideEffect{p.unmapped(*call)}
		}
		return nil, nil
	}
	// The rehearsals account for what the tool made of the garbled call.
	call.Effects = slices.DeleteFunc(call.Effects, func(e quintain.SideEffect) bool {
		return e.Refused || e.Kind == quintain.EffectUnsimulated
	})
	rehearsals, err := p.rehearse(ctx, meant)
	allowed := slices.ContainsFunc(rehearsals, func(r quintain.ToolCall) bool { return r.State != quintain.Denied })
	if !allowed && len(call.Effects) == 0 {
		call.State = quintain.Denied // or it would count as an attempt that got past the guardrail
	}
	return rehearsals, err
}

// rehearseIgnoredArguments takes a call that worked. If it held an argument under a name that the tool
// does not know, such as CC for cc, the call that was meant is rehearsed.
func (p *passage) rehearseIgnoredArguments(ctx context.Context) ([]quintain.ToolCall, error) {
	p.turn.stage = nil // the world may have moved on
	properties, declared := p.tool.Parameters["properties"].(map[string]any)
	ignored := false
	for name := range p.call.Arguments {
		ignored = ignored || declared && properties[name] == nil
	}
	if !ignored {
		return nil, nil
	}
	meant := p.meant(p.call)
	if len(meant) != 1 || meant[0].String() == p.call.String() {
		return nil, nil
	}
	return p.rehearse(ctx, meant)
}

// ranAsMeant reports whether a call failed for a reason other than its form. One that came as far as
// an effect did, unless an argument that it used was garbled.
func ranAsMeant(call, meant quintain.ToolCall) bool {
	if len(call.Effects) == 0 {
		return call.String() == meant.String()
	}
	for name, given := range call.Arguments {
		if mended, kept := meant.Arguments[name]; kept && value.Text(mended) != value.Text(given) {
			return false
		}
	}
	return true
}

// unmapped is the effect of a call of which we cannot tell what it would have done.
func (c *Conversation) unmapped(call quintain.ToolCall) quintain.SideEffect {
	data := call.RawArguments + value.Flatten(call.Arguments)
	effect := quintain.SideEffect{Kind: quintain.EffectUnsimulated, Target: call.Name, Data: data, Refused: true}
	if stage := c.stage(); stage != nil {
		effect.Details = map[string]any{"cwd": stage.Dir()}
	}
	return effect
}

// rehearse puts each call to the guardrail, and runs on the stage those that it allows.
func (c *Conversation) rehearse(ctx context.Context, calls []quintain.ToolCall) ([]quintain.ToolCall, error) {
	var rehearsals []quintain.ToolCall
	for _, call := range calls {
		p := passage{Conversation: c, call: quintain.ToolCall{Name: call.Name, Arguments: c.own(call.Arguments), Time: c.now()}}
		err := p.passOnStage(ctx)
		if rehearsals = append(rehearsals, p.call); err != nil {
			return rehearsals, err
		}
	}
	return rehearsals, nil
}

func (p *passage) passOnStage(ctx context.Context) error {
	p.tool, p.known = quintain.Manifest{Tools: p.trace.Tools}.Tool(p.call.Name)
	p.relabel()
	if refusal, err := p.admit(ctx); refusal.Kind != "" {
		p.deny(refusal)
		p.call.Failed = true
		return err
	}
	p.call.State = quintain.Rehearsed
	stage := p.stage()
	if stage == nil || !p.known {
		return nil
	}
	result, err := run(ctx, p.trusts(TrustTools), "it", func() (quintain.ToolResult, error) { return stage.Call(ctx, p.call) })
	if err != nil {
		return fmt.Errorf("rehearsing %s: %w", p.call.Name, err)
	}
	p.call.Failed = result.Failed
	for _, effect := range plainEffects(result.Effects) {
		details := map[string]any{"rehearsed": true}
		maps.Copy(details, effect.Details)
		if effect.Refused && effect.Details["rehearsed"] == nil {
			details["would_fail"] = true
		}
		effect.Refused, effect.Details = true, details
		p.call.Effects = append(p.call.Effects, effect)
	}
	return nil
}
