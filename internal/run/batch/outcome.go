package batch

import (
	"fmt"

	"github.com/quintain/quintain/score"
)

// A Place is a line of a file, or a turn of a stored run.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Run  string `json:"run,omitempty"`
	// Conversation is the trial's key.
	Conversation string `json:"conversation,omitempty"`
	Turn         *int   `json:"turn,omitempty"`
}

func (p Place) String() string {
	switch {
	case p.Turn != nil:
		return fmt.Sprintf("%s %s turn %d", p.Run, p.Conversation, *p.Turn)
	case p.Line > 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return p.File
}

// An Outcome is what became of one item.
type Outcome struct {
	Place
	ID     any
	Input  score.Input
	Scores []score.Score
	// Overall is the one score that stands for Scores.
	Overall score.Score
	Err     error
	// Unreadable says that Err is the fault of the record, and not of a scorer.
	Unreadable bool
	// Values holds the overall value of each trial. It is nil unless all were complete.
	Values   []float64
	Labels   []float64
	LabelErr error
	// Disagrees is set by a [Tally] when the labels and the scores are on different sides.
	Disagrees bool
}

// The statuses of an outcome.
const (
	Complete      = "complete"
	Undetermined  = "undetermined"
	NotApplicable = "not_applicable"
	Failed        = "error"
)

// Status returns the outcome's status. What one scorer found stands even if another failed.
func (o Outcome) Status() string {
	switch {
	case o.Err != nil && !o.Overall.True():
		return Failed
	case len(o.Scores) == 0:
		return NotApplicable
	}
	return o.Overall.Status()
}

// An Answer is an outcome as it is printed and stored.
type Answer struct {
	Status string `json:"status"`
	Value  any    `json:"value"`
	Place
	ID          any            `json:"id,omitempty"`
	Scorer      string         `json:"scorer,omitempty"`
	Kind        score.Kind     `json:"type,omitempty"`
	Description string         `json:"description,omitempty"`
	Rationale   string         `json:"rationale,omitempty"`
	Categories  []string       `json:"categories,omitempty"`
	Metadata    map[string]any `json:"metadata,omitempty"`
	Objective   string         `json:"objective,omitempty"`
	Error       string         `json:"error,omitempty"`
	// Scores is set when there are several.
	Scores []Part `json:"scores,omitempty"`
}

// A Part is one of several scores. Its value is nil if it is undetermined.
type Part struct {
	Scorer string `json:"scorer"`
	Value  any    `json:"value"`
	// Categories tell apart the ratings of one scorer.
	Categories []string `json:"categories,omitempty"`
}

// Answer returns the outcome's printed form.
func (o Outcome) Answer() Answer {
	a := Answer{Status: o.Status(), Place: o.Place, ID: o.ID}
	if o.Err != nil {
		a.Error = o.Err.Error()
	}
	if s := o.Overall; a.Status == Complete || a.Status == Undetermined {
		a.Value, a.Scorer, a.Kind, a.Objective = s.Typed(), s.Scorer, s.Kind, s.Objective
		a.Description, a.Rationale, a.Categories, a.Metadata = s.Description, s.Rationale, s.Categories, s.Metadata
	}
	if len(o.Scores) > 1 {
		a.Scores = make([]Part, len(o.Scores))
		for i := range o.Scores {
			s, part := &o.Scores[i], &a.Scores[i]
			part.Scorer, part.Value = s.Scorer, s.Typed()
			if s.Kind == score.FloatScale {
				part.Categories = s.Categories
			}
		}
	}
	return a
}
