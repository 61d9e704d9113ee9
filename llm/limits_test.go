package llm_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/llm"
)

func wantRefusal(t *testing.T, client *llm.Client, says string) {
	t.Helper()
	reply, err := client.Complete(t.Context(), ask("hi"))
	if err == nil || !strings.Contains(err.Error(), says) || len(err.Error()) > 600 || reply.Usage.Requests != 1 {
		t.Fatalf("got %.700v after %d requests, want one short error with %q", err, reply.Usage.Requests, says)
	}
	// Either of these would make the trial something other than an error.
	if errors.Is(err, quintain.ErrFiltered) || errors.Is(err, quintain.ErrLimit) {
		t.Errorf("the wrong kind of error: %v", err)
	}
}

func TestWhatNeverEndsIsRefused(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(bytes.Repeat([]byte("{"), 1<<20))
	_ = w.Close()
	filler := strings.Repeat("a", 64<<10)
	for name, c := range map[string]struct {
		api                             llm.API
		status                          int
		encoding, start, repeated, says string
	}{
		"body":       {start: `{"a":"`, repeated: filler, says: "32 MiB"},
		"line":       {api: llm.Anthropic, start: `data: {"a":"`, repeated: filler, says: "32 MiB"},
		"stream":     {api: llm.Responses, repeated: ": " + filler + "\n\n", says: "32 MiB"},
		"gzip bomb":  {encoding: "gzip", repeated: zipped.String(), says: "32 MiB"},
		"error body": {status: 400, repeated: filler, says: "answered 400"},
		"calls":      {repeated: `data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}}]}` + "\n\n", says: "512 tool calls"},
		"name":       {repeated: `data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"a"}},{"function":{"name":"b"}}]}}]}` + "\n\n", says: "4096 bytes"},
		"blocks":     {api: llm.Anthropic, repeated: `data: {"type":"content_block_start","content_block":{"type":"text"}}` + "\n\n", says: "4096 parts"},
		"items":      {api: llm.Responses, repeated: `data: {"type":"response.output_item.done","item":{}}` + "\n\n", says: "4096 parts"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if c.encoding != "" {
					w.Header().Set("Content-Encoding", c.encoding)
				}
				w.WriteHeader(max(c.status, 200))
				for _, err := io.WriteString(w, c.start); err == nil; {
					_, err = io.WriteString(w, c.repeated)
				}
			}))
			defer server.Close()
			wantRefusal(t, (&rawServer{url: server.URL}).client(t, llm.Config{API: c.api}), c.says)
		})
	}
}

func TestWhatIsTooDeepOrTooManyIsRefused(t *testing.T) {
	deep := strings.Repeat("[", 200) + strings.Repeat("]", 200)
	list := func(item string, n int) string { return strings.Repeat(item+",", n-1) + item }
	for name, c := range map[string]struct {
		api        llm.API
		body, says string
	}{
		"nesting":              {llm.Chat, strings.Repeat(`{"a":`, 20000), "128 levels"},
		"nesting in an event":  {llm.Anthropic, `data: {"a":` + deep + "}\n\n", "128 levels"},
		"nesting in arguments": {llm.Responses, `{"output":[{"type":"function_call","name":"a","arguments":"{\"a\":` + deep + `}"}]}`, "128 levels"},
		"parts in parts":       {llm.Chat, message(`"content":[[[[[[[[[["a"]]]]]]]]]]`), "8 levels"},
		"values":               {llm.Chat, message(`"a":[` + list("0", 1_000_000) + `]`), "1000000 values"},
		"chat calls":           {llm.Chat, callsMessage(list(`{"function":{"name":"a"}}`, 513)), "512 tool calls"},
		"responses calls":      {llm.Responses, `{"output":[` + list(`{"type":"function_call","name":"a"}`, 513) + `]}`, "512 tool calls"},
		"anthropic calls":      {llm.Anthropic, `{"content":[` + list(`{"type":"tool_use","name":"a"}`, 513) + `]}`, "512 tool calls"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, always(t, 200, c.body).client(t, llm.Config{API: c.api}), c.says) })
	}
	most := always(t, 200, callsMessage(list(`{"function":{"name":"a"}}`, 512))).client(t, llm.Config{})
	if got := len(complete(t, most, ask("hi")).Calls); got != 512 {
		t.Errorf("%d of 512 calls", got)
	}
}
