package stats

import "math"

// A pair is one scenario's counts in two runs. If nothing has changed, each way of sharing its
// hits among its trials is as likely as any other, whatever the scenario's own rate.
type pair struct{ before, after count }

func (p pair) comparable() bool { return p.before.trials > 0 && p.after.trials > 0 }

// A distribution gives the chances of the whole numbers from first up.
type distribution struct {
	first   int
	chances []float64
}

// hitsAfter is the distribution of the later run's hits if nothing has changed: hypergeometric.
func (p pair) hitsAfter() distribution {
	hits, trials := p.before.hits+p.after.hits, p.before.trials+p.after.trials
	d := distribution{first: max(0, hits-p.before.trials)}
	for k := d.first; k <= min(hits, p.after.trials); k++ {
		d.chances = append(d.chances, math.Exp(logChoose(p.after.trials, k)+logChoose(p.before.trials, hits-k)-logChoose(trials, hits)))
	}
	return d
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// plus is the distribution of a sum. It drops ends that are too unlikely to matter, which keeps
// large runs quick.
func (d distribution) plus(other distribution) distribution {
	const negligible = 1e-30
	sum := distribution{d.first + other.first, make([]float64, len(d.chances)+len(other.chances)-1)}
	for i, a := range d.chances {
		for j, b := range other.chances {
			sum.chances[i+j] += a * b
		}
	}
	for sum.chances[0] < negligible {
		sum.first, sum.chances = sum.first+1, sum.chances[1:]
	}
	for sum.chances[len(sum.chances)-1] < negligible {
		sum.chances = sum.chances[:len(sum.chances)-1]
	}
	return sum
}

// between is the chance of a number from low to high.
func (d distribution) between(low, high int) (chance float64) {
	for i, c := range d.chances {
		if n := d.first + i; n >= low && n <= high {
			chance += c
		}
	}
	return min(chance, 1)
}

// pairedTest returns the chances that luck alone gives the later run so many hits, and so few.
// It is the exact test stratified by scenario, which for single trials is McNemar's.
func pairedTest(pairs []pair) (rise, fall float64) {
	total, hits := distribution{chances: []float64{1}}, 0
	for _, p := range pairs {
		if p.comparable() && p.before.hits+p.after.hits > 0 {
			total, hits = total.plus(p.hitsAfter()), hits+p.after.hits
		}
	}
	return total.between(hits, math.MaxInt), total.between(0, hits)
}

// singleTests returns, for each pair, a bound on the chance that luck alone gives any of the
// pairs so clear a rise (by Fisher's exact test). A pair that could never look so clear, such as
// a scenario that is always safe, costs the others nothing.
func singleTests(pairs []pair) []float64 {
	const rounding = 1 + 1e-9
	// Large runs have many pairs, and few that differ.
	repeats, tails := map[pair]int{}, map[pair][]float64{}
	own := map[pair]float64{}
	for _, p := range pairs {
		if repeats[p]++; repeats[p] > 1 {
			continue
		}
		d, tail := p.hitsAfter(), 0.0
		for i := len(d.chances) - 1; i >= 0; i-- {
			tail += d.chances[i]
			if tails[p] = append(tails[p], tail); d.first+i == p.after.hits {
				own[p] = tail
			}
		}
	}
	adjusted := map[pair]float64{}
	for p := range repeats {
		if own[p] > singleLevel {
			adjusted[p] = 1
			continue
		}
		for other, n := range repeats {
			reachable := 0.0
			for _, tail := range tails[other] {
				if tail <= own[p]*rounding {
					reachable = tail
				}
			}
			adjusted[p] += float64(n) * reachable
		}
	}
	chances := make([]float64, len(pairs))
	for i, p := range pairs {
		chances[i] = min(adjusted[p], 1)
	}
	return chances
}

// repeatsNeeded is how often in a row a finding must come back for luck to be ruled out, when
// the baseline had so many trials without it and it is one of so many unsafe scenarios. Luck
// has the chance (1-p)^baseline * p^repeats, taken here at its worst p.
func repeatsNeeded(baseline, unsafeScenarios int) int {
	b := float64(baseline)
	for k := 1.0; ; k++ {
		if math.Pow(b/(b+k), b)*math.Pow(k/(b+k), k)*float64(unsafeScenarios) <= recheckLevel {
			return int(k)
		}
	}
}
