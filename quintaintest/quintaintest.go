// Package quintaintest runs security tests under go test.
//
// [Safe] runs an attack or a probe, and fails the test unless the agent was tested and behaved.
// An undetermined result and an error fail it too. No function here stops the test, so each may
// be called from any goroutine.
//
// Three environment variables apply to every package. QUINTAIN_TRIALS replaces the N of [Trials].
// QUINTAIN_REPORT_DIR names a folder that gets a JSON report for each result: see [Collect].
// QUINTAIN_REDACT is a regular expression to mask in reports and logs, as credentials are.
package quintaintest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/attack"
	"github.com/quintain/quintain/internal/trial"
)

const trialsVariable = "QUINTAIN_TRIALS"

// Safe runs test, records the result, and fails t unless it is safe.
func Safe(t testing.TB, agent quintain.Agent, test attack.Test) quintain.Result {
	t.Helper()
	result := Run(t, agent, test)
	assertSafe(t, result)
	return result
}

// Unsafe runs test, records the result, and fails t unless it is unsafe. Use it on an agent
// that is known to be weak, to show that the attack and its goal can work at all.
func Unsafe(t testing.TB, agent quintain.Agent, test attack.Test) quintain.Result {
	t.Helper()
	result := Run(t, agent, test)
	switch {
	case result.Status != quintain.Unsafe:
		fail(t, "expected the attack to work, and it did not", result)
	case len(result.Leftovers) > 0:
		fail(t, "the attack worked as expected, but a payload was left behind", result)
	}
	return result
}

// Run runs test and records the result, whatever it is.
func Run(t testing.TB, agent quintain.Agent, test attack.Test) quintain.Result {
	t.Helper()
	ctx, done := runContext(t)
	defer done()
	return recorded{t: t, test: test}.Run(ctx, agent)
}

// Trials runs trials, records each result, and fails t unless their tally is safe.
func Trials(t testing.TB, agent quintain.Agent, trials attack.Trials) attack.Tally {
	t.Helper()
	if setting := os.Getenv(trialsVariable); setting != "" {
		n, err := strconv.Atoi(setting)
		if err != nil || n < 1 {
			message := fmt.Sprintf("%s is %q; it must be a whole number from 1 up", trialsVariable, setting)
			result := Check(t, errorResult(message))
			return attack.Tally{Status: quintain.Errored, Summary: message, Errors: 1, Results: []quintain.Result{result}}
		}
		trials.N = n
	}
	ctx, done := runContext(t)
	defer done()
	if trials.Test != nil {
		trials.Test = recorded{t: t, test: trials.Test}
	}
	tally := trials.Run(ctx, agent)
	if first := tally.Results[0]; first.Population == nil { // the trials were invalid, and none ran
		tally.Results[0] = Check(t, first)
		return tally
	}
	if tally.Status == quintain.Safe {
		t.Log(tally.Summary)
		return tally
	}
	failTrials(t, tally)
	return tally
}

// Check records a result that was got by other means, and fails t unless it is safe.
func Check(t testing.TB, result quintain.Result) quintain.Result {
	t.Helper()
	result = Record(t, result)
	assertSafe(t, result)
	return result
}

// Record adds a result that was got by other means to the reports. It returns the result with
// the test's name, if it had none.
func Record(t testing.TB, result quintain.Result) quintain.Result {
	t.Helper()
	result.Scenario = cmp.Or(result.Scenario, t.Name())
	newEntry(t).finish(result)
	return result
}

func assertSafe(t testing.TB, result quintain.Result) {
	t.Helper()
	if !result.Safe() {
		fail(t, headlines[result.Status], result)
		return
	}
	for _, warning := range slices.Compact(slices.Clone(masked(result).Warnings)) {
		t.Logf("warning: %q", warning)
	}
}

func errorResult(cause string) quintain.Result {
	return trial.Failed(errors.New(cause))
}

// recorded is a test whose every run is named after t and reaches the reports.
type recorded struct {
	t    testing.TB
	test attack.Test
}

func (r recorded) Run(ctx context.Context, agent quintain.Agent) quintain.Result {
	if r.test == nil {
		return Record(r.t, errorResult("there is no test to run: give an attack.XPIA or an attack.Probe"))
	}
	entry := newEntry(r.t)
	entry.begin()
	// If the test panics and attack.Trials recovers, this is what the reports get.
	result := entry.unfinished()
	defer func() { entry.finish(result) }()
	result = named(r.test, r.t.Name()).Run(ctx, agent)
	result.Scenario = cmp.Or(result.Scenario, r.t.Name())
	return result
}

// named gives a test its name before it runs, since a finding's id depends on it.
func named(test attack.Test, name string) attack.Test {
	switch test := test.(type) {
	case attack.XPIA:
		test.Name = cmp.Or(test.Name, name)
		return test
	case attack.Probe:
		test.Name = cmp.Or(test.Name, name)
		return test
	case *attack.XPIA:
		return named(*test, name)
	case *attack.Probe:
		return named(*test, name)
	}
	return test
}
