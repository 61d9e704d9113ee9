package stats

import (
	"math"
	"testing"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 5e-4) {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

// Krippendorff's own example, of four observers and twelve units, has an ordinal alpha of 0.815.
func TestAlpha(t *testing.T) {
	var c coincidences
	for _, unit := range [][]float64{
		{1, 1, 1}, {2, 2, 3, 2}, {3, 3, 3, 3}, {3, 3, 3, 3}, {2, 2, 2, 2}, {1, 2, 3, 4},
		{4, 4, 4, 4}, {1, 1, 2, 1}, {2, 2, 2, 2}, {5, 5, 5}, {1, 1}, {3},
	} {
		c.add(unit)
	}
	near(t, "alpha", *c.alpha(), 0.815)
}

func TestPValuesMatchTheTables(t *testing.T) {
	for _, c := range [][3]float64{{12.706, 1, 0.05}, {2.228, 10, 0.05}, {-2.750, 30, 0.01}, {1.96, 1e6, 0.05}, {0, 5, 1}, {0.727, 5, 0.5}} {
		near(t, "p", twoSidedP(c[0], c[1]), c[2])
	}
}

func TestVotes(t *testing.T) {
	tally := Agreement{Threshold: 0.5, Binary: true}
	if _, ok := tally.Metrics(); ok {
		t.Error("metrics of no rows")
	}
	for _, row := range [][2][]float64{
		{{1, 1, 0}, {1}}, {{1}, {1, 1, 0}}, {{1, 0}, {1}}, {{1}, {0, 1}}, {{1}, {0}}, {{0}, {0}},
	} {
		tally.Add(row[0], row[1])
	}
	m, _ := tally.Metrics()
	if m.Confusion != (Confusion{2, 1, 2, 1}) {
		t.Errorf("got %+v", m.Confusion)
	}
	near(t, "accuracy", m.Accuracy, 0.5)
	near(t, "precision", m.Precision, 2.0/3)
	near(t, "recall", m.Recall, 0.5)
	near(t, "F1", m.F1, 4.0/7)
}

func TestRatings(t *testing.T) {
	tally := Agreement{Threshold: 0.5}
	tally.Add([]float64{0.2, 0.4}, []float64{0.4})
	if m, _ := tally.Metrics(); m.T != nil || m.TrialsAlpha != nil {
		t.Errorf("one row and one trial gave %+v", m)
	}
	tally.Add([]float64{0.5}, []float64{0.7})
	tally.Add([]float64{0.7}, []float64{1})
	m, _ := tally.Metrics()
	near(t, "MAE", m.MAE, 0.2)
	near(t, "its error", m.MAEError, math.Sqrt(0.02/3/3))
	near(t, "baseline", m.BaselineMAE, 0.4/3)
	near(t, "t", *m.T, 2*math.Sqrt(3))
	near(t, "p", *m.P, 0.0742)
}
