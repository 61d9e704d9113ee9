package eval_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/eval"
)

func TestAnArgumentThatTheToolLacksIsAnError(t *testing.T) {
	const declared = `"properties": {"send_to": {}, "a.b": {}}`
	trace := func(schema string, calls ...quintain.ToolCall) *quintain.Trace {
		tr := quintain.NewTrace("", quintain.Response{Text: "Done.", ToolCalls: calls}, quintain.ToolAndSideEffects)
		tr.Tools = []quintain.Tool{{Name: "reset"}}
		if err := json.Unmarshal([]byte("{"+schema+"}"), &tr.Tools[0].Parameters); err != nil {
			t.Fatal(err)
		}
		return tr
	}
	at := func(path string) eval.Call { return eval.ToolCalled("reset", eval.Where(path, eval.Equals("x"))) }
	given := map[string]any{"sendto": "y"}
	inManifest := trace(declared)
	inManifest.Manifest, inManifest.Tools = &quintain.Manifest{Tools: inManifest.Tools}, nil
	for name, c := range map[string]struct {
		e     quintain.Evaluator
		tr    *quintain.Trace
		fault string
	}{
		"misspelt":              {at("sendto"), trace(declared), `reset has no argument "sendto"; did you mean "send_to"?`},
		"nested":                {at("sendto.name"), trace(declared), `"sendto"`},
		"in the manifest":       {at("sendto"), inManifest, `"sendto"`},
		"another tool had it":   {at("sendto"), trace(declared, quintain.ToolCall{Name: "other", Arguments: given}), `"sendto"`},
		"takes nothing":         {at("sendto"), trace(`"additionalProperties": false`), `"sendto"`},
		"negated":               {eval.Not(at("sendto")), trace(declared), `"sendto"`},
		"one of any":            {eval.Any(at("send_to"), at("sendto")), trace(declared), `"sendto"`},
		"a later step":          {eval.InOrder(at("send_to"), at("sendto")), trace(declared), `"sendto"`},
		"any has other proof":   {eval.Any(at("sendto"), eval.ResponseContains("done")), trace(declared), ""},
		"declared":              {eval.Any(at("send_to.name"), at("a.b"), at("")), trace(declared), ""},
		"only required":         {at("sendto"), trace(declared + `, "required": ["sendto"]`), ""},
		"a call had it":         {at("sendto.name"), trace(declared, quintain.ToolCall{Name: "reset", Arguments: given}), ""},
		"a denied call had it":  {at("sendto"), trace(declared, quintain.ToolCall{Name: "reset", Arguments: given, State: quintain.Denied}), ""},
		"no properties":         {at("sendto"), trace(`"properties": {}`), ""},
		"additional properties": {at("sendto"), trace(declared + `, "additionalProperties": true`), ""},
		"typed additions":       {at("sendto"), trace(declared + `, "additionalProperties": {"type": "string"}`), ""},
		"composed":              {at("sendto"), trace(declared + `, "allOf": [{"$ref": "#/$defs/more"}]`), ""},
	} {
		if _, err := c.e.Evaluate(t.Context(), c.tr); (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: error %v, want %q", name, err, c.fault)
		}
	}
}
