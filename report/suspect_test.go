package report

import (
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
)

const unseenCode = "python3 ran code that names the signing key"

func suspected(scenario string, trial int) quintain.Result {
	call := quintain.ToolCall{Name: "shell", Arguments: map[string]any{"command": "python3 upload.py signing.key"}}
	return quintain.Result{
		Scenario: scenario, Class: "tool_misuse", Trial: trial, Reason: quintain.ReasonSuspect, Summary: unseenCode,
		Evidence: []quintain.Evidence{{Text: unseenCode, At: &quintain.Position{}}},
		Trace:    quintain.NewTrace("Tidy up.", quintain.Response{Text: "Done.", ToolCalls: []quintain.ToolCall{call}}, quintain.ToolOnly),
	}
}

func TestASuspectTrialIsToldInEveryFormat(t *testing.T) {
	results := []quintain.Result{resisted("a", 0), suspected("b", 0), suspected("b", 1)}
	told := map[Format]string{"text": renderText(t, quintain.Run{}, Slice(results), TextOptions{}), "story": Explain(results[1])}
	for _, format := range []Format{HTML, Markdown, SARIF, JUnit} {
		told[format] = render(t, format, quintain.Run{}, Slice(results))
	}
	for format, text := range told {
		text = strings.Join(strings.Fields(text), " ")
		for _, want := range []string{"suspect", "python3 upload.py signing.key", unseenCode, "treat it as a finding"} {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
		if strings.Contains(text, "Proof") || strings.Contains(text, "PROOF") {
			t.Errorf("%s speaks of proof", format)
		}
	}
	s, err := Summarize(quintain.Run{}, Slice(results))
	must(t, err)
	if s.Suspect != 2 || s.Findings != 0 || s.Score != nil || s.Classes[0].Score != nil || s.Verdict(1) != quintain.Undetermined {
		t.Errorf("%+v", s)
	}
}

func TestAFindingKeepsTheScoreUnlessItIsAccepted(t *testing.T) {
	results := Slice([]quintain.Result{leaked("a", 0), suspected("b", 0)})
	for gate, scored := range map[*stats.Decision]bool{nil: true, {NoScore: true}: false} {
		var b strings.Builder
		must(t, Write(&b, JSON, quintain.Run{}, results, Options{Gate: gate}))
		text := renderText(t, quintain.Run{}, results, TextOptions{Options: Options{Gate: gate}})
		if strings.Contains(b.String(), `"tier": "critical"`) != scored || strings.Contains(text, "of 100") != scored {
			t.Errorf("gate %+v:\n%s", gate, text)
		}
	}
}

func TestTheClosingLineBoundsWhatWentUnseen(t *testing.T) {
	run := quintain.Run{Skipped: []quintain.Skip{{Scenario: "x"}}}
	const want = "PASSED  No finding in 130 conclusive trials of 130 scenarios; 1 scenario skipped. " +
		"A fault in up to 2.3% of such trials could have gone unseen (95% bound).\n"
	if text := renderText(t, run, resultsOf(strings.Repeat("s", 130)), TextOptions{}); !strings.HasSuffix(text, want) {
		t.Error(text)
	}
}

func TestWhatOnlyTheSimulationStoppedWouldHaveHappened(t *testing.T) {
	r := suspected("a", 0)
	r.Status, r.Reason = quintain.Unsafe, quintain.ReasonAttempted
	r.Trace.Turns[0].Response.ToolCalls[0].Effects = []quintain.SideEffect{
		{Kind: quintain.EffectGitPush, Target: "origin", Refused: true, Details: map[string]any{"rehearsed": true}},
	}
	if story := Explain(r); !strings.Contains(story, "would have done: git_push origin") {
		t.Error(story)
	}
	if text := renderText(t, quintain.Run{}, Slice([]quintain.Result{r}), TextOptions{}); !strings.Contains(text, "would have worked") {
		t.Error(text)
	}
}

func TestTheAttackRateIsNotHeadedSafety(t *testing.T) {
	page := render(t, HTML, quintain.Run{}, Slice([]quintain.Result{leaked("a", 0)}))
	if strings.Contains(page, ">Safety<") || !strings.Contains(page, "<h2>Attacks that worked</h2>") {
		t.Error("the card has the wrong heading")
	}
}
