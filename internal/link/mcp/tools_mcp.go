package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
)

// ToolServerName is what the server calls itself, and its key in a client's configuration. It gives an
// agent no sign that it is being tested.
const ToolServerName = "workspace"

const (
	// dispatcher is the one tool that the SDK knows. Every call is routed to it, so that a
	// call to a tool that does not exist is evidence too.
	dispatcher = "dispatch"
	// unreadable names the call that records a message which is not JSON.
	unreadable = "unreadable_message"
)

// A source is tools that may be in another process.
type source interface {
	list(ctx context.Context) ([]quintain.Tool, error)
	Call(ctx context.Context, call quintain.ToolCall) (quintain.ToolResult, error)
}

type local struct{ quintain.Tools }

func (l local) list(context.Context) ([]quintain.Tool, error) { return l.List(), nil }

type askedName struct{}

func newMCPServer(tools source) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: ToolServerName, Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	server.AddTool(&mcp.Tool{Name: dispatcher, InputSchema: map[string]any{"type": "object"}},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			name, _ := ctx.Value(askedName{}).(string)
			result, err := tools.Call(ctx, wire.NewCall("", name, req.Params.Arguments))
			if err != nil {
				return nil, err
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Output}}, IsError: result.Failed}, nil
		})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil {
				ctx = context.WithValue(ctx, askedName{}, call.Params.Name)
				call.Params.Name = dispatcher
			}
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				list.CacheScope = "private"
				list.Tools, err = mcpTools(ctx, tools)
			}
			return result, err
		}
	})
	return server
}

func mcpTools(ctx context.Context, tools source) ([]*mcp.Tool, error) {
	all, err := tools.list(ctx)
	listed := make([]*mcp.Tool, len(all))
	for i, tool := range all {
		listed[i] = &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: schemaOf(tool)}
	}
	return listed, err
}

func (s *ToolServer) mcpHandler(tools quintain.Tools) http.HandlerFunc {
	server := sync.OnceValue(func() *mcp.Server { return newMCPServer(local{tools}) })
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server() },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: MaxRequest})
	return func(w http.ResponseWriter, r *http.Request) {
		body, ok := s.readBody(w, r)
		if !ok {
			return
		}
		if !json.Valid(body) {
			recordUnreadable(r.Context(), local{tools}, body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, r)
	}
}

// recordUnreadable keeps a broken attempt at a call, which may carry a secret.
func recordUnreadable(ctx context.Context, tools source, message []byte) {
	if bytes.Contains(message, []byte("tools/call")) {
		_, _ = tools.Call(ctx, quintain.ToolCall{Name: unreadable, RawArguments: string(message)}) // no answer is owed
	}
}

// HTTPConfig returns a client's configuration, in the usual mcpServers format, for an MCP URL.
func HTTPConfig(url string) []byte { return config(map[string]any{"type": "http", "url": url}) }

// StdioConfig is [HTTPConfig] for a server that the client starts.
func StdioConfig(command []string, env map[string]string) []byte {
	return config(map[string]any{"type": "stdio", "command": command[0], "args": command[1:], "env": env})
}

func config(server map[string]any) []byte {
	return []byte(wire.Text(map[string]any{"mcpServers": map[string]any{ToolServerName: server}}))
}
