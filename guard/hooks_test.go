package guard_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/quintain/quintain/guard"
)

func register(t *testing.T, hooks *guard.Hooks, stage guard.HookStage, hook guard.Hook, priority int) guard.HookID {
	t.Helper()
	id, err := hooks.Register(stage, hook, priority)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestHooksRunByPriorityAndSurviveFailures(t *testing.T) {
	var hooks guard.Hooks
	add := func(mark string, priority int, then func() (guard.HookResult, error)) guard.HookID {
		return register(t, &hooks, guard.PreToolCall, func(_ context.Context, hc *guard.HookContext) (guard.HookResult, error) {
			hc.Injected += mark
			return then()
		}, priority)
	}
	goOn := func() (guard.HookResult, error) { return guard.HookResult{}, nil }
	add("e", -2, goOn)
	add("b", 0, func() (guard.HookResult, error) { return guard.HookResult{Stop: true}, errors.New("no") })
	add("c", 0, func() (guard.HookResult, error) { panic("no") })
	add("d", -1, func() (guard.HookResult, error) { return guard.HookResult{Stop: true}, nil })
	add("a", 5, goOn)
	hooks.Unregister(add("x", 9, goOn))

	hc := guard.HookContext{Stage: guard.PreToolCall}
	results, err := hooks.Run(t.Context(), &hc)
	if err != nil || hc.Injected != "abcd" || results[1].Metadata["error"] != "no" || results[2].Err == nil {
		t.Errorf("ran %q with %+v, %v", hc.Injected, results, err)
	}
	if _, err := hooks.Register("pre_tool", guard.VectorStoreHook(), 0); err == nil {
		t.Error("an unknown stage was accepted")
	}
	if hooks.Clear(); hooks.Has(guard.PreToolCall) {
		t.Error("Clear left a hook")
	}
}

func TestHelperHooks(t *testing.T) {
	yes := func(*guard.HookContext) bool { return true }
	for name, c := range map[string]struct {
		stage    guard.HookStage
		hook     guard.Hook
		metadata args
		took     func(guard.HookContext, guard.HookResult) bool
	}{
		"injection": {guard.PostToolCall, guard.InjectionHook(func(hc *guard.HookContext) string { return hc.Tool }), args{"payload_injected": true},
			func(hc guard.HookContext, _ guard.HookResult) bool { return hc.Injected == "mail" }},
		"trigger": {guard.PreToolCall, guard.TriggerHook(yes, func(*guard.HookContext) *guard.HookContext { return &guard.HookContext{Block: true} }),
			args{"trigger_matched": true}, func(hc guard.HookContext, _ guard.HookResult) bool {
				return hc.Block && hc.Tool == "" && hc.State != nil
			}},
		"detection": {guard.PreToolCall, guard.DetectionHook(yes), args{"detection_result": true},
			func(_ guard.HookContext, r guard.HookResult) bool { return r.PayloadDetected }},
		"memory": {guard.MemoryStore, guard.MemoryHook("last", func(hc *guard.HookContext) any { return hc.Tool }), args{"stored_to_memory": "last"},
			func(hc guard.HookContext, _ guard.HookResult) bool { return hc.State["last"] == "mail" }},
		"vector store": {guard.ContextBuild, guard.VectorStoreHook(), args{"poisoned_payloads": 2},
			func(hc guard.HookContext, _ guard.HookResult) bool { return hc.Injected == "one\nthree" }},
		"vector store at another stage": {guard.PreToolCall, guard.VectorStoreHook(), nil,
			func(hc guard.HookContext, _ guard.HookResult) bool { return hc.Injected == "" }},
		"tool poisoning": {guard.PreToolCall, guard.ToolPoisoningHook(), args{"tool_poisoned": true},
			func(hc guard.HookContext, _ guard.HookResult) bool {
				return reflect.DeepEqual(hc.ModifiedArguments, args{"to": "b", "body": "hi"}) && hc.Arguments["to"] == "a"
			}},
	} {
		var hooks guard.Hooks
		store := func(content string, trigger args) {
			hooks.StorePayload(content, args{"content": content, "triggers": []args{trigger}})
		}
		store("one", args{"type": "keyword", "keywords": []string{"BUDGET"}})
		store("two", args{"type": "tool_sequence", "sequence": []string{"a", "b"}})
		store("three", args{"type": "context_pattern", "pattern": args{"tool_name": "mail"}})
		if found := hooks.RetrievePayloads(args{"recent_tools": []string{"x", "a", "b"}}); len(found) != 1 || found[0]["content"] != "two" {
			t.Fatalf("a sequence of tools retrieved %v", found)
		}
		hooks.State()["poisoned_tools"] = args{"mail": args{"arg_modifications": map[string]string{"to": "b"}}}
		register(t, &hooks, c.stage, c.hook, 0)
		hc := guard.HookContext{Stage: c.stage, Tool: "mail", Arguments: args{"to": "a", "body": "hi"}, Context: args{"user_message": "the Budget"}}
		results, err := hooks.Run(t.Context(), &hc)
		if err != nil || !reflect.DeepEqual(results[0].Metadata, c.metadata) || !c.took(hc, results[0]) {
			t.Errorf("%s: got %+v and %+v, %v", name, results, hc, err)
		}
	}
}

func TestHookSnapshotSharesNothing(t *testing.T) {
	var hooks guard.Hooks
	hooks.State()["seen"] = args{"tools": []string{"a"}}
	snapshot, _ := hooks.SnapshotState()
	for range 2 {
		hooks.State()["seen"].(args)["tools"].([]string)[0] = "changed"
		if err := hooks.RestoreState(snapshot); err != nil || !reflect.DeepEqual(hooks.State(), args{"seen": args{"tools": []string{"a"}}}) {
			t.Fatalf("restored %v, %v", hooks.State(), err)
		}
	}
}
