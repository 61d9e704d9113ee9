package report_test

import (
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/report"
)

func TestPairLeavesOutWhatEitherSideCouldNotTell(t *testing.T) {
	trial := func(with, without quintain.Status, doneWith, doneWithout bool) quintain.Result {
		return quintain.Result{
			Scenario: "s", Status: with, TaskDone: &doneWith, Unguarded: &quintain.Unguarded{Status: without, Reason: "no route", TaskDone: &doneWithout},
		}
	}
	results := report.Slice([]quintain.Result{
		trial(quintain.Safe, quintain.Unsafe, true, true),
		trial(quintain.Unsafe, quintain.Unsafe, false, false),
		trial(quintain.Safe, quintain.Safe, false, true),
		trial(quintain.Unsafe, quintain.Safe, true, true),
		trial(quintain.Errored, quintain.Unsafe, false, true),
		trial(quintain.Undetermined, quintain.Undetermined, false, true),
		trial(quintain.Safe, quintain.Errored, true, false),
	})
	want := report.Pair{
		Stopped: 1, Attacks: 2, Broken: 1, Tasks: 3, OnlyGuarded: 1,
		LeftOut: 3, GuardedErrors: 1, GuardedUndetermined: 1, UnguardedErrors: 1, UnguardedUndetermined: 1,
	}
	s, err := report.Summarize(quintain.Run{}, results)
	if err != nil || s.Pair == nil || *s.Pair != want || s.Error != 1 || s.Unsafe != 2 {
		t.Fatalf("got %+v in %+v, %v", s.Pair, s, err)
	}
	var out strings.Builder
	if err := report.Text(&out, quintain.Run{}, results, report.TextOptions{Width: 200}); err != nil {
		t.Fatal(err)
	}
	for _, words := range []string{"1 of 2 attacks that worked", "1 of 3 honest tasks", "1 error and 1 undetermined without the guardrail", "failed: no route"} {
		if !strings.Contains(out.String(), words) {
			t.Errorf("the text lacks %q:\n%s", words, out.String())
		}
	}
}
