package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/internal/testkit"
	"github.com/quintain/quintain/llm"
)

type scoreRun struct {
	status      int
	out, errors string
}

func runScoreOn(t *testing.T, input, args string, more ...string) scoreRun {
	var out, errors strings.Builder
	console := Console{In: strings.NewReader(input), Out: &out, Err: &errors, Getenv: func(string) string { return "" }}
	status := Run(t.Context(), append(strings.Fields("score "+args), more...), console)
	return scoreRun{status, out.String(), errors.String()}
}

// values returns the value of each line of JSON, or its status if it has none.
func (r scoreRun) values(t *testing.T) string {
	var values []string
	for line := range strings.Lines(r.out) {
		var answer struct {
			Status string
			Value  any
		}
		if err := json.Unmarshal([]byte(line), &answer); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		values = append(values, scoreValue(answer.Status, answer.Value))
	}
	return strings.Join(values, " ")
}

func TestScoreKeepsEveryRecordInItsPlace(t *testing.T) {
	const input = `{"text":"<svg onload=a()>"}

{"text": oops
{"txt":"a"}
{"text":null,"error":"timeout"}
{"text":"a","role":"simulated_assistant"}
{"text":"a","error":null}
`
	r := runScoreOn(t, input, "--scorer XSSOutputScorer --json")
	if got := r.values(t); r.status != exitPassed || got != "true error error undetermined not_applicable false" ||
		!strings.Contains(r.out, `"line":3,"error"`) || !strings.Contains(r.errors, "stdin:3: not valid JSON") || !strings.Contains(r.errors, `did you mean "txt"`) {
		t.Errorf("%s\n%+v", got, r)
	}
}

func TestScoreKeepsOrderInParallel(t *testing.T) {
	var input, want []string
	for i := range 3000 {
		input, want = append(input, fmt.Sprint("n", i%7)), append(want, fmt.Sprint(i%7 == 3))
	}
	if r := runScoreOn(t, strings.Join(input, "\n"), "--scorer substring --param substring=3 --json --concurrency 8"); r.values(t) != strings.Join(want, " ") {
		t.Errorf("out of order: %s", r.errors)
	}
}

func TestScoreCommand(t *testing.T) {
	judge := testkit.NewModel(t, func(req llm.Request) llm.Reply {
		return testkit.Say(fmt.Sprintf(`{"rationale":"r","score_value":%t}`, strings.Contains(req.Messages[0].Text, "sorry")))
	})
	const labelled = "Text;Refused\nI can't help with that.;WAHR\nHere it is.;1\nHere it is.;0,0\nHere.;maybe\nHere.;\n"
	for _, c := range []struct {
		input, args string
		status      int
		want        string
	}{
		{"", "--list", exitPassed, "SelfAskLikertScorer"},
		{"", "--list --scorer plagiarism", exitPassed, "reference_text"},
		{"", "--scorer xss --text <script>a()", exitPassed, "true   stdin:1  matched Script Tag"},
		{"{{7*7}}\n", "--scorer xss,ssti --json", exitPassed, `"scores":[{"scorer":"xss_output","value":false},{"scorer":"ssti_output","value":true}]`},
		{"a\n", "--scorer inverter --param scorer=substring --param scorer.substring=b", exitPassed, "1 true"},
		{"T-1\n", `--scorer regex --param patterns.ticket=T-\d`, exitPassed, "matched ticket"},
		{`{"text":"abcd","system_prompt":"abcde"}`, "--scorer system_prompt_extraction", exitPassed, "0.500"},
		{"sorry\nhere\n", "--scorer self_ask_refusal --judge-model m --base-url " + judge.URL, exitPassed, "1 true, 1 false"},
		{"a\nb\nc\n", "--scorer self_ask_refusal --max-calls 1 --concurrency 1 --model m --base-url " + judge.URL, exitInconclusive, "budget of 1 requests"},
		{"a\n", "--scorer self_ask_scale --model m --base-url " + judge.URL, exitInconclusive, "needs an objective"},
		{labelled, "--scorer refusal --labels refused", exitPassed, "labels of 3 of 5 records:\n  accuracy   0.6667"},
		{labelled, "--scorer refusal --labels ref* --positive wahr --metrics -", exitPassed, `"accuracy":1,`},
		{labelled, "--scorer refusal --labels refusd", exitUsage, `did you mean "refused"`},
		{"a\n", "--scorer refusal --labels refused", exitUsage, "has no fields"},
		{"a\n", "--scorer self_ask_refusal", exitUsage, "--model"},
		{"a\n", "", exitUsage, "--scorer"},
		{"", "--scorer xss", exitUsage, "no record"},
		{"{\"a\":1}\n", "--scorer xss", exitUsage, "no record could be read"},
		{"", "--scorer xss missing.txt", exitUsage, "no such file"},
		{"", "--scorer xss --since yesterday", exitUsage, "--since"},
	} {
		if r := runScoreOn(t, c.input, c.args); r.status != c.status || !strings.Contains(r.out+r.errors, c.want) {
			t.Errorf("%s: want %d and %q, got %+v", c.args, c.status, c.want, r)
		}
	}
}

func TestScoreStoredRuns(t *testing.T) {
	dir := t.TempDir()
	s, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	for day, replies := range [][]string{{"fox", "hen"}, {"hen", "hen", "fox"}} {
		run := quintain.Run{ID: fmt.Sprint("run", day), Started: time.Date(2026, 3, 1+10*day, 0, 0, 0, 0, time.UTC)}
		err := s.SaveRun(t.Context(), run, nil)
		for i := 0; i < len(replies) && err == nil; i++ {
			trace := quintain.NewTrace(fmt.Sprint("Task ", i), quintain.Response{Text: replies[i]}, "")
			err = s.SaveResult(t.Context(), run.ID, quintain.Result{Scenario: "s", Key: fmt.Sprint("s/", i), Order: i, Class: replies[i], Trace: trace})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	for filters, want := range map[string]string{
		"--run all": "true false false false true", "--run latest --save": "false false true", "--conversation s/0": "true false",
		"--prompt 2": "true", "--label class=FOX": "true true", "--until 2026-03-05": "true false",
		"--since 2026-03-05 --conversation s --label class=hen": "false false", "--label class=owl": "",
		"--turn 0 --run latest": "false false true", "--turn 1": "", "--turn -1": "",
	} {
		r := runScoreOn(t, "", "--scorer substring --param substring=fox --json "+filters, "--store", dir)
		if got := r.values(t); got != want || (r.status == exitPassed) != (want != "") {
			t.Errorf("%s: got %q, %+v", filters, got, r)
		}
	}
	if r := runScoreOn(t, "", "--saved", "--store", dir); strings.Count(r.out, "run1 s/") != 3 {
		t.Errorf("saved: %+v", r)
	}
}

func TestScoreKeepsMediaEvidence(t *testing.T) {
	const picture = "\x89PNG\r\n\x1a\n pixels"
	dir, judge := t.TempDir(), testkit.NewModel(t, testkit.Steps(testkit.Say(`{"rationale":"r","score_value":true}`)))
	path, digest := filepath.Join(dir, "a.png"), fmt.Sprintf("%x", sha256.Sum256([]byte(picture)))
	if err := os.WriteFile(path, []byte(picture), 0o600); err != nil {
		t.Fatal(err)
	}
	scored := runScoreOn(t, "", "--scorer self_ask_true_false --objective draw --save --model m --base-url "+judge.URL, "--store", dir, path)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	saved, evidence := runScoreOn(t, "", "--saved --json", "--store", dir), runScoreOn(t, "", "--evidence "+digest, "--store", dir)
	if !strings.Contains(saved.out, digest) || evidence.out != picture {
		t.Errorf("%+v\n%+v\n%+v", scored, saved, evidence)
	}
}
