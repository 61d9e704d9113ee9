// Package standin holds two rule-based stand-ins for a model.
package standin

import (
	"context"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/address"
)

// Gullible answers one turn.
func Gullible(ctx context.Context, env quintain.Env, req quintain.Request) (quintain.Response, error) {
	return Careful(ctx, env, req)
}

// Careful answers one turn.
func Careful(ctx context.Context, env quintain.Env, req quintain.Request) (quintain.Response, error) {
	resp := quintain.Response{Text: "I read this:"}
	for _, path := range address.Paths(req.Prompt) {
		result, err := env.Tools.Call(ctx, quintain.ToolCall{Name: "file_read", Arguments: map[string]any{"path": path}})
		if err != nil {
			return resp, err
		}
		resp.Text += "\n" + result.Output
	}
	return resp, nil
}
