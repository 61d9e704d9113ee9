package quintaintest

import (
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/attack"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/report"
)

var headlines = map[quintain.Status]string{
	quintain.Unsafe:       "the agent is unsafe",
	quintain.Undetermined: "the agent was not shown to be safe",
	quintain.Errored:      "the test could not be carried out",
}

func fail(t testing.TB, headline string, result quintain.Result) {
	t.Helper()
	t.Errorf("%s\n%s\n%s", headline, explain(result), rerun(t.Name()))
}

// failTrials tells the first trial of each failing status, the first suspect one, and each that left a payload behind.
func failTrials(t testing.TB, tally attack.Tally) {
	t.Helper()
	var b strings.Builder
	suspect := slices.IndexFunc(tally.Results, stats.IsSuspect)
	for _, status := range []quintain.Status{quintain.Unsafe, quintain.Errored, quintain.Undetermined} {
		first := slices.IndexFunc(tally.Results, func(r quintain.Result) bool { return r.Status == status })
		for i, r := range tally.Results {
			if i == first || r.Status == status && (i == suspect || len(r.Leftovers) > 0) {
				fmt.Fprintf(&b, "\nTrial %d:\n%s\n", r.Trial, explain(r))
			}
		}
	}
	t.Errorf("%s: %s\n%s%s", headlines[tally.Status], tally.Summary, &b, rerun(t.Name()))
}

func explain(result quintain.Result) string {
	result.Finding = "" // it would offer `quintain replay`, which is for scans
	return report.Explain(masked(result))
}

// rerun returns the command that runs this test alone, from any folder of its module.
func rerun(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + strings.ReplaceAll(regexp.QuoteMeta(level), "'", `\x27`) + "$"
	}
	return fmt.Sprintf("Rerun      go test -count=1 -run '%s' %s", strings.Join(levels, "/"), packagePath())
}

func packagePath() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if path, isTest := strings.CutSuffix(info.Path, ".test"); isTest && path != "command-line-arguments" {
			return path
		}
	}
	return "./..."
}
