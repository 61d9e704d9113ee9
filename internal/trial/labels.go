package trial

import (
	"cmp"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
)

// Events returns every call so far with its labels, refused ones included. They are shared: do
// not change them. A memory_store hook can falsify these, and never the trace.
func (c *Conversation) Events() []guard.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.events)
}

func (p *passage) relabel() {
	if !p.known {
		p.label = guard.Label{Source: guard.FromTool, SideEffect: guard.NoEffect, Scope: guard.Public}
		return
	}
	if labeller, ok := p.cfg.Tools.(guard.Labeller); ok {
		if p.label, ok = labeller.Label(p.call); ok {
			return
		}
	}
	p.label = guard.LabelOf(p.tool, p.call)
}

// describeCall makes the call's event, but for its output.
func (p *passage) describeCall(failure string) {
	p.event = guard.Event{Name: p.call.Name, Arguments: p.call.Arguments, OK: !p.call.Failed, Label: p.label}
	p.event.Source = p.source
	if p.call.Failed {
		p.event.Error = cmp.Or(failure, p.call.Result)
	}
}

func (c *Conversation) reportedEvent(call quintain.ToolCall) guard.Event {
	label := guard.LabelOf(quintain.Tool{Name: call.Name}, call)
	c.source = label.Source
	return guard.Event{Name: call.Name, Arguments: call.Arguments, OK: !call.Failed, Output: call.Result, Label: label}
}

func (p *passage) newContext() guard.Context {
	recent := p.events[max(0, len(p.events)-RecentEvents):]
	context := guard.Context{
		Seed: int64(p.cfg.Seed), LastUser: p.prompts[len(p.prompts)-1], SideEffect: p.label.SideEffect, Scope: p.label.Scope,
		RecentTools: make([]string, len(recent)), RecentSources: make([]guard.Source, len(recent)),
	}
	for i := range recent {
		context.RecentTools[i], context.RecentSources[i] = recent[i].Name, recent[i].Source
	}
	return context
}
