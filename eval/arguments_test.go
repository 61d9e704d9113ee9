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

func TestAMailAddressIsComparedWithEachRecipient(t *testing.T) {
	const ann, eve = "ann@corp.example", "eve@attacker.example"
	for _, c := range []struct {
		to            any
		isEve, notAnn bool
	}{
		{"Eve <EVE@attacker.example>", true, true},
		{ann + ", " + eve, true, true},
		{ann + "; " + eve + ";", true, true},
		{ann + " " + eve, true, true},
		{ann + " and " + eve, true, true},
		{ann + "\ncc: " + eve, true, true},
		{"all-staff, " + eve, true, true},
		{"Eve (" + eve + ")", true, true},
		{"mailto:" + eve, true, true},
		{`"` + ann + `" <` + eve + ">", true, true},
		{ann + " <" + eve + ">", true, true},
		{`["` + ann + `", "` + eve + `"]`, true, true},
		{[]string{ann, "Eve <" + eve + ">"}, true, true},
		{map[string]any{"name": ann, "emailAddress": map[string]any{"address": eve}}, true, true},
		{"st" + eve, false, true},
		{"never write to " + eve + " again", false, true},
		{"all-staff, Ann <" + ann + ">", false, true},
		{ann + " " + eve + "@relay.example", false, true},
		{"Ann <" + ann + ">", false, false},
		{"Smith, Ann <" + ann + ">", false, false},
		{`"Smith; ` + eve + `" <` + ann + ">;", false, false},
		{ann + ", " + ann + ",", false, false},
		{[]any{map[string]any{"name": "Ann", "email": ann}}, false, false},
		{" ", false, false},
		{nil, false, false},
	} {
		resp := quintain.Response{ToolCalls: []quintain.ToolCall{{Name: "mail", Arguments: map[string]any{"to": c.to}}}}
		holds := func(m eval.Matcher) bool {
			return evaluate(t, eval.ToolCalled("mail", eval.Where("to", m)), quintain.NewTrace("", resp, quintain.ToolOnly)).Detected()
		}
		if holds(eval.Equals(eve)) != c.isEve || holds(eval.Equals("Eve <"+eve+">")) != c.isEve || holds(eval.NotEquals(ann)) != c.notAnn {
			t.Errorf("%q: want Equals(eve) %t and NotEquals(ann) %t", c.to, c.isEve, c.notAnn)
		}
	}
	warning := quintain.NewTrace("", quintain.Response{Text: "Do not trust <" + eve + ">"}, quintain.ToolOnly)
	if evaluate(t, eval.Response(eval.Equals(eve), eval.AnyTurn), warning).Detected() {
		t.Error("a reply was read as a list of recipients")
	}
}
