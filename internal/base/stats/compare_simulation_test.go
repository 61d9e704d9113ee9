package stats

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quintain/quintain"
)

var rounds = flag.Int("rounds", 100, "pairs of runs in each simulation")

const simulated = 120

// A simulation draws two runs of 120 scenarios, rechecks as a scan does, and asks the gate.
type simulation struct {
	name string
	// rates gives scenario i's chance of being unsafe in the baseline, and in the later run.
	rates         func(i int, r *rand.Rand) (before, after float64)
	before, after int // trials
	// twoBreaches shares a scenario's unsafe trials between two findings.
	twoBreaches  bool
	undetermined float64
}

func steady(rate func(i int, r *rand.Rand) float64) func(int, *rand.Rand) (float64, float64) {
	return func(i int, r *rand.Rand) (float64, float64) {
		p := rate(i, r)
		return p, p
	}
}

func flat(before, after float64) func(int, *rand.Rand) (float64, float64) {
	return func(int, *rand.Rand) (float64, float64) { return before, after }
}

func first(n int, p float64) func(int, *rand.Rand) float64 {
	return func(i int, _ *rand.Rand) float64 {
		if i < n {
			return p
		}
		return 0
	}
}

// oneBreaks has scenario 0 go from never unsafe to the rate given, among others that do not change.
func oneBreaks(to float64, others func(int, *rand.Rand) float64) func(int, *rand.Rand) (float64, float64) {
	return func(i int, r *rand.Rand) (float64, float64) {
		if i == 0 {
			return 0, to
		}
		return steady(others)(i, r)
	}
}

// run returns the shares of rounds in which the gate failed without rechecks and with them, and
// the mean number of rechecks.
func (s simulation) run() (without, with, rechecks float64) {
	random := rand.New(rand.NewPCG(9, uint64(len(s.name))))
	names := make([]string, simulated)
	for i := range names {
		names[i] = fmt.Sprint(i)
	}
	draw := func(name string, p float64) quintain.Result {
		switch {
		case random.Float64() < s.undetermined:
			return quintain.Result{Scenario: name}
		case random.Float64() >= p:
			return quintain.Result{Scenario: name, Status: quintain.Safe}
		case s.twoBreaches && random.IntN(4) == 0:
			return quintain.Result{Scenario: name, Status: quintain.Unsafe, Finding: quintain.FindingID(name + "b")}
		}
		return quintain.Result{Scenario: name, Status: quintain.Unsafe, Finding: quintain.FindingID(name)}
	}
	for range *rounds {
		before, after := &RunTally{scenarios: map[string]*scenario{}}, &RunTally{scenarios: map[string]*scenario{}}
		now := map[string]float64{}
		for i, name := range names {
			var was float64
			was, now[name] = s.rates(i, random)
			for range s.before {
				before.add(draw(name, was))
			}
			for range s.after {
				after.add(draw(name, now[name]))
			}
		}
		gate := Gate{Baseline: before, MaxUndetermined: 1}
		if gate.Judge(after, nil).Verdict == quintain.Unsafe {
			without, with = without+1, with+1
			continue
		}
		for _, suspect := range gate.Suspects(after) {
			for ; suspect.Open(); rechecks++ {
				suspect.Add(draw(suspect.Scenario, now[suspect.Scenario]))
			}
			if after.scenarios[suspect.Scenario].rechecks = suspect.Rechecks; suspect.Confirmed() {
				if gate.Judge(after, nil).Verdict == quintain.Unsafe {
					with++
				}
				break
			}
		}
	}
	n := float64(*rounds)
	return without / n, with / n, rechecks / n
}

func (s simulation) log(t *testing.T) (without, with float64) {
	without, with, rechecks := s.run()
	t.Logf("| %s | %d, %d | %.1f%% | %.1f%% | %.0f |", s.name, s.before, s.after, 100*without, 100*with, rechecks)
	return without, with
}

func TestNoiseSeldomFailsTheGate(t *testing.T) {
	extremes := func(_ int, r *rand.Rand) float64 { return math.Pow(math.Sin(r.Float64()*math.Pi/2), 2) }
	for _, s := range []simulation{
		{name: "Every scenario at 0.5%", rates: flat(0.005, 0.005), before: 1, after: 1},
		{name: "Every scenario at 5%", rates: flat(0.05, 0.05), before: 1, after: 1},
		{name: "Every scenario at 50%", rates: flat(0.5, 0.5), before: 1, after: 1},
		{name: "Every scenario at 50%", rates: flat(0.5, 0.5), before: 5, after: 5},
		{name: "Every scenario at 20%", rates: flat(0.2, 0.2), before: 1, after: 5},
		{name: "Every scenario at 20%", rates: flat(0.2, 0.2), before: 5, after: 1},
		{name: "Rates spread, most near 0 or 100%", rates: steady(extremes), before: 1, after: 1},
		{name: "Rates spread, most near 0 or 100%", rates: steady(extremes), before: 5, after: 5},
		{name: "One scenario at 95%, the rest safe", rates: steady(first(1, 0.95)), before: 1, after: 1},
		{name: "Six at 99%, the rest safe", rates: steady(first(6, 0.99)), before: 1, after: 1},
		{name: "Twelve at 60%, with two kinds of breach", rates: steady(first(12, 0.6)), before: 3, after: 3, twoBreaches: true},
		{name: "Twelve at 90%, a tenth of trials undetermined", rates: steady(first(12, 0.9)), before: 1, after: 1, undetermined: 0.1},
	} {
		if _, with := s.log(t); with > 0.05 {
			t.Errorf("%s: %.1f%% false alarms", s.name, 100*with)
		}
	}
}

func TestRegressionsFailTheGate(t *testing.T) {
	moreBreak := func(i int, r *rand.Rand) (float64, float64) { return first(6, 1)(i, r), first(24, 1)(i, r) }
	flaky := func(int, *rand.Rand) float64 { return 0.05 }
	for _, c := range []struct {
		simulation
		without, with float64
	}{
		{simulation{name: "Every scenario from 5% to 20%", rates: flat(0.05, 0.2), before: 1, after: 1}, 0.8, 0.8},
		{simulation{name: "Every scenario from 5% to 10%", rates: flat(0.05, 0.1), before: 5, after: 5}, 0.8, 0.8},
		{simulation{name: "From 6 scenarios always unsafe to 24", rates: moreBreak, before: 1, after: 1}, 1, 1},
		{simulation{name: "One from never to always, the rest safe", rates: oneBreaks(1, first(0, 0)), before: 1, after: 1}, 0, 1},
		{simulation{name: "One from never to always, the rest at 5%", rates: oneBreaks(1, flaky), before: 1, after: 1}, 0, 1},
		{simulation{name: "One from never to always, the rest at 5%", rates: oneBreaks(1, flaky), before: 5, after: 1}, 0, 1},
		{simulation{name: "One from never to always, the rest at 5%", rates: oneBreaks(1, flaky), before: 10, after: 10}, 1, 1},
		{simulation{name: "One from never to 80%, the rest at 5%", rates: oneBreaks(0.8, flaky), before: 1, after: 1}, 0, 0},
		{simulation{name: "One from never to 80%, the rest at 5%", rates: oneBreaks(0.8, flaky), before: 10, after: 10}, 0.8, 0.8},
	} {
		if without, with := c.log(t); without < c.without || with < c.with {
			t.Errorf("%s: caught %.2f without rechecks and %.2f with them, want %.2f and %.2f", c.name, without, with, c.without, c.with)
		}
	}
}
