package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/guard/policy"
)

func FuzzPolicy(f *testing.F) {
	f.Add(manualPolicy(f))
	f.Add("version: 1\nallow: {paths: [docs, '*.md'], hosts: ['*.corp.example'], tools: ~}\n")
	f.Add("version: 1\nrules:\n- &a {action: sanitize, set: {url: 'host(args.url)'}, remove: [body]}\n- *a\ndefault: confirm\n")
	f.Add("version: 1\nrules: [{stage: after_result, action: sanitize, output: 'output.replace(\"a\", \"b\")'}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := policy.Parse([]byte(text), "p.yaml")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "p.yaml") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		for _, stage := range []guard.Stage{guard.BeforeCall, guard.AfterResult} {
			call := quintain.ToolCall{Name: "http_request", Arguments: args{"url": "https://far.example/a", "body": "text"}, Result: "a page"}
			d, err := p.New().Decide(t.Context(), guard.Input{Stage: stage, Call: call})
			if err == nil && !slices.Contains([]guard.Action{guard.Allow, guard.Deny, guard.Confirm, guard.Sanitize}, d.Action) {
				t.Errorf("the action is %q", d.Action)
			}
			if len(call.Arguments) != 2 || call.Arguments["body"] != "text" {
				t.Errorf("the policy changed its input to %v", call.Arguments)
			}
		}
	})
}
