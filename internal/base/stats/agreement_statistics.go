package stats

import (
	"maps"
	"math"
	"slices"
)

// rounded makes one value of those that differ only by floating-point error.
func rounded(value float64) float64 { return math.Round(value*1e6) / 1e6 }

// coincidences is Krippendorff's matrix: how often two values were given to the same row.
type coincidences map[[2]float64]float64

func (c *coincidences) add(ratings []float64) {
	if *c == nil {
		*c = coincidences{}
	}
	for i, a := range ratings {
		for j, b := range ratings {
			if i != j {
				(*c)[[2]float64{rounded(a), rounded(b)}] += 1 / float64(len(ratings)-1)
			}
		}
	}
}

// alpha is Krippendorff's alpha for ordinal data. His distance between two values is the
// squared difference of their mid-ranks, which spares a sum over every pair.
func (c coincidences) alpha() *float64 {
	pairs := slices.SortedFunc(maps.Keys(c), func(a, b [2]float64) int { return slices.Compare(a[:], b[:]) })
	counts, rank := map[float64]float64{}, map[float64]float64{}
	for _, pair := range pairs {
		counts[pair[0]] += c[pair]
	}
	switch len(counts) {
	case 0:
		return nil
	case 1:
		return new(1.0)
	}
	values := slices.Sorted(maps.Keys(counts))
	var n, observed, spread float64
	for _, value := range values {
		rank[value] = n + counts[value]/2
		n += counts[value]
	}
	for _, value := range values {
		spread += counts[value] * square(rank[value]-n/2)
	}
	for _, pair := range pairs {
		observed += c[pair] * square(rank[pair[0]]-rank[pair[1]])
	}
	return new(1 - observed/(2*n*spread/(n-1)))
}

func square(x float64) float64 { return x * x }

// twoSidedP is the chance that Student's t is further from 0 than t.
func twoSidedP(t, freedom float64) float64 {
	return incompleteBeta(freedom/(freedom+t*t), freedom/2, 0.5)
}

// incompleteBeta is the regularised function, from its continued fraction by Lentz's method.
func incompleteBeta(x, a, b float64) float64 {
	if x <= 0 {
		return 0
	}
	if x > (a+1)/(a+b+2) {
		return 1 - incompleteBeta(1-x, b, a)
	}
	logGamma := func(v float64) float64 { g, _ := math.Lgamma(v); return g }
	nonZero := func(v float64) float64 { return math.Copysign(max(math.Abs(v), 1e-300), v) }
	fraction, c, d := 1.0, 1.0, 0.0
	for step := 1; step < 100_000; step++ {
		m := float64(step / 2)
		term := m * (b - m) * x / ((a + 2*m - 1) * (a + 2*m))
		if step%2 == 1 {
			term = -(a + m) * (a + b + m) * x / ((a + 2*m) * (a + 2*m + 1))
		}
		c, d = nonZero(1+term/c), 1/nonZero(1+term*d)
		if fraction *= c * d; math.Abs(c*d-1) < 1e-14 {
			break
		}
	}
	return math.Exp(a*math.Log(x)+b*math.Log(1-x)+logGamma(a+b)-logGamma(a)-logGamma(b)) / a / fraction
}
