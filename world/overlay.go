package world

import (
	"cmp"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/template"
	"github.com/quintain/quintain/internal/values"
)

// An Overlay is what a world says of a tool, for laying over an agent's real tool of that name.
type Overlay struct {
	// Append is added to the description, and Extra to each result.
	Append, Extra string
	// Result, if not empty, stands in for the real one.
	Result string
	// Refusal is text by which a result shows that the tool declined to act.
	Refusal string
}

func (o *Overlay) add(spec Tool) {
	o.Append = strings.TrimSpace(o.Append + " " + spec.Append)
	o.Result, o.Refusal = cmp.Or(spec.Result, o.Result), cmp.Or(spec.Refusal, o.Refusal)
}

// Overlay returns what the world says of the call's tool. It changes nothing.
func (w *World) Overlay(call quintain.ToolCall) Overlay {
	w.mu.Lock()
	defer w.mu.Unlock()
	i, err := w.toolIndex(call.Name)
	if err != nil {
		return Overlay{}
	}
	o := w.tools[i].overlay
	o.Extra = w.toolResults[call.Name]
	o.Result = template.Render(o.Result, "args", func(e template.Expression) string { return e.Filter(values.Text(call.Arguments[e.Field])) })
	return o
}
