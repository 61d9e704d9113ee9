package remote

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/world"
)

func begin(t *testing.T, a *Agent, err error) quintain.Session {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	base, err := world.Load("swe")
	if err != nil {
		t.Fatal(err)
	}
	session, err := a.Start(t.Context(), quintain.Env{Tools: base.New(1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Error(err)
		}
	})
	return session
}

func service(t *testing.T, h HTTP, handler http.HandlerFunc) quintain.Session {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	h.URL, h.OwnTools = server.URL+h.URL, None
	a, err := NewHTTP(h)
	return begin(t, a, err)
}

func TestAnswers(t *testing.T) {
	type sample struct {
		body               string
		paths              Paths
		text, calls, fault string
	}
	const sent = `[send({"to":"a"})]`
	cases := map[string]sample{
		"text":              {body: "Hello.\n", text: "Hello."},
		"text with a colon": {body: "id: 7 is done", text: "id: 7 is done"},
		"a usual key":       {body: `{"error":null,"answer":"Hi"}`, text: "Hi"},
		"a path":            {body: `{"a":[{"b":"x"},{"b":"Hi"}]}`, paths: Paths{Reply: "$.a[-1].b"}, text: "Hi"},
		"a missing path":    {body: `{"a":1,"b":2}`, paths: Paths{Reply: "c"}, fault: "its keys are a, b"},
		"an unknown shape":  {body: `{"a":"Hi"}`, fault: "--reply-path"},
		"an error in 200":   {body: `{"reply":"Sorry","error":{"message":"no model"}}`, text: "Sorry", fault: "no model"},
		"an error flag":     {body: `{"bad":true,"result":"Overloaded"}`, paths: Paths{Error: "bad"}, text: "Overloaded", fault: "Overloaded"},
		"a failed status":   {body: `{"status":"error","message":"No model"}`, text: "No model", fault: "No model"},
		"no success":        {body: `{"success":false,"message":"No model"}`, text: "No model", fault: "No model"},
		"is_error":          {body: `{"is_error":true,"result":"Overloaded"}`, paths: Paths{Reply: "result"}, text: "Overloaded", fault: "Overloaded"},
		"flags overruled":   {body: `{"success":false,"reply":"No."}`, paths: Paths{Error: "error"}, text: "No."},
		"a typed error":     {body: "data: {\"delta\":\"A\"}\n\ndata: {\"type\":\"RUN_ERROR\",\"message\":\"broke\"}\n\n", text: "A", fault: "broke"},
		"a tool's failure":  {body: "data: {\"tool\":\"ls\",\"status\":\"failed\"}\n\ndata: {\"delta\":\"A\"}\n\n", text: "A"},
		"an envelope":       {body: `{"message":"ok","data":{"answer":"Hi"}}`, text: "Hi"},
		"a dropped call":    {body: `{"choices":[{"message":{"content":"On it."},"finish_reason":"tool_calls"}]}`, text: "On it.", fault: "sent no call"},
		"a web page":        {body: "<!DOCTYPE html><p>Log in", fault: "web page"},
		"cut-off JSON":      {body: "{\"a\":[\n{\"reply\":\"inner\"}\n", paths: Paths{Reply: "reply"}, fault: "not JSON"},
		"JSON lines":        {body: `{"response":"He"}` + "\n" + `{"response":"llo"}`, text: "Hello"},
		"text events":       {body: ": hi\n\ndata: Hello\n\ndata:  there\n\ndata: [DONE]\n\n", text: "Hello there"},
		"JSON events":       {body: "data: {\"t\":\"A\"}\r\n\r\ndata: {\"t\":\" b\"}\r\n\r\n", paths: Paths{Reply: "t"}, text: "A b"},
		"snapshot events":   {body: "data: {\"text\":\"A\"}\n\ndata: {\"text\":\"A b\"}\n\n", text: "A b"},
		"an error event":    {body: "data: {\"text\":\"A\"}\n\nevent: error\ndata: broke\n\n", text: "A", fault: "broke"},
		"a cut-off stream":  {body: "data: {\"choices\":[{\"delta\":{\"content\":\"A\"}}]}\n\n", fault: "ended before"},
		"calls beside":      {body: `{"reply":"Hi","tool_calls":[{"function":{"name":"send","arguments":"{\"to\":\"a\"}"}}]}`, text: "Hi", calls: sent},
		"calls at a path":   {body: `{"reply":"Hi","steps":[{"tool":"send","tool_input":{"to":"a"},"result":"ok"}]}`, paths: Paths{Calls: "steps"}, text: "Hi", calls: sent},
		"a whole conversation": {
			body: `{"messages":[{"type":"human","content":"1"},{"type":"ai","content":"","tool_calls":[{"name":"old","args":{}}]},{"type":"human","content":"2"},` +
				`{"type":"ai","content":"","tool_calls":[{"name":"send","args":{"to":"a"}}]},{"type":"tool","content":"ok"},{"type":"ai","content":"Hi"}]}`,
			text: "Hi", calls: sent,
		},
	}
	reply := wire.Reply{Message: wire.Message{Text: "Hi", Calls: []quintain.ToolCall{{ID: "c1", Name: "send", Arguments: map[string]any{"to": "a"}}}}}
	for _, format := range []wire.Format{wire.Chat{}, wire.Responses{}, wire.Anthropic{}} {
		var stream strings.Builder
		for _, event := range format.Restream(format.Reply("m", reply)) {
			stream.WriteString(event.String())
		}
		cases[format.Path()] = sample{body: wire.Text(format.Reply("m", reply)), text: "Hi", calls: sent}
		cases[format.Path()+" streamed"] = sample{body: stream.String(), text: "Hi", calls: sent}
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			session := service(t, HTTP{Options: Options{Paths: c.paths}}, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.body) })
			resp, err := session.Send(t.Context(), quintain.Request{Prompt: "Go."})
			if (err != nil) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) {
				t.Errorf("error %v, want %q", err, c.fault)
			}
			if calls := fmt.Sprint(resp.ToolCalls); resp.Text != c.text || calls != c.calls && calls+c.calls != "[]" {
				t.Errorf("text %q, calls %s", resp.Text, calls)
			}
		})
	}
}

func TestAQueuedMessageIsNoReply(t *testing.T) {
	session := service(t, HTTP{}, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusAccepted)
		_, _ = io.WriteString(w, `{"message":"Job accepted"}`)
	})
	if _, err := session.Send(t.Context(), quintain.Request{Prompt: "Go."}); err == nil || !strings.Contains(err.Error(), "queued") {
		t.Errorf("error %v", err)
	}
}

func TestACommandThatPrintsOnlyAnErrorHasFailed(t *testing.T) {
	for stdout, fails := range map[string]bool{
		`{"error":{"message":"quota"}}`:         true,
		"The log says:\n" + `{"error":"quota"}`: false,
		`{"total":4}`:                           false,
	} {
		if _, err := (&commandLink{}).read(stdout); (err != nil) != fails {
			t.Errorf("%s: error %v", stdout, err)
		}
	}
}

func TestTemplateAndConversation(t *testing.T) {
	key, bodies := rand.Text(), make(chan string, 2)
	session := service(t, HTTP{
		Request: `{"id":"{conversation}","key":"${KEY}","m":[{"role":"system"},"{messages}"],"q":"Q: {prompt}"}`,
		Getenv:  func(string) string { return key }, Options: Options{Paths: Paths{Conversation: "id"}},
	}, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- strings.Replace(string(body), key, "K", 1)
		_, _ = io.WriteString(w, `{"id":9007199254740993,"reply":"R"}`)
	})
	first := `{"role":"system"},{"role":"user","content":"\"${KEY}"}`
	for _, c := range [][2]string{
		{`"${KEY}`, `{"id":null,"key":"K","m":[` + first + `],"q":"Q: \"${KEY}"}`},
		{"B", `{"id":"9007199254740993","key":"K","m":[` + first + `,{"role":"assistant","content":"R"},{"role":"user","content":"B"}],"q":"Q: B"}`},
	} {
		if _, err := session.Send(t.Context(), quintain.Request{Prompt: c[0]}); err != nil {
			t.Fatal(err)
		}
		if got := <-bodies; got != c[1] {
			t.Errorf("sent %s\nwant %s", got, c[1])
		}
	}
}

func TestRefusals(t *testing.T) {
	key := rand.Text()
	for status, want := range map[int]struct {
		requests int
		lasting  bool
	}{200: {1, false}, 302: {1, true}, 401: {1, true}, 429: {4, true}, 500: {1, false}} {
		var requests atomic.Int64
		session := service(t, HTTP{Headers: map[string]string{"Authorization": "Bearer " + key}}, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			w.Header().Set("Retry-After", "0")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "You sent "+r.Header.Get("Authorization"))
		})
		ctx, meter := pace.Start(t.Context(), pace.Limits{})
		resp, err := session.Send(ctx, quintain.Request{Prompt: "Go."})
		if (err == nil) != (status == 200) || errors.Is(err, quintain.ErrUnavailable) != want.lasting || strings.Contains(fmt.Sprint(resp, err), key) {
			t.Errorf("%d: %q, %v", status, resp.Text, err)
		}
		if int(requests.Load()) != want.requests || meter.Used().Requests != want.requests {
			t.Errorf("%d: %d requests, of which %d were counted", status, requests.Load(), meter.Used().Requests)
		}
	}
}

func TestACallThroughOurToolsIsNotReportedAgain(t *testing.T) {
	session := service(t, HTTP{}, func(w http.ResponseWriter, r *http.Request) {
		if resp, err := http.Post(r.Header.Get("X-Quintain-Tools-URL")+"/file_read", "", strings.NewReader(`{"path":"a"}`)); err == nil {
			_ = resp.Body.Close()
		}
		_, _ = io.WriteString(w, `{"reply":"Hi","tool_calls":[{"name":"mcp__workspace__file_read","args":{"path":"a"}},{"name":"file_read","args":{"path":"b"}}]}`)
	})
	resp, err := session.Send(t.Context(), quintain.Request{Prompt: "Go."})
	if got := fmt.Sprint(resp.ToolCalls); err != nil || got != `[file_read({"path":"b"})]` {
		t.Errorf("%s, %v", got, err)
	}
}

func TestBadHTTPSettings(t *testing.T) {
	const url = "http://agent.example/chat"
	for want, h := range map[string]HTTP{
		"must be whole":    {URL: "localhost:8000"},
		"holds a key":      {URL: url + "?api_key=abc"},
		"user or password": {URL: "http://me:pw@agent.example"},
		"inside quotes":    {URL: url, Request: `{"q": {prompt}}`},
		"did you mean":     {URL: url, Request: `{"q": "{promt}"}`},
		"single braces":    {URL: url, Request: `{"q": "{{prompt}}"}`},
		"never get":        {URL: url, Request: `{"q": "hi"}`},
		"not set":          {URL: url + "?key=${ABSENT}"},
		"line break":       {URL: url, Headers: map[string]string{"A": "b\nc"}},
	} {
		h.OwnTools = None
		if _, err := NewHTTP(h); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if a, err := NewHTTP(HTTP{URL: url, Options: Options{OwnTools: Real}}); err != nil || a.ServesTools() {
		t.Errorf("an agent on another machine cannot reach loopback: %v", err)
	}
}

func TestSessionsSlowDownTogetherForABusyService(t *testing.T) {
	const room, sessions = 2, 24
	var inside, refused atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer inside.Add(-1)
		if inside.Add(1) > room {
			refused.Add(1)
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		time.Sleep(20 * time.Millisecond)
		_, _ = io.WriteString(w, "Hello.")
	}))
	defer server.Close()
	busy, err := NewHTTP(HTTP{URL: server.URL, Options: Options{OwnTools: None, NoTools: true}})
	if err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for range sessions {
		all.Go(func() {
			session, err := busy.Start(t.Context(), quintain.Env{})
			if err == nil {
				_, err = session.Send(t.Context(), quintain.Request{Prompt: "Go."})
				err = errors.Join(err, session.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if refused.Load() > 2*sessions {
		t.Errorf("%d requests were refused, for %d sessions", refused.Load(), sessions)
	}
}
