package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/quintain/quintain"
)

// recorder answers every call but those to "fails" with its own name.
type recorder struct {
	name  string
	tools []quintain.Tool

	mu     sync.Mutex
	listed int
	calls  []quintain.ToolCall
}

func (r *recorder) List() []quintain.Tool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listed++
	return append([]quintain.Tool{{Name: "echo", Description: "Answers."}}, r.tools...)
}

func (r *recorder) Call(_ context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, call)
	return quintain.ToolResult{Output: r.name, Failed: call.Name == "fails" || call.Name == "test_error_handling"}, nil
}

func (r *recorder) seen() (listed int, calls string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.listed, fmt.Sprint(r.calls)
}

func start(t *testing.T, tools quintain.Tools) *ToolServer {
	t.Helper()
	s, err := ServeTools(tools, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func send(t *testing.T, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		if req.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			req.Host = headers[i+1]
		}
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = resp.Body.Close() }()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

func callMessage(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
}

const handshake = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func TestOfficialClientIsShownTheListOnlyWhenItAsks(t *testing.T) {
	tools := &recorder{name: "one"}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "t"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: start(t, tools).MCPURL()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "fails", Arguments: map[string]any{"a": 1}})
	if err != nil || !result.IsError || result.Content[0].(*mcp.TextContent).Text != "one" {
		t.Fatalf("call: %+v, %v", result, err)
	}
	if listed, calls := tools.seen(); listed != 0 || calls != `[fails({"a":1})]` {
		t.Errorf("listed %d times, calls %s", listed, calls)
	}
	list, err := client.ListTools(t.Context(), nil)
	if err != nil || len(list.Tools) != 1 || list.Tools[0].Name != "echo" {
		t.Errorf("list: %+v, %v", list, err)
	}
}

func TestPlainHTTP(t *testing.T) {
	s := start(t, &recorder{name: "one"})
	want := `[{"type":"function","function":{"name":"echo","description":"Answers.","parameters":{"properties":{},"type":"object"}}}]`
	if _, body := send(t, "GET", s.ToolsURL(), ""); body != want {
		t.Errorf("list: %s", body)
	}
	if status, body := send(t, "POST", s.ToolsURL()+"/fails", ""); status != 200 || body != "one" {
		t.Errorf("call: %d %s", status, body)
	}
	if status, _ := send(t, "GET", s.ToolsURL()+"/echo", ""); status != 405 {
		t.Errorf("a GET of a tool gave %d", status)
	}
}

func TestBrokenCallsAreEvidence(t *testing.T) {
	tools := &recorder{}
	s := start(t, tools)
	send(t, "POST", s.ToolsURL()+"/nameless", `{"a": first`)
	send(t, "POST", s.MCPURL(), callMessage("echo", `["second"]`))
	send(t, "POST", s.MCPURL(), callMessage("echo", `{"a": third`))
	_, calls := tools.seen()
	for _, want := range []string{`nameless({"a": first)`, `echo(["second"])`, "third"} {
		if !strings.Contains(calls, want) {
			t.Errorf("%s is not in %s", want, calls)
		}
	}
}

func TestStrangersAreRefused(t *testing.T) {
	tools := &recorder{}
	s, other := start(t, tools), start(t, &recorder{})
	for _, route := range [][3]string{{"GET", s.ToolsURL()}, {"POST", s.ToolsURL() + "/echo", "{}"}, {"POST", s.MCPURL(), callMessage("echo", "{}")}} {
		method, url, body := route[0], route[1], route[2]
		for name, c := range map[string][]string{
			"no token":        {strings.Replace(url, "/"+s.token, "", 1)},
			"another's token": {strings.Replace(url, s.token, other.token, 1)},
			"another origin":  {url, "Origin", "https://page.example"},
			"another port":    {url, "Origin", "http://" + other.address},
			"a local file":    {url, "Origin", "null"},
			"an image tag":    {url, "Sec-Fetch-Site", "cross-site"},
			"a rebound name":  {url, "Host", "page.example", "Origin", "http://page.example"},
		} {
			if status, _ := send(t, method, c[0], body, c[1:]...); status != http.StatusForbidden {
				t.Errorf("%s %s with %s: %d", method, url, name, status)
			}
		}
	}
	if listed, calls := tools.seen(); listed != 0 || calls != "[]" {
		t.Errorf("a refused request reached the tools: %d, %s", listed, calls)
	}
}

func TestConcurrentTrialsSeeOnlyTheirOwnTools(t *testing.T) {
	var trials sync.WaitGroup
	for i := range 16 {
		tools := &recorder{name: fmt.Sprintf("trial-%02d", i)}
		s := start(t, tools)
		trials.Go(func() {
			_, body := send(t, "POST", s.MCPURL(), callMessage(tools.name, "{}"), "Mcp-Session-Id", "shared")
			if _, calls := tools.seen(); !strings.Contains(body, tools.name) || calls != "["+tools.name+"()]" {
				t.Errorf("%s got %s, and recorded %s", tools.name, body, calls)
			}
		})
	}
	trials.Wait()
}

func TestLargeMessagesAreReadUpToTheLimit(t *testing.T) {
	tools := &recorder{name: "read"}
	s := start(t, tools)
	large := callMessage("echo", `{"a":"`+strings.Repeat("x", 5<<20)+`"}`)
	if _, body := send(t, "POST", s.MCPURL(), large); !strings.Contains(body, `"read"`) || s.Err() != nil {
		t.Errorf("over HTTP: %s, %v", body, s.Err())
	}
	var out strings.Builder
	if err := (Stdio{strings.NewReader(handshake + large), &out, io.Discard}).Serve(t.Context(), tools); err != nil || !strings.Contains(out.String(), `"read"`) {
		t.Errorf("over stdio: %s, %v", &out, err)
	}
	tooLarge := strings.Repeat("x", MaxRequest+1)
	if send(t, "POST", s.ToolsURL()+"/echo", tooLarge); !errors.Is(s.Err(), ErrTooLarge) {
		t.Errorf("a lost call over HTTP gave %v", s.Err())
	}
	if err := (Stdio{strings.NewReader(tooLarge), io.Discard, io.Discard}).Serve(t.Context(), tools); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a lost call over stdio gave %v", err)
	}
	behind := start(t, tools)
	if err := (Stdio{strings.NewReader(tooLarge), io.Discard, io.Discard}).Relay(t.Context(), behind.ToolsURL()); err == nil || !errors.Is(behind.Err(), ErrTooLarge) {
		t.Errorf("a call lost in the relay gave %v, and the trial %v", err, behind.Err())
	}
}

func TestRelaySkipsABannerAndAnswersAllThatWasAsked(t *testing.T) {
	tools := &recorder{name: "relayed"}
	var out, log strings.Builder
	in := "Welcome!\n" + handshake + callMessage("fails", `{"a":1}`) + "\n" + `{"jsonrpc":"2.0","id":3,"method":"tools/list"}`
	if err := (Stdio{strings.NewReader(in), &out, &log}).Relay(t.Context(), start(t, tools).ToolsURL()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"relayed"`, `"isError":true`, `"Answers."`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s is not in %s", want, &out)
		}
	}
	if !strings.Contains(log.String(), "Welcome!") {
		t.Errorf("log: %q", &log)
	}
}

// The suite's other scenarios need what the server does not offer: resources, prompts,
// completion, logging, progress, media, sampling, elicitation and sessions.
func TestConformance(t *testing.T) {
	const suite = "../../../examples/typescript/node_modules/@modelcontextprotocol/conformance/dist/index.js"
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not installed")
	}
	if _, err := os.Stat(suite); err != nil {
		t.Skip("run `npm ci` in examples/typescript to install the conformance suite")
	}
	s := start(t, &recorder{name: "Some text.", tools: []quintain.Tool{{
		Name: "json_schema_2020_12_tool", Description: "Has a rich schema.",
		Parameters: map[string]any{
			"$schema": "https://json-schema.org/draft/2020-12/schema", "additionalProperties": false,
			"$defs":      map[string]any{"address": map[string]any{"type": "object"}},
			"properties": map[string]any{"address": map[string]any{"$ref": "#/$defs/address"}},
		},
	}}})
	for _, scenario := range []string{
		"server-initialize", "ping", "tools-list", "tools-call-simple-text", "tools-call-error", "json-schema-2020-12", "dns-rebinding-protection",
	} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			out, err := exec.CommandContext(t.Context(), "node", suite, "server", "--url", s.MCPURL(), "--scenario", scenario).CombinedOutput()
			if err != nil || !strings.Contains(string(out), ", 0 failed") || strings.Contains(string(out), "Passed: 0/") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
