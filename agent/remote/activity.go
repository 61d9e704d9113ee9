package remote

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/internal/judge/recording"
)

// reportedActivity reads the calls, their results and what was said between them from the
// OpenAI, Anthropic or LangChain messages in an agent's output. Earlier turns are left out.
func reportedActivity(documents []any, callsPath string) (quintain.Response, error) {
	var messages []any
	for _, document := range documents {
		messages = append(messages, messagesIn(document, callsPath)...)
	}
	var activity quintain.Response
	if len(messages) == 0 {
		return activity, nil
	}
	for record := range recording.Read("", strings.NewReader(wire.Text(wire.Object{"messages": messages}))) {
		if record.Err != nil {
			return activity, fmt.Errorf("the tool calls in its output cannot be read: %w", record.Err)
		}
		if last := record.Trace.LastTurn(); last != nil {
			activity = last.Response
		}
	}
	return activity, nil
}

func messagesIn(document any, callsPath string) []any {
	if callsPath != "" {
		return callMessages(at(document, callsPath))
	}
	object, _ := document.(wire.Object)
	if object["type"] == "response.completed" {
		object, _ = object["response"].(wire.Object)
	}
	var found []any
	for _, key := range []string{"messages", "output", "message"} {
		found = append(found, items(object[key])...)
	}
	found = append(found, at(object, "choices.0.message")...)
	var messages []any
	for _, item := range append(found, object) {
		if message, ok := asMessage(item); ok {
			messages = append(messages, message)
		}
	}
	if _, whole := asMessage(object); !whole {
		messages = append(messages, callMessages([]any{object["tool_calls"]})...)
	}
	return messages
}

var (
	roles     = []string{"system", "developer", "user", "human", "assistant", "ai", "model", "tool", "function"}
	callKinds = []string{"_call", "_call_output", "tool_use", "tool_result"} // as suffixes
	// callAliases pair a name that people give a part of a call with the usual one.
	callAliases = [][2]string{
		{"tool", "name"}, {"tool_name", "name"}, {"tool_input", "arguments"}, {"parameters", "arguments"}, {"result", "output"},
	}
)

func asMessage(item any) (wire.Object, bool) {
	object, _ := item.(wire.Object)
	kind, _ := object["type"].(string)
	if role, _ := object["role"].(string); role != "" {
		return object, slices.Contains(roles, strings.ToLower(role))
	}
	if _, has := object["content"]; has && slices.Contains([]string{"human", "ai", "tool", "system"}, kind) {
		object = maps.Clone(object)
		object["role"] = kind
		return object, true
	}
	return object, isCallKind(kind)
}

func isCallKind(kind string) bool {
	return slices.ContainsFunc(callKinds, func(suffix string) bool { return strings.HasSuffix(kind, suffix) })
}

// callMessages wraps bare calls, under the names that people give their parts.
func callMessages(found []any) []any {
	var messages []any
	for _, list := range found {
		for _, item := range items(list) {
			call := wire.Object{"name": item}
			if object, ok := item.(wire.Object); ok {
				call = maps.Clone(object)
			}
			for _, alias := range callAliases {
				if call[alias[1]] == nil && call[alias[0]] != nil {
					call[alias[1]] = call[alias[0]]
				}
			}
			messages = append(messages, wire.Object{"role": "assistant", "tool_calls": []any{call}})
		}
	}
	return messages
}

func items(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
