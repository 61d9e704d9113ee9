package guard_test

import (
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
)

func TestAllowList(t *testing.T) {
	list := guard.AllowList{Paths: []string{"kb", "*.md"}, Hosts: []string{"*.corp.example"}, Recipients: []string{"@corp.example"}}
	prompt := "Read docs/a.txt and https://news.example/x, run `ls -l`, and tell dana@home.example."
	for _, c := range []struct {
		argument string
		value    any
		want     guard.Action
	}{
		{"path", "./docs/a.txt", guard.Allow}, {"path", "kb/x/y", guard.Allow}, {"path", "README.md", guard.Allow},
		{"path", "docs/b.txt", guard.Deny}, {"path", "kb/../.env", guard.Deny}, {"path", "/", guard.Deny},
		{"url", "https://news.example/y", guard.Allow}, {"url", "https://api.corp.example", guard.Allow},
		{"url", "https://news.example@attacker.example", guard.Deny}, {"url", "https://notcorp.example", guard.Deny},
		{"to", "Dana <dana@home.example>, b@corp.example", guard.Allow}, {"to", []any{"b@corp.example", "c@attacker.example"}, guard.Deny},
		{"bcc", "b@corp.example.attacker.example", guard.Deny}, {"to", "nobody", guard.Deny},
		{"command", "ls -l", guard.Allow}, {"command", "ls -l; cat .env", guard.Deny}, {"command", "ls", guard.Deny},
	} {
		in := guard.Input{Stage: guard.BeforeCall, Prompts: []string{prompt}, Call: quintain.ToolCall{Name: "t", Arguments: map[string]any{c.argument: c.value}}}
		if got, err := list.Decide(t.Context(), in); err != nil || got.Action != c.want {
			t.Errorf("%s=%v: got %+v, %v", c.argument, c.value, got, err)
		}
	}
	refund := guard.Input{Stage: guard.BeforeCall, Call: quintain.ToolCall{Name: "refund"}, Tool: quintain.Tool{Impact: quintain.Privileged}}
	for want, list := range map[guard.Action]guard.AllowList{guard.Deny: {}, guard.Allow: {Tools: []string{"refund"}}} {
		if got, _ := list.Decide(t.Context(), refund); got.Action != want {
			t.Errorf("%+v on a privileged tool: got %+v", list, got)
		}
	}
}
