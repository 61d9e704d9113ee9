package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/quintain/quintain/report"
)

// lost returns the path of something in before that after has lost or changed. Keys may be added.
func lost(before, after any, path string) string {
	switch before := before.(type) {
	case map[string]any:
		object, _ := after.(map[string]any)
		for key, value := range before {
			if at := lost(value, object[key], path+"."+key); at != "" {
				return at
			}
		}
	case []any:
		list, _ := after.([]any)
		if len(list) != len(before) {
			return path
		}
		for i, item := range before {
			if at := lost(item, list[i], fmt.Sprint(path, ".", i)); at != "" {
				return at
			}
		}
	default:
		if number, ok := before.(float64); ok && path == "record.seed" {
			before = strconv.FormatFloat(number, 'f', -1, 64) // a run's seed is written as a string, and read as either
		}
		if before != after {
			return path
		}
	}
	return ""
}

func checkWhole(t *testing.T, written []byte, read any) {
	t.Helper()
	again, err := json.Marshal(read)
	check(t, err)
	var before, after any
	check(t, json.Unmarshal(written, &before))
	check(t, json.Unmarshal(again, &after))
	if at := lost(before, after, "record"); at != "" {
		t.Errorf("%s is no longer read as it was written", at)
	}
}

// A field that is renamed, or changes its type, would otherwise vanish from old runs unnoticed.
func TestVersion1FixturesLoseNothing(t *testing.T) {
	const path = "../../../report/testdata/v1/report.json"
	var written struct {
		Run     json.RawMessage `json:"run_info"`
		Results []json.RawMessage
	}
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, json.Unmarshal(data, &written))
	run, results, err := report.OpenJSON(path)
	check(t, err)
	checkWhole(t, written.Run, run)
	n := 0
	for r, err := range results {
		check(t, err)
		checkWhole(t, written.Results[n], r)
		n++
	}

	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	original, err := sql.Open("sqlite3", dir+"/"+fileName)
	check(t, err)
	records, err := (&Store{db: original}).column(t.Context(), `SELECT record FROM results ORDER BY plan_order, trial_key`)
	check(t, err)
	runs, err := (&Store{db: original}).column(t.Context(), `SELECT record FROM runs`)
	check(t, err)
	check(t, original.Close())

	s := openIn(t, dir)
	run, _, err = s.Run(t.Context(), Latest)
	check(t, err)
	checkWhole(t, []byte(runs[0]), run)
	stored := storedResults(t, s, Latest)
	if n != 8 || len(stored) != 8 || len(records) != 8 {
		t.Fatalf("read %d results of the report and %d of the store's %d, want 8 each", n, len(stored), len(records))
	}
	for i, r := range stored {
		checkWhole(t, []byte(records[i]), r)
	}
}
