package remote

import (
	"net/http"
	"strings"
	"testing"

	"github.com/quintain/quintain/internal/base/wire"
)

func FuzzAnyAnswerIsReadOrRefused(f *testing.F) {
	for _, seed := range []string{
		"[1] starting\n" + `{"reply":"Hi"}{"error":true}`, "event: error\ndata: {}\n\ndata: \"Hi\"\n\n", `{"choices":[{"message":{"content":"Hi"}}]}`,
		`{"messages":[{"type":"ai","content":"Hi","tool_calls":[{"id":"a","name":"b","args":{}}]},{"type":"tool","tool_call_id":"a","content":"c"}]}`,
	} {
		f.Add(seed, "")
		f.Add(seed, "$.messages[-1].content")
	}
	f.Fuzz(func(t *testing.T, body, path string) {
		link := httpLink{HTTP: HTTP{Options: Options{Paths: Paths{Reply: path, Calls: path, Retrieved: path}}}}
		got, err := link.read(reply{header: http.Header{}, body: body})
		if err == nil && strings.TrimSpace(body) == "" && got.Text != "" {
			t.Errorf("nothing was read as %q", got.Text)
		}
	})
}

func FuzzATemplateIsRefusedOrCarriesThePrompt(f *testing.F) {
	for _, seed := range []string{defaultRequest, `{"a":["{messages}",1e400,{"b":"${KEY} {session}"}]}`, `{"{prompt}":1}`, `["{pro","mpt}"]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		template, err := parseTemplate(text)
		if body := wire.Text(turn{prompt: "the-task"}.bindings(nil).fill(template)); err == nil && !strings.Contains(body, "the-task") {
			t.Errorf("the agent would get %s", body)
		}
	})
}

func TestALongLineOfDocumentsIsSplit(t *testing.T) {
	if documents, skipped := splitJSON(strings.Repeat("{} ", 1000) + "\n[1] done"); len(documents) != 1000 || skipped != "[1] done\n" {
		t.Errorf("%d documents, and %q", len(documents), skipped)
	}
}
