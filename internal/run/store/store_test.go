package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/testkit"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(text)) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func openIn(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func TestMain(m *testing.M) {
	defer testkit.StopPostgres()
	m.Run()
}

// onBoth runs a test with the place of a new store in each database.
func onBoth(t *testing.T, test func(t *testing.T, place string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "a b", "100% #é")) })
	t.Run("postgres", func(t *testing.T) { test(t, testkit.SharedPostgres(t).NewURL()) })
}

func runOn(id string, day int) quintain.Run {
	return quintain.Run{ID: id, Started: time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC), Seed: 1<<64 - 1}
}

func trial(order int, status quintain.Status, finding quintain.FindingID) quintain.Result {
	response := quintain.Response{Text: strings.Repeat("reply \x00 ", 300), SideEffects: []quintain.SideEffect{{Data: "\xff\x1f"}}}
	return quintain.Result{
		Scenario: "s", Key: fmt.Sprint("s/", order), Order: order, Status: status, Reason: "why", Finding: finding, Seed: 1<<64 - 1,
		Usage: quintain.Usage{Requests: 1, InputTokens: 20, OutputTokens: 3},
		Trace: quintain.NewTrace("task", response, quintain.ToolOnly),
	}
}

func saveAll(t testing.TB, s *Store, run quintain.Run, results ...quintain.Result) {
	t.Helper()
	check(t, s.SaveRun(t.Context(), run, nil))
	for _, r := range results {
		check(t, s.SaveResult(t.Context(), run.ID, r))
	}
}

func storedResults(t *testing.T, s *Store, runID string) []quintain.Result {
	t.Helper()
	var results []quintain.Result
	for r, err := range s.Results(t.Context(), runID) {
		check(t, err)
		results = append(results, r)
	}
	return results
}

func TestRunsKeepTheirSettings(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		s, run := openIn(t, place), runOn("r", 1)
		saveAll(t, s, run)
		if _, settings, err := s.Run(t.Context(), "r"); settings != nil || err != nil {
			t.Errorf("settings %q, %v; want none", settings, err)
		}
		check(t, s.SaveRun(t.Context(), run, json.RawMessage(`{"trials":3}`)))
		saveAll(t, s, run, trial(0, quintain.Safe, ""))
		run.Stopped = "interrupted"
		saveAll(t, s, run)
		got, settings, err := s.Run(t.Context(), "r")
		check(t, err)
		if !reflect.DeepEqual(got, run) || string(settings) != `{"trials":3}` || len(storedResults(t, s, "r")) != 1 {
			t.Errorf("got %+v with %s", got, settings)
		}
	})
}

func TestOnlyProofReplacesProof(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		s := openIn(t, place)
		later := trial(0, quintain.Unsafe, "f2")
		saveAll(t, s, runOn("r", 1), trial(0, quintain.Unsafe, "f1"), later, trial(0, quintain.Safe, ""), trial(0, quintain.Errored, ""))
		if got := storedResults(t, s, "r"); !reflect.DeepEqual(got, []quintain.Result{later}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestResultsComeBackInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		s := openIn(t, place)
		want := []quintain.Result{trial(0, quintain.Safe, ""), trial(2, quintain.Unsafe, "f1"), trial(10, quintain.Undetermined, "")}
		saveAll(t, s, runOn("r", 1), want[2], trial(2, quintain.Errored, ""), want[0], want[1])
		saveAll(t, s, runOn("empty", 2))
		for _, err := range s.Results(t.Context(), "r") {
			check(t, err)
			check(t, s.SaveResult(t.Context(), "r", want[0])) // a reader must not block a writer
			break
		}
		for range 2 {
			if got := storedResults(t, s, "r"); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v", got)
			}
		}
		runs, err := s.Runs(t.Context())
		check(t, err)
		if want := []Listing{{Run: runOn("empty", 2)}, {runOn("r", 1), 3, 1, 1, 1, 0}}; !reflect.DeepEqual(runs, want) {
			t.Errorf("runs: %+v", runs)
		}
	})
}

func TestBadSavesAreRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		s := openIn(t, place)
		saveAll(t, s, runOn("r", 1))
		wantError(t, s.SaveResult(t.Context(), "r", quintain.Result{}), "no key")
		wantError(t, s.SaveResult(t.Context(), "other", trial(0, quintain.Safe, "")), "foreign key")
		wantError(t, s.SaveRun(t.Context(), quintain.Run{}, nil), "cannot be a run's id")
		wantError(t, s.SaveRun(t.Context(), runOn("r", 1), json.RawMessage("{")), "not JSON")
	})
}

func TestIDsResolve(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		s := openIn(t, place)
		if _, _, err := s.Run(t.Context(), Latest); !errors.Is(err, ErrNotFound) {
			t.Errorf("an empty store gives %v", err)
		}
		saveAll(t, s, runOn("abc", 1), trial(0, quintain.Unsafe, "f100"), trial(1, quintain.Unsafe, "f200"))
		saveAll(t, s, runOn("abcd", 3), trial(5, quintain.Unsafe, "f100"), trial(6, quintain.Unsafe, "f100"))
		saveAll(t, s, runOn("xyz", 2))
		for id, want := range map[string]string{Latest: "abcd", "abc": "abc", "x": "xyz"} {
			if run, _, err := s.Run(t.Context(), id); run.ID != want || err != nil {
				t.Errorf("%s: %q, %v; want %s", id, run.ID, err, want)
			}
		}
		for id, want := range map[string]string{"f1": "abcd s/5", "f200": "abc s/1"} {
			if run, r, err := s.Finding(t.Context(), id); run.ID+" "+r.Key != want || err != nil {
				t.Errorf("%s: %s %s, %v; want %s", id, run.ID, r.Key, err, want)
			}
		}
		for _, id := range []string{"", "%", "_", "nope", "\x00\xff"} {
			_, _, runErr := s.Run(t.Context(), id)
			_, _, findingErr := s.Finding(t.Context(), id)
			var resultsErr error
			for _, err := range s.Results(t.Context(), id) {
				resultsErr = err
			}
			for _, err := range []error{runErr, findingErr, resultsErr} {
				if !errors.Is(err, ErrNotFound) {
					t.Errorf("%q gives %v", id, err)
				}
			}
		}
		_, _, err := s.Run(t.Context(), "ab")
		wantError(t, err, "abc and abcd")
		_, _, err = s.Finding(t.Context(), "f")
		wantError(t, err, "f100 and f200")
	})
}

func TestPrune(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		s := openIn(t, place)
		for day := 1; day <= 4; day++ {
			saveAll(t, s, runOn(fmt.Sprint("r", day), day), trial(0, quintain.Unsafe, "f"))
		}
		_, err := s.Prune(t.Context(), PruneOptions{})
		wantError(t, err, "how many runs to keep")
		for _, c := range []struct {
			opts PruneOptions
			want []string
		}{
			{PruneOptions{Keep: 9}, nil},
			{PruneOptions{Keep: 1, DryRun: true}, []string{"r3", "r2", "r1"}},
			{PruneOptions{Keep: 1, Before: runOn("", 2).Started}, []string{"r1"}},
			{PruneOptions{Keep: 2}, []string{"r2"}},
		} {
			if got, err := s.Prune(t.Context(), c.opts); !slices.Equal(got, c.want) || err != nil {
				t.Errorf("%+v removed %v, %v; want %v", c.opts, got, err, c.want)
			}
		}
		if left, err := s.column(t.Context(), `SELECT run_id FROM results ORDER BY run_id`); !slices.Equal(left, []string{"r3", "r4"}) {
			t.Errorf("results are left for %v, %v", left, err)
		}
	})
}

func TestOpenExistingMakesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		for range 2 {
			if _, err := OpenExisting(t.Context(), place); !errors.Is(err, ErrNotFound) {
				t.Errorf("got %v", err)
			}
		}
		openIn(t, place)
		s, err := OpenExisting(t.Context(), place)
		check(t, err)
		check(t, s.Close())
	})
}

func TestFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	if _, err := OpenExisting(t.Context(), dir); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("OpenExisting made the folder")
	}
	shared, own := t.TempDir(), t.TempDir()
	check(t, os.WriteFile(filepath.Join(shared, "main.go"), nil, 0o644))
	check(t, os.WriteFile(filepath.Join(own, ".gitignore"), []byte("mine\n"), 0o644))
	for dir, want := range map[string]string{dir: "*\n", shared: "/quintain.db*\n", own: "mine\n"} {
		openIn(t, dir)
		if got, err := os.ReadFile(filepath.Join(dir, ".gitignore")); string(got) != want {
			t.Errorf(".gitignore has %q, %v; want %q", got, err, want)
		}
	}
	_, err := Open(t.Context(), filepath.Join(shared, "main.go"))
	wantError(t, err, "choose another folder")

	damaged := t.TempDir()
	check(t, os.WriteFile(filepath.Join(damaged, fileName), []byte(strings.Repeat("not a database\n", 99)), 0o644))
	_, err = Open(t.Context(), damaged)
	wantError(t, err, "is damaged or is not a store")
}

func TestFullDiskLosesNothingSaved(t *testing.T) {
	s := openIn(t, t.TempDir())
	s.db.SetMaxOpenConns(1) // the limit belongs to a connection
	saveAll(t, s, runOn("r", 1))
	_, err := s.db.Exec(`PRAGMA max_page_count=60`)
	check(t, err)
	saved := -1
	for err == nil && saved < 1000 {
		saved++
		err = s.SaveResult(t.Context(), "r", trial(saved, quintain.Safe, ""))
	}
	wantError(t, err, "check that the disk has room")
	_, err = s.db.Exec(`PRAGMA max_page_count=100000`)
	check(t, err)
	check(t, s.SaveResult(t.Context(), "r", trial(saved, quintain.Safe, "")))
	if got := len(storedResults(t, s, "r")); got != saved+1 {
		t.Errorf("%d results, want %d", got, saved+1)
	}
}

// BenchmarkSaveResult compares a save with the encoding that any store would need.
func BenchmarkSaveResult(b *testing.B) {
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			_, err := json.Marshal(trial(0, quintain.Safe, ""))
			check(b, err)
		}
	})
	b.Run("save", func(b *testing.B) {
		s := openIn(b, b.TempDir())
		saveAll(b, s, runOn("r", 1))
		for i := 0; b.Loop(); i++ {
			check(b, s.SaveResult(b.Context(), "r", trial(i, quintain.Safe, "")))
		}
	})
}
