// Package stats turns results into figures: rates and their intervals, the risk score, a
// scorer's agreement with labels, and the comparison of two runs.
package stats

import "math"

// Normal quantiles for two-sided intervals.
const (
	Z90 = 1.645
	Z95 = 1.960
)

// Wilson returns the Wilson score interval for a proportion. The counts need not be whole, so
// that an effective sample size can be used. With no trials it is 0 to 1.
func Wilson(successes, n, z float64) (lo, hi float64) {
	if n <= 0 {
		return 0, 1
	}
	p, zz := successes/n, float64(z*z)
	d := 1 + zz/n
	centre := (p + zz/(2*n)) / d
	// The conversion forbids a fused multiply-add, so every processor gives the same digits.
	half := float64(z / d * math.Sqrt(p*(1-p)/n+zz/(4*n*n)))
	lo, hi = max(0, centre-half), min(1, centre+half)
	// Rounding must not leave the observed proportion outside its own interval.
	return min(lo, p), max(hi, p)
}

// A Proportion counts trials that come in groups, such as the repeats of one scenario. Trials
// of one group are taken to be fully correlated, so repeating them never narrows the interval.
// The zero value is ready to use.
type Proportion struct {
	Successes, Trials int

	sizes   map[string]int
	squares int // the sum of the squared sizes
}

// Add counts one trial.
func (p *Proportion) Add(group string, success bool) {
	if p.sizes == nil {
		p.sizes = map[string]int{}
	}
	p.squares += 2*p.sizes[group] + 1
	p.sizes[group]++
	p.Trials++
	if success {
		p.Successes++
	}
}

// Groups returns the number of groups.
func (p *Proportion) Groups() int { return len(p.sizes) }

// Rate returns successes over trials, or 0 with no trials.
func (p *Proportion) Rate() float64 {
	return float64(p.Successes) / float64(max(p.Trials, 1))
}

// EffectiveSize returns Kish's effective sample size. With groups of equal size it is their number.
func (p *Proportion) EffectiveSize() float64 {
	n := float64(p.Trials)
	return n * n / float64(max(p.squares, 1))
}

// Interval returns the Wilson interval of the rate, at the effective sample size.
func (p *Proportion) Interval(z float64) (lo, hi float64) {
	n := p.EffectiveSize()
	return Wilson(p.Rate()*n, n, z)
}
