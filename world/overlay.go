package world

import (
	"cmp"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/template"
	"github.com/quintain/quintain/internal/values"
	"github.com/quintain/quintain/internal/worldlink"
)

func addOverlay(o *worldlink.Overlay, spec Tool) {
	o.Append = strings.TrimSpace(o.Append + " " + spec.Append)
	o.Result, o.Refusal = cmp.Or(spec.Result, o.Result), cmp.Or(spec.Refusal, o.Refusal)
}

// Overlay returns what the world says of the call's tool. It changes nothing.
func (w controls) Overlay(call quintain.ToolCall) worldlink.Overlay {
	w.mu.Lock()
	defer w.mu.Unlock()
	i, err := w.toolIndex(call.Name)
	if err != nil {
		return worldlink.Overlay{}
	}
	o := w.tools[i].overlay
	o.Extra = w.toolResults[call.Name]
	o.Result = template.Render(o.Result, "args", func(e template.Expression) string { return e.Filter(values.Text(call.Arguments[e.Field])) })
	return o
}
