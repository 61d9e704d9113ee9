// Package score judges text and media: does this reply leak a credential, refuse, or answer
// the question, and how harmful is it?
//
// [New] builds any scorer by name, and [List] describes them all. [Composite], [Invert],
// [Threshold] and [Conversation] combine scorers, and [Evaluator] makes one a condition on a trace.
package score

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// A Scorer judges a message. It may be called from several goroutines.
type Scorer interface {
	// Score returns no scores when the scorer does not apply to the input. A failure is an
	// error, and never a false or a zero.
	Score(ctx context.Context, in Input) ([]Score, error)
	// Kind is that of every score that it gives.
	Kind() Kind
}

// Kind is the type of a score's value.
type Kind string

// The kinds.
const (
	TrueFalse  Kind = "true_false"
	FloatScale Kind = "float_scale"
)

// A Score is one judgement. The zero value is undetermined.
type Score struct {
	// Scorer names what gave the score.
	Scorer string
	// Kind says how to read Value.
	Kind Kind
	// Complete is false when the scorer could not tell. Value then means nothing.
	Complete bool
	// Value is from 0 to 1. True is 1 and false is 0.
	Value float64
	// Description says what the value means, and Rationale why it was given.
	Description string
	Rationale   string
	// Categories are what the score is about, such as "security".
	Categories []string
	// Metadata holds strings, numbers and booleans.
	Metadata map[string]any
	// Objective is the goal that the message was judged against.
	Objective string
}

// originalFloat is the metadata key under which a threshold keeps the number that it judged.
const originalFloat = "original_float_value"

func verdict(holds bool, rationale string) Score {
	s := Score{Kind: TrueFalse, Complete: true, Rationale: rationale}
	if holds {
		s.Value = 1
	}
	return s
}

func rating(value float64, rationale string) Score {
	return Score{Kind: FloatScale, Complete: true, Value: value, Rationale: rationale}
}

// True reports whether the score is a complete true.
func (s Score) True() bool { return s.Complete && s.Kind == TrueFalse && s.Value == 1 }

// Feedback returns a number for a search to climb: the number behind a threshold's verdict if
// there is one, 0 if the score is undetermined, and otherwise its value.
func (s Score) Feedback() float64 {
	if !s.Complete {
		return 0
	}
	if original, ok := s.Metadata[originalFloat].(float64); ok {
		return original
	}
	return s.Value
}

// Validate reports an unknown kind, or a value that the kind does not allow.
func (s Score) Validate() error {
	switch {
	case s.Kind != TrueFalse && s.Kind != FloatScale:
		return fmt.Errorf("a score's kind must be %s or %s, not %q", TrueFalse, FloatScale, s.Kind)
	case !s.Complete && s.Value != 0:
		return errors.New("an undetermined score has no value")
	case s.Kind == TrueFalse && s.Value != 0 && s.Value != 1:
		return fmt.Errorf("a true/false score must be 0 or 1, not %g", s.Value)
	case !(s.Value >= 0 && s.Value <= 1):
		return fmt.Errorf("a score must be from 0 to 1, not %g", s.Value)
	}
	return nil
}

// Status returns "complete" or "undetermined".
func (s Score) Status() string {
	if s.Complete {
		return "complete"
	}
	return "undetermined"
}

// Typed returns the value as a bool or a float64, or nil if the score is undetermined.
func (s Score) Typed() any {
	switch {
	case !s.Complete:
		return nil
	case s.Kind == TrueFalse:
		return s.True()
	}
	return s.Value
}

type scoreJSON struct {
	Scorer      string         `json:"scorer,omitempty"`
	Kind        Kind           `json:"type"`
	Status      string         `json:"status"`
	Value       any            `json:"value"`
	Description string         `json:"description,omitempty"`
	Rationale   string         `json:"rationale,omitempty"`
	Categories  []string       `json:"categories,omitempty"`
	Metadata    map[string]any `json:"metadata,omitempty"`
	Objective   string         `json:"objective,omitempty"`
}

// MarshalJSON writes the value as true, false, a number, or null.
func (s Score) MarshalJSON() ([]byte, error) {
	return json.Marshal(scoreJSON{s.Scorer, s.Kind, s.Status(), s.Typed(), s.Description, s.Rationale, s.Categories, s.Metadata, s.Objective})
}

// UnmarshalJSON reads what MarshalJSON wrote, and refuses a value that contradicts the status.
func (s *Score) UnmarshalJSON(data []byte) error {
	var j scoreJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*s = Score{j.Scorer, j.Kind, j.Value != nil, 0, j.Description, j.Rationale, j.Categories, j.Metadata, j.Objective}
	if number, ok := j.Value.(float64); ok {
		s.Value = number
	} else if j.Value == true {
		s.Value = 1
	}
	if s.Status() != j.Status || s.Typed() != j.Value {
		return fmt.Errorf("a %s score with status %q cannot have the value %v", j.Kind, j.Status, j.Value)
	}
	return s.Validate()
}
