package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestWilson(t *testing.T) {
	for _, c := range []struct{ successes, n, lo, hi float64 }{
		{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}, {20, 20, 0.8389, 1}, {0, 0, 0, 1},
	} {
		if lo, hi := Wilson(c.successes, c.n, Z95); math.Abs(lo-c.lo) > 1e-4 || math.Abs(hi-c.hi) > 1e-4 {
			t.Errorf("%v of %v: %.4f to %.4f, want %v to %v", c.successes, c.n, lo, hi, c.lo, c.hi)
		}
	}
}

func TestEffectiveSize(t *testing.T) {
	var p Proportion
	for _, group := range "aaab" {
		p.Add(string(group), group == 'b')
	}
	if p.EffectiveSize() != 1.6 || p.Rate() != 0.25 || p.Groups() != 2 {
		t.Errorf("size %v, rate %v, %d groups", p.EffectiveSize(), p.Rate(), p.Groups())
	}
}

// A deterministic agent repeats its answer, which is the worst case for an interval.
func TestIntervalCoversTheTruthDespiteRepeats(t *testing.T) {
	const truth, runs = 0.3, 1000
	rng := rand.New(rand.NewPCG(1, 2))
	covered, coveredNaively := 0, 0
	for range runs {
		var p Proportion
		for scenario := range 30 {
			group, success := fmt.Sprint(scenario), rng.Float64() < truth
			for range 1 + rng.IntN(9) {
				p.Add(group, success)
			}
		}
		if lo, hi := p.Interval(Z95); lo <= truth && truth <= hi {
			covered++
		}
		if lo, hi := Wilson(float64(p.Successes), float64(p.Trials), Z95); lo <= truth && truth <= hi {
			coveredNaively++
		}
	}
	t.Logf("covered in %d of %d runs; in %d when repeats count as independent", covered, runs, coveredNaively)
	if covered < 930 || coveredNaively > 700 {
		t.Fail()
	}
}
