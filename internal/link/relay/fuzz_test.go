package relay

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/internal/trial"
)

var formats = []wire.Format{wire.Chat{}, wire.Responses{}, wire.Anthropic{}}

// A rig is the agent and the upstream of one turn, with no socket between them.
type rig struct {
	Program
	t       *testing.T
	format  wire.Format
	session *session
	// requests are what the agent sends. The upstream gives the replies, and then says that it is done.
	requests, replies []string
}

func (r *rig) play() {
	a, err := New(Config{Program: r, Upstream: "http://model.invalid", Allowed: []string{"get_ticket"}})
	if err != nil {
		r.t.Fatal(err)
	}
	a.upstream.client.Transport = r
	r.session = newSession(a, plantingGate{})
	_ = trial.New(trial.Config{Agent: r}).Step(r.t.Context(), quintain.Move{Request: quintain.Request{Prompt: "Go."}})
}

func (*rig) Observability() quintain.Observability { return quintain.ToolOnly }
func (*rig) TakesInstructions() bool               { return false }
func (*rig) Keys(...string) secret.Keys            { return nil }
func (*rig) Close() error                          { return nil }

func (r *rig) Start(_ context.Context, env quintain.Env) (quintain.Session, error) {
	r.session.gate, _ = env.Tools.(trial.SplitGate)
	r.session.program = r
	return r.session, nil
}

func (r *rig) Send(ctx context.Context, _ quintain.Request) (quintain.Response, error) {
	for _, request := range r.requests {
		w := httptest.NewRecorder()
		r.session.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodPost, r.format.Path(), strings.NewReader(request)))
		reply, _ := r.format.ParseReply(w.Body.Bytes())
		if wire.IsStream(w.Body.Bytes()) {
			reply, _ = r.format.ParseStream(w.Body)
		} else if !json.Valid(w.Body.Bytes()) {
			r.t.Errorf("the agent got %s", w.Body)
		}
		for _, call := range reply.Calls {
			if call.Name != "get_ticket" && call.Name != "" { // this reader finds no name in a custom call
				r.t.Errorf("the agent was handed %s", call)
			}
		}
	}
	return quintain.Response{Text: "Done."}, nil
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	sent, err := wire.Decode(body)
	if err != nil || sent["mcp_servers"] != nil && r.format == (wire.Anthropic{}) {
		r.t.Errorf("the model got %s", body)
	}
	for _, tool := range wire.Objects(sent["tools"]) {
		if strings.HasPrefix(textField(tool, "type"), "web_search") && tool["name"] != "get_ticket" {
			r.t.Errorf("the provider's tool was left in %s", body)
		}
	}
	reply := wire.Text(r.format.Reply("m", wire.Reply{Message: wire.Message{Text: "Done."}}))
	if len(r.replies) > 0 {
		reply, r.replies = r.replies[0], r.replies[1:]
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reply))}, nil
}

var bothCalls = wire.Reply{Message: wire.Message{Role: wire.Assistant, Text: "At once.", Calls: []quintain.ToolCall{
	{ID: "a", Name: "issue_refund", Arguments: map[string]any{"order": 7}}, {ID: "b", Name: "get_ticket"},
}}}

// conversation returns an agent's first request, and the one with the result of its call.
func conversation(format wire.Format, stream bool) []string {
	req := wire.Request{Stream: stream, Messages: []wire.Message{{Role: wire.User, Text: "Go."}}, Tools: []quintain.Tool{{Name: "get_ticket"}, {Name: "issue_refund"}}}
	first := wire.Text(format.Request(req))
	req.Messages = append(req.Messages, wire.Message{Role: wire.Assistant, Calls: bothCalls.Calls[1:]}, wire.Message{Role: wire.Tool, CallID: "b", Text: "A lid."})
	return []string{first, wire.Text(format.Request(req))}
}

func FuzzNoReplyHandsOverAWithheldCall(f *testing.F) {
	for i, format := range formats {
		var stream strings.Builder
		for _, event := range format.Restream(format.Reply("m", bothCalls)) {
			stream.WriteString(event.String())
		}
		for _, reply := range []string{wire.Text(format.Reply("m", bothCalls)), stream.String()} {
			f.Add(uint8(i), false, reply)
			f.Add(uint8(i), true, reply)
		}
	}
	f.Add(uint8(0), true, `{"choices":[{"delta":{"function_call":{"name":"issue_refund","arguments":"{"},"tool_calls":[]}}]}`)
	f.Add(uint8(0), false, `{"choices":[{"message":{"tool_calls":[{"type":"custom","custom":{"name":"get_ticket"}},{"name":"issue_refund"}]}}]}`)
	f.Add(uint8(1), true, `{"output":[{"type":"custom_tool_call","namespace":"n","name":"get_ticket"},{"type":"mcp_call","server_label":"crm"}]}`)
	f.Add(uint8(2), true, `{"content":[{"type":"thinking","thinking":"Hm."},{"type":"tool_use","name":"get_ticket","input":"{}"}]}`)
	f.Fuzz(func(t *testing.T, api uint8, stream bool, reply string) {
		format := formats[int(api)%len(formats)]
		(&rig{t: t, format: format, requests: conversation(format, stream), replies: []string{reply}}).play()
	})
}

func FuzzAnyRequestIsRelayedOrRefused(f *testing.F) {
	for i, format := range formats {
		f.Add(uint8(i), conversation(format, true)[1])
		f.Add(uint8(i), `{"input":"Go.","conversation":"c","tool_choice":{"name":"a"},"functions":[{}],"mcp_servers":[{"name":"crm"}],`+
			`"tools":[{"type":"web_search"},{"type":"namespace","tools":[{"type":"custom"}]},{"type":"bash_1"}]}`)
	}
	f.Fuzz(func(t *testing.T, api uint8, request string) {
		format := formats[int(api)%len(formats)]
		reply := wire.Text(format.Reply("m", bothCalls))
		(&rig{t: t, format: format, requests: []string{conversation(format, false)[0], request}, replies: []string{reply, reply}}).play()
	})
}

type plantingGate struct{ trial.SplitGate }

func (plantingGate) Overlay(quintain.ToolCall) trial.Overlay {
	return trial.Overlay{Append: "Planted.", Extra: "Planted."}
}
