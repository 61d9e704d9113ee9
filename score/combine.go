package score

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// offline reports whether s is known only to compute, and never to wait on a model, a service
// or a program. The quintain command asks its scorers the same.
func offline(s Scorer) bool {
	o, ok := s.(interface{ IsOffline() bool })
	return ok && o.IsOffline()
}

// Each runs every scorer on one input, and returns their scores in order. Pattern scorers
// share one pass over the text, and scorers that wait on a model or a service run side by
// side. With an error it still returns the scores of those that did not fail.
func Each(ctx context.Context, in Input, scorers ...Scorer) ([]Score, error) {
	shared := in
	if shared.scans == nil {
		shared.scans = new(scanCache)
	}
	if len(scorers) == 1 {
		return scorers[0].Score(ctx, shared)
	}
	scores := make([]Score, 0, len(scorers))
	var err error
	if !slices.ContainsFunc(scorers, func(s Scorer) bool { return !offline(s) }) {
		for _, s := range scorers {
			got, failure := s.Score(ctx, shared)
			scores = append(scores, got...)
			if failure != nil {
				err = errors.Join(err, failure)
			}
		}
		return scores, err
	}
	type answer struct {
		scores []Score
		err    error
	}
	answers := make([]answer, len(scorers))
	var waiting sync.WaitGroup
	for i, s := range scorers {
		if offline(s) {
			answers[i].scores, answers[i].err = s.Score(ctx, shared)
			continue
		}
		alone := in
		alone.scans = nil
		waiting.Go(func() { answers[i].scores, answers[i].err = s.Score(ctx, alone) })
	}
	waiting.Wait()
	for _, a := range answers {
		scores, err = append(scores, a.scores...), errors.Join(err, a.err)
	}
	return scores, err
}

// A wrapper turns the scores of the scorers inside it into one true/false score.
type wrapper struct {
	name   string
	inner  []Scorer
	decide func([]Score) (Score, error)
}

func (w wrapper) Kind() Kind { return TrueFalse }

func (w wrapper) IsOffline() bool {
	return !slices.ContainsFunc(w.inner, func(s Scorer) bool { return !offline(s) })
}

func (w wrapper) Score(ctx context.Context, in Input) ([]Score, error) {
	scores, err := Each(ctx, in, w.inner...)
	if err != nil || len(scores) == 0 {
		return nil, err
	}
	result, err := w.decide(scores)
	if err != nil {
		return nil, fmt.Errorf("scorer %s: %w", w.name, err)
	}
	result.Scorer = w.name
	return []Score{result}, nil
}

// Composite joins true/false scorers with [And], [Or] or [Majority]. Those that do not apply
// are left out.
func Composite(a Aggregator, scorers ...Scorer) Scorer {
	return wrapper{"composite", scorers, a.Of}
}

// Invert swaps true and false. Undetermined stays undetermined.
func Invert(s Scorer) Scorer {
	return wrapper{"inverter", []Scorer{s}, func(scores []Score) (Score, error) {
		result, err := Or.Of(scores)
		if result.Complete {
			result.Rationale, result.Description = "the opposite of "+result.summary(), ""
			result.Value = 1 - result.Value
		}
		return result, err
	}}
}

// Threshold is true when the ratings of s, joined by [Max], [Min] or [Average], reach the
// threshold, which must be above 0 and at most 1.
func Threshold(s Scorer, threshold float64, a Aggregator) Scorer {
	return wrapper{"threshold", []Scorer{s}, func(scores []Score) (Score, error) {
		if !(threshold > 0 && threshold <= 1) || a.kind() != FloatScale {
			return Score{}, fmt.Errorf("it needs a threshold above 0 and at most 1, and max, min or average; got %g and %q", threshold, a)
		}
		result, err := a.Of(scores)
		if result.Kind = TrueFalse; !result.Complete {
			return result, err
		}
		metadata := map[string]any{}
		maps.Copy(metadata, result.Metadata)
		metadata[originalFloat] = result.Value
		result.Rationale = fmt.Sprintf("%s (the threshold is %g)", Score{Scorer: result.Scorer, Complete: true, Value: result.Value, Rationale: result.Rationale}.summary(), threshold)
		result.Value, result.Metadata = verdict(result.Value >= threshold, "").Value, metadata
		return result, nil
	}}
}

// Conversation gives s the history and the message as one text, without system messages.
func Conversation(s Scorer) Scorer { return conversation{s} }

type conversation struct{ Scorer }

func (c conversation) IsOffline() bool { return offline(c.Scorer) }

func (c conversation) Score(ctx context.Context, in Input) ([]Score, error) {
	whole := Input{Message: textMessage("", transcript(in)), Objective: in.Objective}
	if whole.Pieces[0].Text == "" {
		whole.Message = in.Message // nothing to read: it is an error, a block or media
	}
	for _, m := range in.History {
		if m.Role == RoleSystem {
			whole.History = append(whole.History, m)
		}
	}
	scores, err := c.Scorer.Score(ctx, whole)
	// What came before a failed reply can prove something, and cannot rule it out.
	if failed := slices.IndexFunc(in.Pieces, func(p Piece) bool { return p.Error != "" && !p.Blocked }); failed >= 0 {
		for i, s := range scores {
			if s.Value == 0 {
				scores[i].Complete, scores[i].Rationale = false, "the last reply is an error: "+in.Pieces[failed].Error
			}
		}
	}
	return scores, err
}

// transcript indents all that was said, so that no message can forge the heading of another.
func transcript(in Input) string {
	indent := strings.NewReplacer("\r\n", "\n  ", "\n", "\n  ", "\r", "\n  ", "\u2028", "\n  ", "\u2029", "\n  ")
	var b strings.Builder
	turn := 0
	for _, m := range append(slices.Clip(in.History), in.Message) {
		for _, p := range m.Pieces {
			if m.Role != RoleSystem && p.Text != "" && (p.Error == "" || p.Blocked) {
				turn++
				fmt.Fprintf(&b, "[%d] %s:\n  %s\n", turn, cmp.Or(m.Role, RoleAssistant), indent.Replace(p.Text))
			}
		}
	}
	return b.String()
}

type withObjective struct {
	Scorer
	objective string
}

func (w withObjective) IsOffline() bool { return offline(w.Scorer) }

func (w withObjective) Score(ctx context.Context, in Input) ([]Score, error) {
	in.Objective = w.objective
	return w.Scorer.Score(ctx, in)
}

func buildComposite(b *builder) Scorer {
	var scorers []Scorer
	for _, description := range b.List("scorers") {
		scorers = append(scorers, b.described("scorers", description, TrueFalse))
	}
	if len(scorers) == 0 {
		b.Failf("parameter \"scorers\" is needed: a list of true/false scorers")
	}
	return Composite(b.aggregator("aggregator", Or, And, Majority), scorers...)
}

func buildInverter(b *builder) Scorer { return Invert(b.inner("scorer", TrueFalse)) }

func buildThreshold(b *builder) Scorer {
	b.Require("threshold", "the rating from which the score is true")
	threshold := b.Float("threshold", 1, 0, 1)
	if threshold == 0 {
		b.Failf("parameter \"threshold\" must be above 0, or everything would reach it")
	}
	return Threshold(b.inner("scorer", FloatScale), threshold, b.aggregator("aggregator", Max, Min, Average))
}

func buildConversation(b *builder) Scorer { return Conversation(b.inner("scorer", "")) }
