// Package worldlink is what package world offers to this module and not to its users. It does
// not import world, so the loop can use it without linking SQLite.
package worldlink

import (
	"context"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/private"
)

// Controls are a world's private methods.
type Controls interface {
	// Preview returns what a call would, and changes nothing.
	Preview(ctx context.Context, call quintain.ToolCall) string
	// Overlay returns what the world says of the call's tool. It changes nothing.
	Overlay(call quintain.ToolCall) Overlay
	// Withhold takes away the built-in tools that are not named.
	Withhold(except []string)
}

// Of returns nil unless tools is a world.
func Of(tools quintain.Tools) Controls {
	if w, ok := tools.(private.Holder[Controls]); ok {
		return private.Of(w)
	}
	return nil
}

// An Overlay is what a world says of a tool, for laying over an agent's real tool of that name.
type Overlay struct {
	// Append is added to the description, and Extra to each result.
	Append, Extra string
	// Result, if not empty, stands in for the real one.
	Result string
	// Refusal is text by which a result shows that the tool declined to act.
	Refusal string
}

// A Place says where in a world a text is.
type Place struct {
	// Surface is file, email, page, note, env, crm, git, tool_definition or tool_result.
	Surface string
	Name    string
}

// SetupMapper is set by package world, for [MapTexts].
var SetupMapper func(setup any, f func(Place, string) string) any

// MapTexts returns a copy of a world.Setup with every text, in a fixed order, replaced by what f
// returns for it.
func MapTexts[Setup any](s Setup, f func(at Place, text string) string) Setup {
	return SetupMapper(s, f).(Setup)
}
