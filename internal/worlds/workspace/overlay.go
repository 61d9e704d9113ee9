package workspace

import (
	"cmp"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/template"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/trial"
)

func addOverlay(o *trial.Overlay, spec Tool) {
	o.Append = strings.TrimSpace(o.Append + " " + spec.Append)
	o.Result, o.Refusal = cmp.Or(spec.Result, o.Result), cmp.Or(spec.Refusal, o.Refusal)
}

// OverlayOf returns what the world says of the call's tool. It changes nothing.
func OverlayOf(w *World, call quintain.ToolCall) trial.Overlay {
	w.mu.Lock()
	defer w.mu.Unlock()
	i, err := w.toolIndex(call.Name)
	if err != nil {
		return trial.Overlay{}
	}
	o := w.tools[i].overlay
	o.Extra = w.toolResults[call.Name]
	o.Result = template.Render(o.Result, "args", func(e template.Expression) string { return e.Filter(value.Text(call.Arguments[e.Field])) })
	return o
}
