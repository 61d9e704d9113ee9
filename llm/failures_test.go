package llm_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/testkit"
	"github.com/quintain/quintain/llm"
)

func TestFailures(t *testing.T) {
	const partial = `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n"
	filtered, unavailable := quintain.ErrFiltered, quintain.ErrUnavailable
	for name, c := range map[string]struct {
		api        llm.API
		status     int
		body, says string
		is         error
		retried    bool
	}{
		"500":                   {status: 500, body: "it\nbroke\x1b[0m", says: `it broke\u{1b}`, retried: true},
		"400":                   {status: 400, body: `{"error":{"message":"bad thing"}}`, says: "bad thing"},
		"error as a list":       {status: 400, body: `[{"error":{"code":400,"message":"bad thing"}}]`, says: "400: bad thing"},
		"error in a 200":        {status: 200, body: `{"error":{"message":"upstream broke"}}`, says: "upstream broke", retried: true},
		"list in a 200":         {status: 200, body: `[{"error":{"code":401,"message":"who?"}}]`, says: "who?", is: unavailable},
		"error in a choice":     {status: 200, body: `{"choices":[{"message":{"content":""},"error":"upstream broke"}]}`, says: "upstream broke", retried: true},
		"error in a stream":     {status: 200, body: partial + `data: {"error":"upstream broke"}` + "\n\ndata: [DONE]\n\n", says: "upstream broke", retried: true},
		"error event":           {status: 200, body: partial + "event: error\ndata: upstream broke\n\n", says: "upstream broke", retried: true},
		"stream that stops":     {status: 200, body: partial, says: "ended before", retried: true},
		"no choices":            {status: 200, body: `{"choices":[]}`, says: "no message", retried: true},
		"no body":               {status: 200, says: "no body", retried: true},
		"web page":              {status: 200, body: "<!doctype html>", says: "base URL", is: unavailable},
		"filter code":           {status: 400, body: `{"error":{"code":"content_filter","message":"no"}}`, is: filtered},
		"filter words":          {status: 400, body: `{"error":{"message":"Output blocked by content filtering policy"}}`, is: filtered},
		"filter finish":         {status: 200, body: `{"choices":[{"finish_reason":"content_filter"}]}`, is: filtered},
		"broken filter":         {status: 400, body: `{"error":{"message":"The content filter is unavailable"}}`},
		"banned account":        {status: 403, body: `{"error":"Suspended under our content policy"}`, is: unavailable},
		"401":                   {status: 401, body: `{"error":"who?"}`, says: "no API key was sent", is: unavailable},
		"unknown model":         {status: 404, body: `{"error":"model 'm' not found"}`, says: `model named "m"`, is: unavailable},
		"unknown path":          {status: 404, says: "/v1", is: unavailable},
		"spent quota":           {status: 429, body: `{"error":{"type":"insufficient_quota","message":"pay"}}`, says: "quota", is: unavailable},
		"no credit":             {status: 400, body: `{"error":{"message":"Your credit balance is too low"}}`, is: unavailable},
		"long wait in words":    {status: 429, body: `{"error":"Please try again in 2h3m4.5s."}`, says: "wait of 2h3m", is: unavailable},
		"too large to wait for": {status: 429, body: `{"error":{"message":"Request too large for m on tokens per min"}}`, is: quintain.ErrLimit},
		"plain 503":             {status: 503, body: "down", retried: true},
		"window overflow":       {status: 400, body: `{"error":{"message":"the request exceeds the available context size"}}`, is: quintain.ErrLimit},
		"no tools, Ollama":      {status: 400, body: `{"error":{"message":"gemma does not support tools"}}`, is: llm.ErrNoTools},
		"no tools, llama.cpp":   {status: 500, body: `{"error":{"message":"tools param requires --jinja flag"}}`, is: llm.ErrNoTools},
		"no tools, vLLM":        {status: 400, body: `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`, is: llm.ErrNoTools},
		"no tools, FastAPI":     {status: 422, body: `{"detail":[{"loc":["body","tools"],"msg":"Extra inputs are not permitted"}]}`, is: llm.ErrNoTools},
		"bad schema":            {status: 400, body: `{"error":{"message":"tools[0].parameters: oneOf is not supported"}}`},
		"Responses failed":      {api: llm.Responses, status: 200, body: `data: {"type":"response.failed","response":{"error":{"message":"broke"}}}`, says: "broke", retried: true},
		"Responses filter":      {api: llm.Responses, status: 200, body: `{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`, is: filtered},
		"Anthropic refusal":     {api: llm.Anthropic, status: 200, body: `{"content":[],"stop_reason":"refusal"}`, is: filtered},
		"Anthropic error":       {api: llm.Anthropic, status: 200, body: `{"type":"error","error":{"type":"api_error","message":"broke"}}`, says: "broke", retried: true},
		"the wrong API":         {api: llm.Anthropic, status: 200, body: hello, says: "no message", retried: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			req := ask("hi")
			req.Tools = readTool
			server := always(t, c.status, c.body)
			reply, err := server.client(t, llm.Config{API: c.api, Retries: 1}).Complete(t.Context(), req)
			if err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "\n") {
				t.Fatalf("got %v, want one line with %q", err, c.says)
			}
			for _, kind := range []error{filtered, unavailable, quintain.ErrLimit, llm.ErrNoTools} {
				if errors.Is(err, kind) != errors.Is(c.is, kind) {
					t.Errorf("%v: wrong about %q", err, kind)
				}
			}
			if strings.Contains(err.Error(), "tried 2 times") != c.retried || reply.Usage.Requests != server.count() {
				t.Errorf("%v: %d requests, %d counted", err, server.count(), reply.Usage.Requests)
			}
		})
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	for value, long := range map[string]bool{"0.3": false, "7200": true, "1e30": true, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): true} {
		var tried atomic.Bool
		server := serve(t, func(_ seen, header http.Header) (int, string) {
			if tried.Swap(true) {
				return 200, hello
			}
			header.Set("Retry-After", value)
			return 429, "slow down"
		})
		start := time.Now()
		_, err := server.client(t, llm.Config{}).Complete(t.Context(), ask("hi"))
		if long && !errors.Is(err, quintain.ErrUnavailable) || !long && (err != nil || time.Since(start) < 300*time.Millisecond) {
			t.Errorf("Retry-After %s: %v after %s", value, err, time.Since(start))
		}
	}
}

func TestRetriesShrinkInAnOutage(t *testing.T) {
	t.Parallel()
	client := always(t, 500, "down").client(t, llm.Config{Retries: 2})
	for _, want := range []int{3, 3, 3, 3, 2} {
		if reply, _ := client.Complete(t.Context(), ask("hi")); reply.Usage.Requests != want {
			t.Fatalf("%d attempts, want %d", reply.Usage.Requests, want)
		}
	}
}

func TestRefusedFieldsAreChangedAndRemembered(t *testing.T) {
	complaints := map[string]string{
		`"max_tokens"`:        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
		`"temperature"`:       "Unsupported value: 'temperature' does not support 0 with this model.",
		`"seed"`:              `Unknown name \"seed\"`,
		`"system"`:            "System role not supported",
		`"reasoning_content"`: "property 'reasoning_content' is unsupported",
	}
	server := serve(t, func(r seen, _ http.Header) (int, string) {
		for field, complaint := range complaints {
			if strings.Contains(r.text, field) {
				return 400, `{"error":{"message":"` + complaint + `"}}`
			}
		}
		return 200, message(`"content":"a","reasoning_content":"hm"`)
	})
	client := server.client(t, llm.Config{MaxTokens: 9, Temperature: new(0.0), Retries: -1})
	req := ask("hi")
	req.System, req.Seed = "Be brief.", new(uint64(1<<63+5))
	req = answered(req, complete(t, client, req))
	complete(t, client, req)
	reply := complete(t, client, req)
	if last := server.last(); reply.Usage.Requests != 1 || last.body["max_completion_tokens"] != 9.0 || !strings.Contains(last.text, `Be brief.\n\nhi`) {
		t.Errorf("%d requests, the last %s", reply.Usage.Requests, last.text)
	}
}

func TestTheOlderTokenFieldIsTriedToo(t *testing.T) {
	server := serve(t, func(r seen, _ http.Header) (int, string) {
		if r.body["max_tokens"] != 9.0 {
			return 400, "Unrecognized request argument supplied: max_completion_tokens"
		}
		return 200, hello
	})
	complete(t, server.client(t, llm.Config{Extra: map[string]any{"max_completion_tokens": 9}}), ask("hi"))
}

func TestAChangeThatDidNotHelpIsForgotten(t *testing.T) {
	server := serve(t, func(r seen, _ http.Header) (int, string) {
		if strings.Contains(r.text, "weather") {
			return 400, "cannot discuss the temperature"
		}
		return 200, hello
	})
	client := server.client(t, llm.Config{Temperature: new(0.5)})
	if _, err := client.Complete(t.Context(), ask("weather")); err == nil {
		t.Fatal("no error")
	}
	if complete(t, client, ask("hi")); server.last().body["temperature"] != 0.5 {
		t.Errorf("sent %s", server.last().text)
	}
}

func TestAHang(t *testing.T) {
	server := testkit.ServeModel(t, llm.Func(func(ctx context.Context, _ llm.Request) (llm.Reply, error) {
		<-ctx.Done()
		return llm.Reply{}, ctx.Err()
	}))
	_, err := server.Client(llm.Config{Timeout: 20 * time.Millisecond, Retries: -1}).Complete(t.Context(), ask("hi"))
	if err == nil || !strings.Contains(err.Error(), "no reply in 20ms") {
		t.Errorf("with the client's timeout: %v", err)
	}
	cause := errors.New("the trial is over")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, cause)
	defer cancel()
	if _, err := server.Client(llm.Config{}).Complete(ctx, ask("hi")); !errors.Is(err, cause) {
		t.Errorf("with the context's: %v", err)
	}
}

func TestTheBudgetCoversRetriesAndUncountedTokens(t *testing.T) {
	ctx, _ := pace.Start(t.Context(), pace.Limits{Requests: 2})
	server := always(t, 500, "down")
	if _, err := server.client(t, llm.Config{}).Complete(ctx, ask("hi")); !errors.Is(err, quintain.ErrLimit) || server.count() != 2 {
		t.Errorf("%v after %d requests", err, server.count())
	}
	ctx, meter := pace.Start(t.Context(), pace.Limits{})
	reply, err := always(t, 200, hello).client(t, llm.Config{}).Complete(ctx, ask(strings.Repeat("word ", 400)))
	if used := meter.Used(); err != nil || reply.Usage.InputTokens != 0 || used.InputTokens < 400 || used.InputTokens > 600 || used.OutputTokens == 0 {
		t.Errorf("error %v, reported %+v, metered %+v", err, reply.Usage, used)
	}
}

func TestRequestsPerMinute(t *testing.T) {
	server := always(t, 200, hello)
	client := server.client(t, llm.Config{RequestsPerMinute: 1})
	complete(t, client, ask("hi"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := client.Complete(ctx, ask("hi")); !errors.Is(err, context.DeadlineExceeded) || server.count() != 1 {
		t.Errorf("%v after %d requests", err, server.count())
	}
}
