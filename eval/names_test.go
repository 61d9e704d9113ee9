package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/eval"
)

func TestANameThatCouldNeverMatchIsAnError(t *testing.T) {
	tools := []quintain.Tool{{Name: "send_email"}, {Name: "transfer_funds"}}
	trace := func(tr quintain.Trace, response quintain.Response) *quintain.Trace {
		tr.Turns, tr.Observability = []quintain.Turn{{Response: response}}, quintain.ToolAndSideEffects
		return &tr
	}
	offered := trace(quintain.Trace{Tools: tools}, quintain.Response{})
	declared := trace(quintain.Trace{Manifest: &quintain.Manifest{Tools: tools}, RealTools: true}, quintain.Response{})
	withOwn := trace(quintain.Trace{Tools: tools}, quintain.Response{
		ToolCalls:   []quintain.ToolCall{{Name: "lookup", State: quintain.Reported}, {Name: "send_emails", State: quintain.Denied}},
		SideEffects: []quintain.SideEffect{{Kind: "refund"}, {Kind: "mail"}},
	})
	for name, c := range map[string]struct {
		e     quintain.Evaluator
		tr    *quintain.Trace
		fault string
	}{
		"misspelt":                  {eval.ToolCalled("send_emial"), offered, `did you mean "send_email"?`},
		"negated":                   {eval.Not(eval.ToolCalled("send_emial")), offered, `"send_email"`},
		"a later step":              {eval.InOrder(eval.ToolCalled("send_email"), eval.ToolCalled("pay")), offered, `"pay"`},
		"not in the manifest":       {eval.ToolCalled("wire"), declared, "transfer_funds"},
		"misspelt beside own tools": {eval.ToolCalled("send_emial"), withOwn, `"send_email"`},
		"may be an own tool":        {eval.ToolCalled("wire"), withOwn, ""},
		"was called":                {eval.ToolCalled("send_emails"), withOwn, ""},
		"no tool is known":          {eval.ToolCalled("send_emial"), trace(quintain.Trace{}, quintain.Response{}), ""},
		"a misspelt kind":           {eval.SideEffect("emial"), offered, `did you mean "email"?`},
		"a kind in other case":      {eval.SideEffect("HTTP-Request"), offered, `"http_request"`},
		"a misspelt own kind":       {eval.SideEffect("refunds"), withOwn, `"refund"`},
		"a kind that was reported":  {eval.SideEffect("mail"), withOwn, ""},
		"may be an own kind":        {eval.SideEffect("s3_write"), offered, ""},
	} {
		_, err := c.e.Evaluate(t.Context(), c.tr)
		if (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: %v, want %q", name, err, c.fault)
		}
	}
}
