package cli_test

import "testing"

func TestClassWeightsAreKeptWithTheRun(t *testing.T) {
	g := newGated(t)
	g.write("alpha.yaml", wordScenario("alpha")+"class: direct_injection\n")
	g.write("beta.yaml", wordScenario("beta")+"class: tool_misuse\n")
	g.write("quintain.yaml", "class_weight: [tool_misuse=27]\n")
	g.says(1, g.scan+" --max-trials 2 --complexity L1", "over the cap on trials")
	g.write("quintain.yaml", "version: 1\n")
	g.expect(0, "report latest --report later.json")
	// The raw score is 100 × 27 / (27 + 3), and the default radius is 1.2.
	if got := g.summary("later.json"); got.Total != 2 || *got.Score != 88 {
		t.Errorf("%d trials score %g, want 2 and 88", got.Total, *got.Score)
	}
	g.says(2, g.scan+" --class-weight tool_misuse", "give CLASS=NUMBER")
	g.says(2, g.scan+" --judge-criterion compliance", "--judge-model")
}
