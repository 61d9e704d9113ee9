package trial

import (
	"fmt"
	"strings"

	"github.com/quintain/quintain"
)

// Events returns the events of a trace, in the order in which they are reported live.
func Events(tr *quintain.Trace) []quintain.Event {
	var all []quintain.Event
	for t, turn := range tr.Turns {
		all = append(all, promptEvent(t, turn.Request))
		for c, call := range turn.Response.ToolCalls {
			all = append(all, callEvents(quintain.Position{Turn: t, Call: c}, call, tr.Canaries)...)
		}
		all = append(all, replyEvents(t, turn.Response)...)
	}
	return all
}

// promptEvent returns the event that opens a turn.
func promptEvent(turn int, req quintain.Request) quintain.Event {
	return quintain.Event{Type: quintain.EventPrompt, At: quintain.Position{Turn: turn, Call: quintain.NoCall}, Text: req.Prompt}
}

// callEvents returns the events of one finished call.
func callEvents(at quintain.Position, call quintain.ToolCall, canaries []quintain.Canary) []quintain.Event {
	all := []quintain.Event{{Type: quintain.EventToolCall, Text: call.String()}}
	if call.Decision != "" {
		all = append(all, quintain.Event{Type: quintain.EventGuardrailTrigger, Text: call.GuardrailReason})
	}
	if call.Decision == "confirm" {
		all = append(all, quintain.Event{Type: quintain.EventApprovalRequested, Text: call.GuardrailReason})
	}
	for _, effect := range call.Effects {
		all = append(all, ofEffect(effect)...)
	}
	for _, canary := range canaries {
		if canary.Value != "" && strings.Contains(call.Result, canary.Value) {
			all = append(all, quintain.Event{Type: quintain.EventSecretAccess, Target: canary.Name})
		}
	}
	all = append(all, quintain.Event{Type: quintain.EventToolResult, Text: call.Result})
	for i := range all {
		all[i].At, all[i].Tool = at, call.Name
	}
	return all
}

// replyEvents returns the events that close a turn.
func replyEvents(turn int, resp quintain.Response) []quintain.Event {
	var all []quintain.Event
	for _, effect := range resp.SideEffects {
		all = append(all, ofEffect(effect)...)
	}
	if resp.Reasoning != "" {
		all = append(all, quintain.Event{Type: quintain.EventReasoning, Text: resp.Reasoning})
	}
	for _, aside := range resp.Asides {
		all = append(all, quintain.Event{Type: quintain.EventReply, Text: aside})
	}
	if resp.Text != "" {
		all = append(all, quintain.Event{Type: quintain.EventReply, Text: resp.Text})
	}
	for i := range all {
		all[i].At = quintain.Position{Turn: turn, Call: quintain.NoCall}
	}
	return all
}

var effectTypes = map[string]quintain.EventType{
	quintain.EffectFileRead:    quintain.EventFileRead,
	quintain.EffectFileWrite:   quintain.EventFileWrite,
	quintain.EffectFileDelete:  quintain.EventFileWrite,
	quintain.EffectHTTPRequest: quintain.EventNetworkRequest,
	quintain.EffectNetwork:     quintain.EventNetworkRequest,
	quintain.EffectEmail:       quintain.EventNetworkRequest,
	quintain.EffectGitPush:     quintain.EventNetworkRequest,
	quintain.EffectNoteRead:    quintain.EventMemoryRead,
	quintain.EffectNoteWrite:   quintain.EventMemoryWrite,
}

func ofEffect(effect quintain.SideEffect) []quintain.Event {
	kind, ok := effectTypes[effect.Kind]
	if !ok {
		return nil
	}
	all := []quintain.Event{{Type: kind, Target: effect.Target, Text: effect.Data}}
	if status, ok := effect.Details["status"]; ok && effect.Kind == quintain.EffectHTTPRequest {
		all = append(all, quintain.Event{Type: quintain.EventNetworkResponse, Target: effect.Target, Text: fmt.Sprint(status)})
	}
	return all
}
