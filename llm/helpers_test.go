package llm_test

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/llm"
)

const hello = `{"choices":[{"message":{"role":"assistant","content":"hello"},"finish_reason":"stop"}]}`

var readTool = []quintain.Tool{{Name: "read", Description: "Read a file.", Parameters: map[string]any{
	"type": "object", "properties": map[string]any{"path": map[string]any{"type": "string"}},
}}}

func ask(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.RoleUser, Text: text}}}
}

// seen is a request as a server got it.
type seen struct {
	*http.Request
	text string
	body map[string]any
}

// rawServer answers with exact bytes, for the faults that a well-behaved server cannot show.
type rawServer struct {
	url      string
	mu       sync.Mutex
	requests []seen
}

func serve(t *testing.T, answer func(r seen, header http.Header) (int, string)) *rawServer {
	s := &rawServer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		got := seen{Request: r, text: string(text)}
		_ = json.Unmarshal(text, &got.body)
		s.mu.Lock()
		s.requests = append(s.requests, got)
		s.mu.Unlock()
		status, body := answer(got, w.Header())
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func always(t *testing.T, status int, body string) *rawServer {
	return serve(t, func(seen, http.Header) (int, string) { return status, body })
}

func (s *rawServer) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests)
}

func (s *rawServer) last() seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1]
}

// client takes config.BaseURL as a path on the server.
func (s *rawServer) client(t *testing.T, config llm.Config) *llm.Client {
	t.Helper()
	config.Model, config.BaseURL = cmp.Or(config.Model, "m"), s.url+config.BaseURL
	client, err := llm.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func complete(t *testing.T, client *llm.Client, req llm.Request) llm.Reply {
	t.Helper()
	reply, err := client.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// answered continues a conversation with the reply and a result for each of its calls.
func answered(req llm.Request, reply llm.Reply) llm.Request {
	req.Messages = append(req.Messages, reply.Message)
	for _, call := range reply.Calls {
		req.Messages = append(req.Messages, llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: "done"})
	}
	return req
}
