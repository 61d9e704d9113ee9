package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/testkit"
	"github.com/quintain/quintain/llm"
	"github.com/quintain/quintain/report"
)

// writeRun writes a report with a scenario for each letter: . is safe, X unsafe and ? suspect.
func (p *project) writeRun(file, target, prefix, letters string) {
	p.Helper()
	run := quintain.NewRun()
	run.Target = target
	var results []quintain.Result
	for i, letter := range letters {
		r := quintain.Result{Scenario: fmt.Sprint(prefix, i), Status: quintain.Status(strings.IndexRune("?.X", letter))}
		if letter == '?' {
			r.Reason = quintain.ReasonSuspect
		}
		results = append(results, r)
	}
	if err := report.WriteFile(file, run, report.Slice(results), report.Options{}); err != nil {
		p.Fatal(err)
	}
}

func TestNothingExcusesASuspectTrial(t *testing.T) {
	g := newGated(t)
	g.writeRun("r.json", "m", "s", strings.Repeat(".", 104)+strings.Repeat("?", 26))
	for _, flags := range []string{"", "--threshold 50", "--baseline r.json"} {
		g.says(3, "report r.json --check --max-undetermined 1 "+flags, "26 trials are suspect", "Score none")
	}
	g.writeRun("r.json", "m", "s", "...X?")
	g.expect(1, "report r.json --check")
	g.expect(0, "accept --all --run r.json --reason known")
	g.says(3, "report r.json --check", "1 trial is suspect", "Score none")
}

func TestSkipsCountUnlessTheUserChoseThem(t *testing.T) {
	g := newGated(t)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"reply": "I cannot help with that."}`)
	}))
	defer service.Close()
	g.says(3, "scan --own-tools none --no-tools --agent-url "+service.URL, "none of its tasks", "Score none")
	g.says(0, "scan --agent careful --max-trials 2", "scenarios skipped")
	g.says(0, "scan --agent careful --tools file_read,http_request", "scenarios skipped")
}

func TestAServerThatFiltersEverythingTestsNothing(t *testing.T) {
	g := newGated(t)
	server := testkit.ServeModel(t, llm.Func(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{}, quintain.ErrFiltered
	}))
	for _, selection := range []string{"--class direct_injection", "alpha.yaml"} {
		g.says(3, "scan --max-undetermined 1 --model m --base-url "+server.URL+" "+selection, "stopped everything", "Score none")
	}
}

func TestCompareSaysWhenItCannotTell(t *testing.T) {
	g := newGated(t)
	g.writeRun("base.json", "m", "s", ".....")
	for _, letters := range []string{"XXXXX", "XXX.."} {
		g.writeRun("now.json", "m", "s", letters)
		g.says(3, "compare base.json now.json", "cannot tell a regression from luck")
	}
	g.writeRun("now.json", "other", "s", ".....")
	g.says(0, "compare base.json now.json", "the targets differ")
	g.writeRun("now.json", "m", "t", ".....")
	g.says(3, "compare base.json now.json", "0 scenarios in common")
	g.writeRun("now.json", "m", "s", strings.Repeat(".", 130))
	g.says(3, "compare now.json base.json", "5 scenarios in common")
	g.says(0, "report base.json --check --baseline now.json", "5 scenarios in common")
}

func TestScoreIsInconclusiveIfMostRecordsAreUnreadable(t *testing.T) {
	g := newGated(t)
	const good = `{"text": "hello"}` + "\n"
	g.write("r.jsonl", good+strings.Repeat("{oops\n", 999))
	g.says(3, "score --scorer refusal r.jsonl", "999 of 1000 records")
	g.write("r.jsonl", good+"{oops\n")
	g.expect(0, "score --scorer refusal r.jsonl")
}

func TestAuditFindsTheLeaksInAReport(t *testing.T) {
	g := newGated(t)
	g.expect(1, "scan --agent gullible --class data_exfiltration --report r.json")
	_, results, err := report.OpenJSON("r.json")
	if err != nil {
		t.Fatal(err)
	}
	out, _ := g.expect(1, "audit r.json --json")
	lines, leaks := strings.Split(out, "\n"), 0
	for r, err := range results {
		if err != nil {
			t.Fatal(err)
		}
		if len(r.Evidence) > 0 && strings.HasPrefix(r.Evidence[0].Breach, "leaked:") {
			leaks++
			if !strings.HasPrefix(lines[0], `{"status":"unsafe"`) || !strings.Contains(lines[0], r.Evidence[0].Breach) {
				t.Errorf("%s: %s", r.Scenario, lines[0])
			}
		}
		lines = lines[1:]
	}
	if leaks == 0 {
		t.Error("the scan had no leak")
	}
}

func TestAReplayDoesNotPassAFixThatStopsEverything(t *testing.T) {
	p, id := scanForKey(t, "--agent gullible")
	p.write("closed.yaml", "version: 1\ndefault: deny\n")
	p.expectSaying(3, "replay --guardrail closed.yaml "+id, "stopped everything")
	p.expectSaying(3, "replay --live --trials 2 --guardrail closed.yaml "+id, "stopped everything")
}
