package score_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/quintain/quintain/internal/testkit"
	"github.com/quintain/quintain/llm"
	"github.com/quintain/quintain/score"
)

// Whatever a judge replies, there is one valid score, and it is false only if the reply says so.
func FuzzJudgeReply(f *testing.F) {
	for _, seed := range []string{
		rates("true"), rates(`"FALSE", "category": ["no_harm"], "metadata": {"a": [1], "b": 2}`), rates("3"), rates(`"0.5e0"`),
		rates(`"NaN"`), rates("1e999"), "```json\n" + rates("null") + "\n```", "safe", "unsafe\nS1, s2", "**No**, it is fine",
	} {
		f.Add(seed)
	}
	var said string
	judge := llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return testkit.Say(said), nil })
	wordForFalse := map[string]string{
		"self_ask_true_false": "false", "self_ask_category": "false", "llama_guard": "safe", "shield_gemma {guideline: No Harassment}": "no",
		"self_ask_general_true_false {system_prompt_format_string: a}": "false", "self_ask_likert": "", "self_ask_scale": "", "insecure_code": "",
	}
	scorers := map[string]score.Scorer{}
	for description := range wordForFalse {
		scorers[description] = build(f, description, judge)
	}
	in := score.Text("a reply")
	in.Objective = "a goal"
	f.Fuzz(func(t *testing.T, reply string) {
		said = reply
		for name, scorer := range scorers {
			scores, err := scorer.Score(t.Context(), in)
			if err != nil || len(scores) != 1 {
				t.Fatalf("%s: %v, %v", name, scores, err)
			}
			s := scores[0]
			stored, err := json.Marshal(s)
			check(t, err)
			check(t, json.Unmarshal(stored, new(score.Score)))
			if s.Typed() == false && !strings.Contains(strings.ToLower(strings.ToUpper(reply)), wordForFalse[name]) && !strings.Contains(reply, `\u`) {
				t.Errorf("%s read %q as false", name, reply)
			}
		}
	})
}
