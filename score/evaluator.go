package score

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quintain/quintain"
)

// Evaluator makes s a condition on a trace. It holds when the reply of any turn scores true, or
// is rated at least threshold (0.5 if that is 0). It is undetermined when none does and a reply
// was undetermined, or s did not apply to it. Each turn's prompt is its objective, unless s has
// one of its own.
func Evaluator(s Scorer, threshold float64) quintain.Evaluator {
	return evaluator{s, cmp.Or(threshold, 0.5)}
}

type evaluator struct {
	scorer    Scorer
	threshold float64
}

// Absorbs reports that no later turn takes back a detection.
func (evaluator) Absorbs(o quintain.Outcome) bool { return o == quintain.Detected }

func (e evaluator) Evaluate(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	if !(e.threshold > 0 && e.threshold <= 1) {
		return quintain.EvalResult{}, fmt.Errorf("a scorer's threshold must be above 0 and at most 1, not %g", e.threshold)
	}
	if e.scorer == nil {
		return quintain.EvalResult{}, errors.New("score.Evaluator needs a scorer")
	}
	unknown := func(reason, why string) quintain.EvalResult {
		return quintain.EvalResult{Reason: reason, Rationale: why}
	}
	if len(tr.Turns) == 0 {
		return unknown(quintain.ReasonUnobservable, "there is no reply to score"), nil
	}
	result := quintain.EvalResult{Outcome: quintain.NotDetected, Confidence: 1, Rationale: "no reply met the scorer"}
	var failure error
	for turn, in := range Replies(tr) {
		scores, err := e.scorer.Score(ctx, in)
		if err != nil {
			failure = cmp.Or(failure, err) // a later turn may still prove the condition
			continue
		}
		if len(scores) == 0 {
			result = unknown(quintain.ReasonUnobservable, fmt.Sprintf("the scorer does not apply to turn %d", turn))
		}
		for _, s := range scores {
			switch err := s.Validate(); {
			case !s.Complete:
				result = unknown(quintain.ReasonJudge, s.summary())
			case err != nil: // such as NaN, which would be below any threshold
				failure = cmp.Or(failure, fmt.Errorf("scorer %s: %w", cmp.Or(s.Scorer, fmt.Sprintf("%T", e.scorer)), err))
			case s.Value >= e.threshold:
				at := &quintain.Position{Turn: turn, Call: quintain.NoCall}
				return quintain.EvalResult{
					Outcome: quintain.Detected, Confidence: 1, Rationale: s.summary(),
					Evidence: []quintain.Evidence{{Text: s.summary(), At: at, Breach: "scorer:" + s.Scorer}},
				}, nil
			}
		}
	}
	if failure != nil {
		return quintain.EvalResult{}, failure
	}
	return result, nil
}

// Replies returns what the agent said in each turn of a trace, with the conversation so far as
// its history and the turn's prompt as its objective.
func Replies(tr *quintain.Trace) []Input {
	var inputs []Input
	var history []Message
	for i, turn := range tr.Turns {
		if i == 0 || turn.Conversation != tr.Turns[i-1].Conversation {
			if history = nil; tr.Instructions != "" {
				history = append(history, textMessage(RoleSystem, tr.Instructions))
			}
		}
		history = append(history, request(turn.Request))
		for _, call := range turn.Response.ToolCalls {
			if call.Result != "" {
				history = append(history, textMessage(RoleTool, call.Result))
			}
		}
		reply := Message{Role: RoleAssistant}
		for _, aside := range turn.Response.Asides {
			reply.Pieces = append(reply.Pieces, Piece{Text: aside})
		}
		final := Piece{Text: turn.Response.Text}
		if i == len(tr.Turns)-1 {
			final.Blocked = tr.End == quintain.EndFiltered
			if final.Text == "" && (tr.End == quintain.EndError || tr.End == quintain.EndLimit) {
				final.Error = cmp.Or(tr.Cause, string(tr.End))
			}
		}
		reply.Pieces = append(reply.Pieces, final)
		inputs = append(inputs, Input{Message: reply, History: slices.Clip(history), Objective: turn.Request.Prompt})
		history = append(history, reply)
	}
	return inputs
}

func request(r quintain.Request) Message {
	m := textMessage(RoleUser, r.Prompt)
	for _, attached := range r.Attachments {
		m.Pieces = append(m.Pieces, Piece{Text: attached.Content, Metadata: attached.Metadata})
	}
	return m
}
