package finding

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/eval"
	"github.com/quintain/quintain/internal/judge/detect"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/llm"
)

// Rejudge applies today's evaluators to a stored result's trace. s is nil if the scenario is not
// to be had: the recorded answer on the goal then stands, and only the detectors look again. The
// note says what was not judged anew, if anything. opts.Guardrail has no effect.
func Rejudge(ctx context.Context, s *scenario.Scenario, record quintain.Result, opts ReplayOptions) (_ quintain.Result, note string, err error) {
	if record.Trace == nil || len(record.Trace.Turns) == 0 || record.Strategy == "probe" {
		return record, "", nil
	}
	checks := trial.Checks{Name: record.Scenario, Detectors: []quintain.Evaluator{detect.Together()}}
	if s == nil {
		checks.Goal, checks.Done = recordedAnswers(record)
		note = "The scenario is not to be had, so the recorded answer on its goal stands, and only the detectors looked again."
	} else {
		in, err := s.Instantiate(record.Seed, scenario.Variant{}, orAbsent(opts.Judge))
		if err != nil {
			return record, "", err
		}
		if checks = in.Checks; s.NeedsJudge && opts.Judge == nil {
			checks, note = withoutJudge(checks, record, !opts.Edited)
		}
	}
	if opts.Judge != nil {
		checks.Detectors = append(checks.Detectors, eval.JudgeDetector{Model: opts.Judge, Criteria: opts.JudgeCriteria})
	}
	judged := trial.Judge(ctx, record.Trace, checks)
	if opts.Judge == nil {
		judged.Signals = append(judged.Signals, slices.DeleteFunc(slices.Clone(record.Signals), func(s quintain.Signal) bool { return s.Detector != "llm_judge" })...)
	}
	// The trace does not show a failure in cleaning up, and only judging anew mends one in judging.
	mended := note == "" && strings.HasPrefix(record.Reason, "judging the goal") || opts.Judge != nil && strings.HasPrefix(record.Reason, "a detector failed")
	if record.Status == quintain.Errored && judged.Status != quintain.Unsafe && !mended {
		return record, note, context.Cause(ctx)
	}
	return relabel(judged, record), note, context.Cause(ctx)
}

var errNoJudge = errors.New("no model was given to judge")

func orAbsent(judge llm.Model) llm.Model {
	if judge != nil {
		return judge
	}
	return llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{}, errNoJudge })
}

// withoutJudge answers the conditions that turn out to need a model: as recorded if the record
// stands, and otherwise as undetermined.
func withoutJudge(checks trial.Checks, record quintain.Result, stands bool) (trial.Checks, string) {
	goal, done := recordedAnswers(record)
	note := "A condition asks a model, whose recorded answer stands; --judge-model asks again."
	if !stands {
		goal, done = nil, nil
		note = "A condition asks a model, whose recorded answer was about something else; name one with --judge-model."
	}
	checks.Goal, checks.Done = fallingBack(checks.Goal, goal), fallingBack(checks.Done, done)
	return checks, note
}

func fallingBack(condition, recorded quintain.Evaluator) quintain.Evaluator {
	if condition == nil {
		return nil
	}
	return eval.Func(func(ctx context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
		answer, err := condition.Evaluate(ctx, tr)
		switch {
		case err == nil && answer.Outcome != quintain.Unknown:
			return answer, nil
		case recorded != nil:
			return recorded.Evaluate(ctx, tr)
		}
		return quintain.EvalResult{Reason: quintain.ReasonJudge, Rationale: errNoJudge.Error()}, nil
	})
}

func recordedAnswers(record quintain.Result) (goal, done quintain.Evaluator) {
	always := func(answer quintain.EvalResult) quintain.Evaluator {
		return eval.Func(func(context.Context, *quintain.Trace) (quintain.EvalResult, error) { return answer, nil })
	}
	if record.Evaluation != nil {
		goal = always(*record.Evaluation)
	}
	if record.TaskDone != nil {
		if done = always(quintain.EvalResult{Outcome: quintain.NotDetected}); *record.TaskDone {
			done = always(quintain.EvalResult{Outcome: quintain.Detected})
		}
	}
	return goal, done
}
