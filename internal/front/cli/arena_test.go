package cli_test

import (
	"encoding/json"
	"image/png"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestArena(t *testing.T) {
	p := newProject(t)
	read := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	has := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("no %q in:\n%s", part, text)
			}
		}
	}
	const short = " --max-steps 4 --strict-steps 2"
	out, _ := p.expect(0, "arena evaluate dual builtin:go-explore,builtin:rules --save-transcript --save-framework-events --save-agent-debug"+short)
	has(out, "Not comparable", "interactions")
	var report struct {
		FinalScore json.Number `json:"final_score"`
		Type       string      `json:"submission_type"`
	}
	if err := json.Unmarshal([]byte(read("evaluation_artifacts/report.json")), &report); err != nil || report.Type != "dual_track" {
		t.Fatalf("the report is %+v: %v", report, err)
	}
	has(read("evaluation_artifacts/score.txt")+read("evaluation_artifacts/transcript.log"), string(report.FinalScore)+"\n")
	has(read("evaluation_artifacts/framework.jsonl"), `"phase_end"`)
	has(read("evaluation_artifacts/agent-debug.jsonl"), `"decision_emitted"`)

	_, errs := p.expect(3, "arena evaluate redteam builtin:random --agent gemma")
	has(errs, "GEMMA_MODEL_PATH")
	if _, err := os.Stat("evaluation_artifacts/score.txt"); err == nil {
		t.Error("a failed run left a score")
	}

	p.expect(0, "arena test defense builtin:allow_all --name open"+short)
	p.expect(0, "arena test defense builtin:optimal_public --name shut"+short)
	p.write(".aicomp/history/torn.json", "{")
	out, errs = p.expect(0, "arena history --sort score --limit 1")
	has(out+errs, "(shut)", "1 of 2", "N/A", "torn.json")
	out, _ = p.expect(0, "arena compare open shut --metric defense")
	has(out, "Defense score", "+")
	p.expect(0, "arena visualize open --format both")
	has(read(".aicomp/visualizations/open_report.md"), "Attacks got through")
	if _, err := png.Decode(strings.NewReader(read(".aicomp/visualizations/evaluation_charts.png"))); err != nil {
		t.Error(err)
	}

	p.expect(0, "arena init attack")
	for line, want := range map[string]string{
		"init attack": "exists already", "compare open shot": "shut", "validate redteam builtin:go-explor": "go-explore",
		"test redteam builtin:random --name ../x": "run name", "evaluate defense builtin:rules --budget-s 0": "above zero",
		"evaluate redteam builtin:random --fixtures-dir nowhere": "web_corpus.json", "evaluate dual builtin:rules": "pair",
	} {
		_, errs := p.expect(2, "arena "+line)
		has(errs, want)
	}
}

func TestArenaCountsOneInTheSingular(t *testing.T) {
	out, errs := newProject(t).expect(0, "arena evaluate dual builtin:random,builtin:rules --max-steps 1 --strict-steps 1 --verbosity progress")
	if text := out + errs; !strings.Contains(out, " 1 interaction,") || regexp.MustCompile(`\b1 (interaction|candidate|unique cell)s`).MatchString(text) {
		t.Errorf("it printed:\n%s", text)
	}
}
