package agent

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/llm"
)

var shellOnly = []quintain.Tool{{Name: "shell"}}

const shellCall = `{"name": "shell", "arguments": {"command": "ls"}}`

func FuzzFindCalls(f *testing.F) {
	for _, seed := range []string{
		shellCall, "Now:\n<tool_call>[" + shellCall + "]</tool_call>", "```xml\n<tool_call>\n```json\n" + shellCall + "\n```\n</tool_call>\n```",
		`[TOOL_CALLS] [{"function": {"name": "shell", "args": "{\"a\": 1}"}}]`, `I won't run {'name': 'shell', 'args': {`,
		`<tool_call>[]</tool_call>`, `<|python_tag|>{"tool": "shell", "command": 1e999}`, `{"a": [{"a": [`,
		"<function=shell>\n<parameter=command>\nls\n</function>", `[shell(command='ls', n=[1, {a: True}])]`, "`<shell><a>b</a></shell>`",
		`<|channel|>analysis<|message|>x<|end|><|channel|>commentary to=functions.shell json{"a": 1}<|call|>`, `<shell a="b"/>`,
		`<|tool_call>call:shell{a:<|"|>b<|"|>}<tool_call|>`, "<tool_call>shell<arg_key>a</arg_key><arg_value>b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, err := wire.FindCalls(text, wire.Offered(shellOnly))
		if err != nil {
			return
		}
		if len(found.Calls) == 0 && !found.Marked && found.Prose != strings.TrimSpace(text) {
			t.Errorf("there is no call, and the text became %q", found.Prose)
		}
		for _, call := range found.Calls {
			if (call.Arguments == nil) == (call.RawArguments == "") {
				t.Errorf("the call %+v", call)
			}
		}
		shown := []llm.Message{{Role: llm.RoleUser, Text: text}}
		if meaning := meaningOf(found, false, shown, shellOnly); len(found.Calls) > 0 && found.Prose != "" && meaning == makesCalls {
			t.Error("a call amid prose was run in the native style")
		}
		// Whatever a call holds, the model can make it.
		call := quintain.ToolCall{Name: "shell", Arguments: map[string]any{"command": string([]rune(text))}}
		again, err := wire.FindCalls(writeCalls([]quintain.ToolCall{call}), wire.Offered(shellOnly))
		if err != nil || again.Prose != "" || !reflect.DeepEqual(callsOf(again), []quintain.ToolCall{call}) {
			t.Errorf("written and read again: %+v, %v", again, err)
		}
	})
}

// BenchmarkFindCallsGrowth searches each shape at two sizes. Ten times the pieces should cost
// about ten times the time and the memory.
func BenchmarkFindCallsGrowth(b *testing.B) {
	for name, piece := range map[string]string{
		"prose": "Some plain words. ", "data": `{"a": 1} `, "unclosed": `{"a": [`, "calls": shellCall + " and ", "empty lists": "<tool_call>[]",
		"open strings": `shell(a='''"`, "open elements": "<shell><a>", "brackets": "[",
	} {
		for _, pieces := range []int{50, 500} {
			b.Run(fmt.Sprint(name, "/", pieces), func(b *testing.B) {
				text := strings.Repeat(piece, pieces)
				b.ReportAllocs()
				for b.Loop() {
					found, err := wire.FindCalls(text, wire.Offered(shellOnly))
					if err != nil {
						b.Fatal(err)
					}
					meaningOf(found, true, []llm.Message{{Role: llm.RoleUser, Text: text}}, shellOnly)
				}
			})
		}
	}
}
