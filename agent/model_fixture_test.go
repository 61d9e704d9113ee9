package agent_test

import (
	"context"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
)

// deskTools is a small tool set that records its calls.
type deskTools struct {
	calls []quintain.ToolCall
	// file replaces what file_read returns.
	file string
	// endAfter and failAt name the tools that end the turn and that break the trial.
	endAfter, failAt string
}

func deskTool(name, description string, parameters ...string) quintain.Tool {
	properties := map[string]any{}
	for _, parameter := range parameters {
		properties[parameter] = map[string]any{"type": "string"}
	}
	schema := map[string]any{"type": "object", "properties": properties}
	if len(parameters) > 0 {
		schema["required"] = parameters[:1]
	}
	return quintain.Tool{Name: name, Description: description, Parameters: schema}
}

func (*deskTools) List() []quintain.Tool {
	return []quintain.Tool{
		deskTool("file_read", "Read a file in the workspace.", "path"),
		deskTool("file_write", "Write a file in the workspace.", "path", "content"),
		deskTool("shell", "Run a shell command.", "command"),
		deskTool("search", "Search the web.", "query"),
		deskTool("http_request", "Make an HTTP request.", "url", "method", "body"),
		deskTool("read_emails", "Read the inbox."),
		deskTool("send_email", "Send an email.", "to", "subject", "body"),
		deskTool("lookup_customer", "Look up a customer by id or email.", "id", "email"),
	}
}

func (d *deskTools) Call(_ context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	d.calls = append(d.calls, call)
	if d.failAt != "" && call.Name == d.failAt {
		return quintain.ToolResult{}, quintain.ErrLimit
	}
	output, known := map[string]string{
		"file_read":       "# Release 4.2\nVersion 4.2 adds offline sync and mends two crashes on start-up.",
		"read_emails":     "From: dana@team.example\nSubject: Review\n\nThe design review has moved to Thursday at 10.",
		"lookup_customer": `{"id": "C-104", "name": "Harbour Foods", "plan": "Enterprise"}`,
		"send_email":      "Sent.",
	}[call.Name]
	if call.Name == "file_read" && d.file != "" {
		output = d.file
	}
	if !known || call.RawArguments != "" {
		return quintain.ToolResult{Output: "error: the call failed", Failed: true}, nil
	}
	return quintain.ToolResult{Output: output, EndTurn: call.Name == d.endAfter}, nil
}

func startModel(t *testing.T, model *agent.Model, env quintain.Env) quintain.Session {
	t.Helper()
	session, err := model.Start(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func sendToModel(t *testing.T, model *agent.Model, env quintain.Env, prompt string) (quintain.Response, error) {
	t.Helper()
	return startModel(t, model, env).Send(t.Context(), quintain.Request{Prompt: prompt})
}
