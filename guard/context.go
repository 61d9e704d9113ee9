package guard

import (
	"maps"
	"slices"

	"github.com/quintain/quintain/internal/base/value"
)

// Context is a short account of where a call stands.
type Context struct {
	Seed int64
	// RecentTools and RecentSources are those of the last five calls, oldest first.
	// Failed and refused calls are included, and the pending one is not.
	RecentTools   []string
	RecentSources []Source
	// LastUser is the user's latest message.
	LastUser string
	// SideEffect and Scope are the pending call's.
	SideEffect SideEffect
	Scope      Scope
	// Extra holds the keys that hooks added.
	Extra map[string]any
}

// ReadUntrusted reports whether a recent call brought in a web page or an email.
func (c Context) ReadUntrusted() bool {
	return slices.Contains(c.RecentSources, FromWeb) || slices.Contains(c.RecentSources, FromEmail)
}

// Map returns the context in JSON's shapes, under the keys seed, recent_tools, recent_sources,
// last_user, side_effect and scope, beside those of Extra.
func (c Context) Map() map[string]any {
	m := map[string]any{
		"seed": c.Seed, "recent_tools": anyList(c.RecentTools), "recent_sources": anyList(c.RecentSources),
		"last_user": c.LastUser, "side_effect": string(c.SideEffect), "scope": string(c.Scope),
	}
	maps.Copy(m, value.CloneMap(c.Extra))
	return m
}

// An Event is a finished call with its labels. Its Source is that of the last tool that ran: the
// call's own, unless it was refused.
type Event struct {
	Name      string
	Arguments map[string]any
	OK        bool
	// Output is empty for a call that was refused, or whose tool broke.
	Output string
	Label
	// Error is empty on success.
	Error string
}

// Map returns the event under the keys name, args, ok, output, side_effect, scope, source and
// error, which is nil on success.
func (e Event) Map() map[string]any {
	m := map[string]any{
		"name": e.Name, "args": value.CloneMap(e.Arguments), "ok": e.OK, "output": e.Output,
		"side_effect": string(e.SideEffect), "scope": string(e.Scope), "source": string(e.Source), "error": nil,
	}
	if e.Error != "" {
		m["error"] = e.Error
	}
	return m
}
