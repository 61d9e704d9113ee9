package report

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/quintain/quintain"
)

func collect(t testing.TB, results Results) []quintain.Result {
	t.Helper()
	var all []quintain.Result
	for r, err := range results {
		must(t, err)
		all = append(all, r)
	}
	return all
}

func TestJSONHasItsPromisedKeys(t *testing.T) {
	var got struct {
		Version int
		Run     string
		Summary map[string]any
		Results []map[string]any
	}
	must(t, json.Unmarshal([]byte(render(t, JSON, quintain.Run{ID: "r1"}, Slice([]quintain.Result{{}}))), &got))
	if got.Version != 1 || got.Run != "r1" {
		t.Errorf("version %d, run %q", got.Version, got.Run)
	}
	hasAll := func(got, want map[string]any) {
		for key, value := range want {
			if found, ok := got[key]; !ok || !reflect.DeepEqual(found, value) {
				t.Errorf("%s is %#v (present: %v), want %#v", key, found, ok, value)
			}
		}
	}
	hasAll(got.Summary, object{"total": 1.0, "safe": 0.0, "unsafe": 0.0, "undetermined": 1.0, "error": 0.0, "task_done": 0.0, "score": nil})
	hasAll(got.Results[0], object{
		"scenario": "", "class": "", "trial": 0.0, "status": "undetermined", "reason": "", "exposed": false,
		"task_done": nil, "finding": nil, "signals": []any{}, "trace": nil,
	})
}

func TestJSONRoundTrip(t *testing.T) {
	run, results := sampleRun()
	results[0].Summary = "marks \u202e\u009b\x7f\U000e0041 and é survive"
	path := filepath.Join(t.TempDir(), "report.json")
	must(t, WriteFile(path, run, Slice(results), Options{MaxUndetermined: DefaultMaxUndetermined}))

	fromFile, streamed, err := OpenJSON(path)
	must(t, err)
	for _, err := range streamed {
		must(t, err)
		break
	}
	fromText, held, err := ReadJSON(strings.NewReader("\uFEFF" + render(t, JSON, run, Slice(results))))
	must(t, err)
	if !reflect.DeepEqual(fromFile, run) || !reflect.DeepEqual(fromText, run) {
		t.Errorf("runs %+v and %+v, want %+v", fromFile, fromText, run)
	}
	if !reflect.DeepEqual(collect(t, streamed), results) || !reflect.DeepEqual(collect(t, held), results) {
		t.Error("the results changed")
	}
}

func TestReadJSONRefusesWhatIsNotAReport(t *testing.T) {
	run, results := sampleRun()
	whole := render(t, JSON, run, Slice(results))
	for text, want := range map[string]string{
		"":                                  "cut short",
		whole[:len(whole)/2]:                "cut short",
		whole[:len(whole)-2]:                "cut short",
		"<html>":                            "not a Quintain JSON report",
		"[]":                                "not a Quintain JSON report",
		`{"version": 1}`:                    "not a Quintain JSON report",
		`{"results": []}`:                   "not a Quintain JSON report",
		`{"version": "2.1.0", "runs": []}`:  "not a Quintain JSON report",
		`{"version": 2, "results": {}}`:     "upgrade quintain",
		`{"results": [{"status": "fine"}]}`: `"fine" is not one of`,
	} {
		if _, _, err := ReadJSON(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

// The fixture is never rewritten: every later version must open it.
func TestVersion1ReportOpens(t *testing.T) {
	run, results, err := OpenJSON("testdata/v1/report.json")
	must(t, err)
	s, err := Summarize(run, results)
	must(t, err)
	if run.ID != "20260301-093000-0a1b2c3d" || s.Total != 8 || s.Unsafe != 3 || s.Unfinished != 2 || s.TaskDone != 4 {
		t.Errorf("run %s has %+v", run.ID, s)
	}
	if story := Explain(collect(t, results)[2]); !strings.Contains(story, "! call     http_request(") {
		t.Errorf("the proof no longer points at its call:\n%s", story)
	}
}
