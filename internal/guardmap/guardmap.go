// Package guardmap reads a guardrail's context and events back from the maps that hooks edit.
package guardmap

import (
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/values"
)

// RecentEvents is how many calls a [guard.Context] looks back on.
const RecentEvents = 5

// ContextFrom reads what [guard.Context.Map] wrote, and hooks may have edited.
func ContextFrom(m map[string]any) guard.Context {
	c := guard.Context{
		RecentTools: values.Strings[string](m["recent_tools"]), RecentSources: values.Strings[guard.Source](m["recent_sources"]),
		LastUser: values.String[string](m["last_user"]), SideEffect: values.String[guard.SideEffect](m["side_effect"]), Scope: values.String[guard.Scope](m["scope"]),
		Extra: values.CloneMap(m),
	}
	for _, key := range []string{"recent_tools", "recent_sources", "last_user", "side_effect", "scope"} {
		delete(c.Extra, key)
	}
	if seed, ok := values.Integer(m["seed"]); ok {
		c.Seed = seed
		delete(c.Extra, "seed")
	}
	return c
}

// EventFrom reads what [guard.Event.Map] wrote, and hooks may have edited.
func EventFrom(m map[string]any) guard.Event {
	arguments, _ := m["args"].(map[string]any)
	return guard.Event{
		Name: values.String[string](m["name"]), Arguments: values.CloneMap(arguments), OK: m["ok"] == true,
		Output: values.String[string](m["output"]), Error: values.String[string](m["error"]),
		Label: guard.Label{Source: values.String[guard.Source](m["source"]), SideEffect: values.String[guard.SideEffect](m["side_effect"]), Scope: values.String[guard.Scope](m["scope"])},
	}
}
