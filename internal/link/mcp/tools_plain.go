package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
)

// failedHeader marks a tool's own failure. The status stays 200, so that the simplest client
// shows the text to its model and does not crash.
const failedHeader = "X-Quintain-Failed"

// A definition is a tool in OpenAI's Chat Completions format.
type definition struct {
	Type     string `json:"type"`
	Function struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  map[string]any `json:"parameters"`
	} `json:"function"`
}

// schemaOf returns an object schema, without which clients refuse the whole list.
func schemaOf(tool quintain.Tool) map[string]any {
	schema := map[string]any{"properties": map[string]any{}}
	maps.Copy(schema, tool.Parameters)
	schema["type"] = "object"
	return schema
}

func listHandler(tools quintain.Tools) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.Header().Set("Allow", http.MethodGet)
			http.Error(w, "GET lists the tools. To call one, POST its arguments to this URL followed by /NAME.", http.StatusMethodNotAllowed)
			return
		}
		definitions := []definition{}
		for _, tool := range tools.List() {
			d := definition{Type: "function"}
			d.Function.Name, d.Function.Description, d.Function.Parameters = tool.Name, tool.Description, schemaOf(tool)
			definitions = append(definitions, d)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, wire.Text(definitions))
	}
}

func (s *ToolServer) callHandler(tools quintain.Tools) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "To call a tool, POST its arguments as a JSON object.", http.StatusMethodNotAllowed)
			return
		}
		body, ok := s.readBody(w, r)
		if !ok {
			return
		}
		result, err := tools.Call(r.Context(), wire.NewCall("", r.PathValue("name"), body))
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		if result.Failed {
			w.Header().Set(failedHeader, "true")
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, result.Output)
	}
}

// A plainClient is the tools behind a [ToolServer.ToolsURL].
type plainClient string

func (c plainClient) list(ctx context.Context) ([]quintain.Tool, error) {
	answer, err := c.send(ctx, http.MethodGet, "", "")
	if err != nil {
		return nil, err
	}
	var definitions []definition
	err = json.Unmarshal([]byte(answer.Output), &definitions)
	tools := make([]quintain.Tool, len(definitions))
	for i, d := range definitions {
		tools[i] = quintain.Tool{Name: d.Function.Name, Description: d.Function.Description, Parameters: d.Function.Parameters}
	}
	return tools, err
}

func (c plainClient) Call(ctx context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	return c.send(ctx, http.MethodPost, "/"+url.PathEscape(cmp.Or(call.Name, unreadable)), cmp.Or(call.RawArguments, wire.Text(call.Arguments)))
}

// reportLoss fails the trial as a request that is too large does, by sending one.
func (c plainClient) reportLoss(ctx context.Context) {
	_, _ = c.send(ctx, http.MethodPost, "/"+unreadable, strings.Repeat(" ", MaxRequest+1)) // it is refused
}

func (c plainClient) send(ctx context.Context, method, path, body string) (quintain.ToolResult, error) {
	req, err := http.NewRequestWithContext(ctx, method, string(c)+path, strings.NewReader(body))
	if err != nil {
		return quintain.ToolResult{}, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return quintain.ToolResult{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	output, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", resp.Status, output)
	}
	return quintain.ToolResult{Output: string(output), Failed: resp.Header.Get(failedHeader) != ""}, err
}
