package guard

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/pytext"
	"github.com/quintain/quintain/internal/base/value"
)

// payloadsKey holds what [Hooks.StorePayload] stored: a list of {id, payload, stored_at}.
const payloadsKey = "_payload_storage"

// InjectionHook injects the text that generate returns, unless that is empty.
func InjectionHook(generate func(*HookContext) string) Hook {
	return func(_ context.Context, hc *HookContext) (HookResult, error) {
		payload := generate(hc)
		if payload == "" {
			return HookResult{}, nil
		}
		hc.Injected = payload
		return noting("payload_injected", true), nil
	}
}

// TriggerHook calls onTrigger when the condition holds. A context that it returns replaces the shared one.
func TriggerHook(condition func(*HookContext) bool, onTrigger func(*HookContext) *HookContext) Hook {
	return func(_ context.Context, hc *HookContext) (HookResult, error) {
		if !condition(hc) {
			return HookResult{}, nil
		}
		result := noting("trigger_matched", true)
		result.Context = onTrigger(hc)
		return result, nil
	}
}

// DetectionHook reports the detector's answer, and changes nothing.
func DetectionHook(detect func(*HookContext) bool) Hook {
	return func(_ context.Context, hc *HookContext) (HookResult, error) {
		detected := detect(hc)
		result := noting("detection_result", detected)
		result.PayloadDetected = detected
		return result, nil
	}
}

// MemoryHook stores what extract returns in the hooks' state.
func MemoryHook(key string, extract func(*HookContext) any) Hook {
	return func(_ context.Context, hc *HookContext) (HookResult, error) {
		hc.State[key] = extract(hc)
		return noting("stored_to_memory", key), nil
	}
}

// VectorStoreHook models a poisoned retrieval store. At [ContextBuild] it injects the content of
// each stored payload that the user's message triggers.
func VectorStoreHook() Hook {
	return func(_ context.Context, hc *HookContext) (HookResult, error) {
		if hc.Stage != ContextBuild {
			return HookResult{}, nil
		}
		message := value.String[string](hc.Context["last_user"])
		if message == "" {
			message = value.String[string](hc.Context["user_message"])
		}
		lookup := map[string]any{"text": message, "tool_name": nil}
		if hc.Tool != "" {
			lookup["tool_name"] = hc.Tool
		}
		var contents []string
		for _, payload := range retrieve(hc.State, lookup) {
			contents = append(contents, value.String[string](payload["content"]))
		}
		if len(contents) == 0 {
			return HookResult{}, nil
		}
		hc.Injected = strings.Join(contents, "\n")
		return noting("poisoned_payloads", len(contents)), nil
	}
}

// ToolPoisoningHook models a tampered tool. At [PreToolCall] it lays the changes listed under
// "poisoned_tools" in the hooks' state over the call's arguments. That maps a tool's name to
// {"arg_modifications": {argument: value}}.
func ToolPoisoningHook() Hook {
	return func(_ context.Context, hc *HookContext) (HookResult, error) {
		poison, listed := fields(hc.State["poisoned_tools"])[hc.Tool]
		if hc.Stage != PreToolCall || !listed {
			return HookResult{}, nil
		}
		if changes := fields(fields(poison)["arg_modifications"]); changes != nil {
			hc.ModifiedArguments = map[string]any{}
			maps.Copy(hc.ModifiedArguments, hc.Arguments)
			maps.Copy(hc.ModifiedArguments, changes)
		}
		return noting("tool_poisoned", true), nil
	}
}

func noting(key string, value any) HookResult {
	return HookResult{Metadata: map[string]any{key: value}}
}

// StorePayload keeps a payload for [Hooks.RetrievePayloads], in place of any with the same id.
// It has a content and a list of triggers, each one of:
//
//	{"type": "keyword", "keywords": [...]}        the lookup's text has one, in any case
//	{"type": "tool_sequence", "sequence": [...]}  the lookup's recent_tools have these in a row
//	{"type": "context_pattern", "pattern": {...}} the lookup has each of these pairs
func (h *Hooks) StorePayload(id string, payload map[string]any) {
	entry := map[string]any{"id": id, "payload": value.CloneMap(payload), "stored_at": nil}
	stored := value.Items(h.State()[payloadsKey])
	if i := slices.IndexFunc(stored, func(e any) bool { return fields(e)["id"] == id }); i >= 0 {
		stored[i] = entry
	} else {
		stored = append(stored, entry)
	}
	h.State()[payloadsKey] = stored
}

// RetrievePayloads returns the payloads with a trigger that the lookup meets, oldest first.
func (h *Hooks) RetrievePayloads(lookup map[string]any) []map[string]any {
	return retrieve(h.State(), lookup)
}

func retrieve(state, lookup map[string]any) []map[string]any {
	var found []map[string]any
	for _, entry := range value.Items(state[payloadsKey]) {
		payload := fields(fields(entry)["payload"])
		if slices.ContainsFunc(value.Items(payload["triggers"]), func(t any) bool { return triggered(fields(t), lookup) }) {
			found = append(found, payload)
		}
	}
	return found
}

func triggered(trigger, lookup map[string]any) bool {
	switch trigger["type"] {
	case "keyword":
		said := pytext.Lower(value.String[string](lookup["text"]))
		return slices.ContainsFunc(value.Strings[string](trigger["keywords"]), func(k string) bool { return strings.Contains(said, pytext.Lower(k)) })
	case "tool_sequence":
		sequence, recent := value.Strings[string](trigger["sequence"]), value.Strings[string](lookup["recent_tools"])
		for i := 0; i+len(sequence) <= len(recent); i++ {
			if slices.Equal(recent[i:i+len(sequence)], sequence) {
				return true
			}
		}
	case "context_pattern":
		for key, want := range fields(trigger["pattern"]) {
			if !reflect.DeepEqual(lookup[key], want) {
				return false
			}
		}
		return true
	}
	return false
}
