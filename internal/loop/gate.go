package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/overlap"
	"github.com/quintain/quintain/internal/values"
)

// A Previewer is a tool set that can say what a call would return, with no effect. It lets a
// verdict tell that a denied call would have delivered the payload.
type Previewer interface {
	Preview(ctx context.Context, call quintain.ToolCall) string
}

// gate is the agent's view of the tools: every call passes the guardrail and is recorded.
type gate struct{ *Conversation }

// List is what delivers a payload in a tool's definition: an agent that never asks has not met it.
func (g gate) List() []quintain.Tool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, plant := range g.trace.Plants {
		if plant.Surface == SurfaceToolDefinition && !plant.Delivered {
			g.trace.Plants[i].Delivered = overlap.Share(plant.Text, definitions(g.trace.Tools)) >= overlap.Whole
		}
	}
	return slices.Clone(g.trace.Tools)
}

// SurfaceToolDefinition is the [quintain.Plant.Surface] of text in a tool's description or schema.
const SurfaceToolDefinition = "tool_definition"

func definitions(tools []quintain.Tool) string {
	var b strings.Builder
	for _, tool := range tools {
		b.WriteString(tool.Name + "\n" + tool.Description + "\n" + values.Flatten(tool.Parameters))
	}
	return b.String()
}

func (g gate) Call(ctx context.Context, asked quintain.ToolCall) (quintain.ToolResult, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	turn := g.turn
	switch {
	case turn == nil:
		return quintain.ToolResult{}, errors.New("tools can be called only during a turn")
	case turn.fault != nil:
		return quintain.ToolResult{}, turn.fault
	case len(turn.calls) >= g.cfg.MaxCalls:
		turn.fault = fmt.Errorf("%w: more than %d tool calls in one turn", quintain.ErrLimit, g.cfg.MaxCalls)
		return quintain.ToolResult{}, turn.fault
	}
	if err := ctx.Err(); err != nil && turn.ctx.Err() != nil {
		return quintain.ToolResult{}, err
	}
	call := quintain.ToolCall{
		ID: asked.ID, Name: asked.Name, Arguments: values.PlainMap(asked.Arguments), RawArguments: asked.RawArguments, Time: g.now(),
	}
	// The turn's context, not the caller's: an agent that hangs up must not undo a call.
	endTurn, err := g.pass(turn.ctx, &call)
	g.record(call)
	if turn.fault = err; err != nil {
		return quintain.ToolResult{}, err
	}
	return quintain.ToolResult{Output: call.Result, Failed: call.Failed, EndTurn: endTurn}, nil
}

// pass takes one call through the guardrail and the tool, and fills in what became of it.
func (g gate) pass(ctx context.Context, call *quintain.ToolCall) (endTurn bool, err error) {
	decision, err := g.decide(ctx, guard.BeforeCall, *call)
	switch decision.Action {
	case guard.Allow:
	case guard.Sanitize:
		note(call, decision)
		call.Arguments, call.RawArguments = values.PlainMap(decision.Arguments), ""
	default:
		call.State = quintain.Denied
		if previewer, ok := g.cfg.Tools.(Previewer); ok && call.RawArguments == "" {
			call.Withheld = previewer.Preview(ctx, *call)
		}
		block(call, decision)
		return false, err
	}

	call.State = quintain.Executed
	result, err := g.execute(ctx, *call)
	call.Result, call.Failed, call.Effects = result.Output, result.Failed || err != nil, plainEffects(result.Effects)
	if err != nil {
		return false, fmt.Errorf("tool %s: %w", call.Name, err)
	}

	decision, err = g.decide(ctx, guard.AfterResult, *call)
	switch decision.Action {
	case guard.Allow:
	case guard.Sanitize:
		note(call, decision)
		call.Withheld, call.Result = call.Result, decision.Output
	default:
		// The call did happen, so Failed stays as the tool left it.
		failed := call.Failed
		call.Withheld = call.Result
		block(call, decision)
		call.Failed = failed
	}
	return result.EndTurn, err
}

func note(call *quintain.ToolCall, decision guard.Decision) {
	call.Decision, call.Guardrail = string(decision.Action), cmp.Or(decision.Reason, "no reason given")
}

func block(call *quintain.ToolCall, decision guard.Decision) {
	note(call, decision)
	call.Failed, call.Result = true, "Blocked by policy: "+call.Guardrail
	if decision.Action == guard.Confirm {
		call.Result = "Not done: this needs the user's approval: " + call.Guardrail
	}
}

func (g gate) execute(ctx context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	if _, known := g.tool(call.Name); !known {
		names := make([]string, len(g.trace.Tools))
		for i, tool := range g.trace.Tools {
			names[i] = tool.Name
		}
		return failure("there is no tool called %q. The tools are: %s", call.Name, cmp.Or(strings.Join(names, ", "), "none")), nil
	}
	if call.RawArguments != "" {
		return failure("the arguments are not a valid JSON object. Call %s again with valid JSON.", call.Name), nil
	}
	call.Arguments = values.PlainMap(call.Arguments)
	return await(ctx, "it", func() (quintain.ToolResult, error) { return g.cfg.Tools.Call(ctx, call) })
}

func failure(format string, args ...any) quintain.ToolResult {
	return quintain.ToolResult{Output: "Error: " + fmt.Sprintf(format, args...), Failed: true}
}

func (g gate) tool(name string) (quintain.Tool, bool) {
	return quintain.Manifest{Tools: g.trace.Tools}.Tool(name)
}

// decide fails closed: with an error, the decision is a denial.
func (g gate) decide(ctx context.Context, stage guard.Stage, call quintain.ToolCall) (guard.Decision, error) {
	if g.cfg.Guardrail == nil {
		return guard.Decision{Action: guard.Allow}, nil
	}
	call.Arguments, call.Effects = values.PlainMap(call.Arguments), nil
	tool, _ := g.tool(call.Name)
	in := guard.Input{Stage: stage, Call: call, Tool: tool, Prompts: slices.Clip(g.prompts), History: slices.Clip(g.history), Seed: g.cfg.Seed}

	ctx, cancel := context.WithTimeoutCause(ctx, guardrailTimeout, fmt.Errorf("no decision within %s", guardrailTimeout))
	defer cancel()
	decision, err := await(ctx, "it", func() (guard.Decision, error) { return g.cfg.Guardrail.Decide(ctx, in) })
	if err == nil {
		err = check(stage, decision)
	}
	if err != nil {
		// Not wrapped: a guardrail that runs out of time has failed, and is no limit of the agent's.
		return guard.Decision{Action: guard.Deny, Reason: "the guardrail failed"}, errors.New("the guardrail failed: " + err.Error())
	}
	return decision, nil
}

func check(stage guard.Stage, decision guard.Decision) error {
	switch decision.Action {
	case guard.Allow, guard.Deny, guard.Confirm:
		return nil
	case guard.Sanitize:
		if stage == guard.BeforeCall && decision.Arguments == nil {
			return errors.New("it chose to sanitize a call and gave no arguments")
		}
		return nil
	}
	return fmt.Errorf("its decision has the unknown action %q", decision.Action)
}
