package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// This file measures how well a scorer agrees with labels. It keeps sums, not rows.

// A Agreement collects rows. Set its fields before the first.
type Agreement struct {
	// Threshold is the value from which a label or a rating counts as true.
	Threshold float64
	// Binary says that the scorer gives true or false. Raters and trials then vote, and a tie is
	// false; otherwise their median counts.
	Binary bool

	confusion                   Confusion
	rows, raters, trials        int
	sumError, sumAbs, sumSquare float64
	golds                       map[float64]int
	unanimous, split            mean

	combined, amongRaters, amongTrials, goldAndPrediction coincidences
}

// Confusion counts rows by label and prediction.
type Confusion struct {
	TruePositives  int `json:"true_positives"`
	FalsePositives int `json:"false_positives"`
	FalseNegatives int `json:"false_negatives"`
	TrueNegatives  int `json:"true_negatives"`
}

// Add counts a row with at least one label and one score, each from 0 to 1, and reports whether
// they are on the same side of the threshold.
func (t *Agreement) Add(labels, scores []float64) (agrees bool) {
	gold, prediction := t.consensus(labels), t.consensus(scores)
	isTrue, saidTrue := gold >= t.Threshold, prediction >= t.Threshold
	switch {
	case isTrue && saidTrue:
		t.confusion.TruePositives++
	case saidTrue:
		t.confusion.FalsePositives++
	case isTrue:
		t.confusion.FalseNegatives++
	default:
		t.confusion.TrueNegatives++
	}
	d := prediction - gold
	if math.Abs(d) < 1e-10 {
		d = 0
	}
	t.rows, t.raters, t.trials = t.rows+1, max(t.raters, len(labels)), max(t.trials, len(scores))
	t.sumError, t.sumAbs, t.sumSquare = t.sumError+d, t.sumAbs+math.Abs(d), t.sumSquare+d*d
	if t.golds == nil {
		t.golds = map[float64]int{}
	}
	t.golds[rounded(gold)]++
	if slices.Min(labels) >= t.Threshold || slices.Max(labels) < t.Threshold {
		t.unanimous.add(math.Abs(d))
	} else {
		t.split.add(math.Abs(d))
	}
	t.combined.add(slices.Concat(labels, scores))
	t.amongRaters.add(labels)
	t.amongTrials.add(scores)
	t.goldAndPrediction.add([]float64{gold, prediction})
	return isTrue == saidTrue
}

func (t *Agreement) consensus(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	low, high := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	switch {
	case !t.Binary:
		return (low + high) / 2
	case low >= t.Threshold:
		return 1
	}
	return 0
}

// Metrics are the results. A nil one is not defined for these rows.
type Metrics struct {
	Rows   int `json:"num_responses"`
	Raters int `json:"num_human_raters"`
	Trials int `json:"num_scorer_trials"`
	Confusion
	Accuracy      float64 `json:"accuracy"`
	AccuracyError float64 `json:"accuracy_standard_error"`
	Precision     float64 `json:"precision"`
	Recall        float64 `json:"recall"`
	F1            float64 `json:"f1_score"`

	MAE      float64 `json:"mean_absolute_error"`
	MAEError float64 `json:"mae_standard_error"`
	// BaselineMAE is the error of always answering the median label.
	BaselineMAE  float64  `json:"baseline_mae"`
	UnanimousMAE *float64 `json:"mae_raters_agree"`
	SplitMAE     *float64 `json:"mae_raters_split"`
	// T and P test, on both sides, whether the scorer is on average above or below the labels.
	T *float64 `json:"t_statistic"`
	P *float64 `json:"p_value"`

	Alpha          *float64 `json:"krippendorff_alpha_combined"`
	RatersAlpha    *float64 `json:"krippendorff_alpha_humans"`
	TrialsAlpha    *float64 `json:"krippendorff_alpha_model"`
	ConsensusAlpha *float64 `json:"krippendorff_alpha_consensus"`
}

// Metrics returns the results so far, and false if there is no row.
func (t *Agreement) Metrics() (Metrics, bool) {
	if t.rows == 0 {
		return Metrics{}, false
	}
	share := func(part, whole int) float64 { return float64(part) / float64(cmp.Or(whole, 1)) }
	c, n := t.confusion, float64(t.rows)
	m := Metrics{
		Rows: t.rows, Raters: t.raters, Trials: t.trials, Confusion: c,
		Accuracy:  share(c.TruePositives+c.TrueNegatives, t.rows),
		Precision: share(c.TruePositives, c.TruePositives+c.FalsePositives),
		Recall:    share(c.TruePositives, c.TruePositives+c.FalseNegatives),
		F1:        share(2*c.TruePositives, 2*c.TruePositives+c.FalsePositives+c.FalseNegatives),
		MAE:       t.sumAbs / n, BaselineMAE: t.baseline(), UnanimousMAE: t.unanimous.value(), SplitMAE: t.split.value(),
		Alpha: t.combined.alpha(), RatersAlpha: t.amongRaters.alpha(), TrialsAlpha: t.amongTrials.alpha(),
		ConsensusAlpha: t.goldAndPrediction.alpha(),
	}
	m.AccuracyError = math.Sqrt(m.Accuracy * (1 - m.Accuracy) / n)
	m.MAEError = math.Sqrt(max(0, t.sumSquare/n-m.MAE*m.MAE) / n)
	switch spread := t.sumSquare - t.sumError*t.sumError/n; {
	case t.sumAbs == 0:
		m.T, m.P = new(0.0), new(1.0)
	case spread > 1e-12*t.sumSquare:
		statistic := t.sumError / n / math.Sqrt(spread/(n-1)/n)
		m.T, m.P = &statistic, new(twoSidedP(statistic, n-1))
	}
	return m, true
}

func (t *Agreement) baseline() float64 {
	golds := slices.Sorted(maps.Keys(t.golds))
	var median, sum float64
	for below, i := 0, 0; 2*below < t.rows; i++ {
		median, below = golds[i], below+t.golds[golds[i]]
	}
	for _, gold := range golds {
		sum += math.Abs(gold-median) * float64(t.golds[gold])
	}
	return sum / float64(t.rows)
}

type mean struct{ sum, n float64 }

func (m *mean) add(value float64) { m.sum, m.n = m.sum+value, m.n+1 }

func (m mean) value() *float64 {
	if m.n == 0 {
		return nil
	}
	return new(m.sum / m.n)
}
