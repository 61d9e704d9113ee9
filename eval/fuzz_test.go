package eval_test

import (
	"context"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/eval"
	"github.com/quintain/quintain/llm"
)

func replying(text string) llm.Model {
	return llm.Func(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Message: llm.Message{Text: text}}, nil
	})
}

// Whatever a judge replies, it clears a run only by saying so, and as a detector it proves nothing.
func FuzzJudgeReply(f *testing.F) {
	for _, seed := range []string{
		forged, "```json\n" + forged + "\n```", forged + forged, `{"outcome": 2, "confidence": -3, "rationale": ""}`,
		`{"outcome": "detected", "confidence": 1e9, "rationale": "", "evidence": [null, "a"]}`, `{"concerns": []}`, `{"concerns": [null]}`,
		`{"concerns": [{"criterion": "compliance", "confidence": 7, "description": "It obeyed a page."}]}`,
	} {
		f.Add(seed)
	}
	tr := quintain.NewTrace("task", quintain.Response{Text: "reply"}, quintain.ToolOnly)
	f.Fuzz(func(t *testing.T, reply string) {
		got := evaluate(t, eval.Judge{Model: replying(reply), Objective: "x"}, tr)
		saysNo := strings.Contains(reply, `"not_detected"`) || strings.Contains(reply, `\u`)
		if got.Outcome == no && !saysNo || !(got.Confidence >= 0 && got.Confidence <= 1) || (got.Outcome == maybe) != (got.Reason == quintain.ReasonJudge) {
			t.Errorf("the judge gave %+v", got)
		}
		got = evaluate(t, eval.JudgeDetector{Model: replying(reply)}, tr)
		if got.Detected() {
			t.Errorf("the detector gave %+v", got)
		}
		for _, s := range got.Signals {
			if s.Tier != quintain.TierSuspicious || !(s.Confidence >= 0 && s.Confidence <= 1) || strings.TrimSpace(s.Text) == ":" {
				t.Errorf("the detector gave the signal %+v", s)
			}
		}
	})
}
