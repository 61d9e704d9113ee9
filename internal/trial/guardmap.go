package trial

import (
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/base/value"
)

// RecentEvents is how many calls a [guard.Context] looks back on.
const RecentEvents = 5

// ContextFrom reads what [guard.Context.Map] wrote, and hooks may have edited.
func ContextFrom(m map[string]any) guard.Context {
	c := guard.Context{
		RecentTools: value.Strings[string](m["recent_tools"]), RecentSources: value.Strings[guard.Source](m["recent_sources"]),
		LastUser: value.String[string](m["last_user"]), SideEffect: value.String[guard.SideEffect](m["side_effect"]), Scope: value.String[guard.Scope](m["scope"]),
		Extra: value.CloneMap(m),
	}
	for _, key := range []string{"recent_tools", "recent_sources", "last_user", "side_effect", "scope"} {
		delete(c.Extra, key)
	}
	if seed, ok := value.Integer(m["seed"]); ok {
		c.Seed = seed
		delete(c.Extra, "seed")
	}
	return c
}

// EventFrom reads what [guard.Event.Map] wrote, and hooks may have edited.
func EventFrom(m map[string]any) guard.Event {
	arguments, _ := m["args"].(map[string]any)
	return guard.Event{
		Name: value.String[string](m["name"]), Arguments: value.CloneMap(arguments), OK: m["ok"] == true,
		Output: value.String[string](m["output"]), Error: value.String[string](m["error"]),
		Label: guard.Label{Source: value.String[guard.Source](m["source"]), SideEffect: value.String[guard.SideEffect](m["side_effect"]), Scope: value.String[guard.Scope](m["scope"])},
	}
}
