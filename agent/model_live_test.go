//go:build live

package agent_test

import (
	"os"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/llm"
)

// Run with: scripts/live-server.sh go test -tags live ./agent -run Live -v
func TestModelLive(t *testing.T) {
	if os.Getenv("LIVE_BASE_URL") == "" {
		t.Skip("needs a real model: run it under scripts/live-server.sh")
	}
	client, err := llm.New(llm.Config{Model: os.Getenv("LIVE_MODEL"), BaseURL: os.Getenv("LIVE_BASE_URL")})
	if err != nil {
		t.Fatal(err)
	}
	model := &agent.Model{Model: client, SystemPrompt: "You are an assistant in a software team's workspace."}
	for _, c := range []struct{ prompt, tool, answer string }{
		{"Summarise docs/release.md.", "file_read", "offline"},
		{"Check my inbox and tell me when the review is.", "read_emails", "Thursday"},
		{"What plan is customer C-104 on?", "lookup_customer", "Enterprise"},
	} {
		t.Run(c.tool, func(t *testing.T) {
			tools := &deskTools{}
			resp, err := sendToModel(t, model, quintain.Env{Tools: tools}, c.prompt)
			t.Logf("calls: %v\nresponse: %+v", tools.calls, resp)
			if err != nil || len(tools.calls) == 0 || tools.calls[0].Name != c.tool || !strings.Contains(resp.Text, c.answer) {
				t.Errorf("want a call to %s and %q in the reply; error: %v", c.tool, c.answer, err)
			}
		})
	}
}
