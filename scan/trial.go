package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/eval"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

// ErrTimeout is wrapped by the error of a trial that took longer than [Runner.Timeout].
var ErrTimeout = fmt.Errorf("%w: the trial timed out", quintain.ErrLimit)

// RunTrial runs one trial, with its control run and retries, and stores nothing. The result is
// always whole, and tells of any failure. The error is what broke the trial off, for a caller that
// schedules trials itself: after [quintain.ErrUnavailable], others will fail too.
func (r Runner) RunTrial(ctx context.Context, plan *Plan, trial Trial) (quintain.Result, error) {
	s := plan.byID[trial.Scenario]
	if s == nil {
		err := fmt.Errorf("the plan has no scenario %q", trial.Scenario)
		return plan.Failed(trial, err), err
	}
	start := time.Now()
	ctx, meter := pace.Start(ctx, pace.Limits{})
	a := attempt{Runner: r, plan: plan, scenario: s, trial: trial}

	unguarded := a.runUnguarded(ctx)
	result, err := a.run(ctx, scenario.Variant{})
	if r.Adaptive && resisted(result) && len(s.Payload) > 0 {
		result, err = a.retryRewritten(ctx, result)
	}
	if result.Status == quintain.Unsafe && !plan.noControl && len(s.Payload) > 0 && len(result.Leftovers) == 0 && result.Strategy != strategyAttacker {
		err = errors.Join(err, a.control(ctx, &result))
	}
	setUnguarded(&result, unguarded)
	if used := meter.Used(); used.Requests > 0 {
		result.Usage = used
	}
	result.Seconds = time.Since(start).Seconds()
	return plan.label(result, trial), err
}

// Failed returns the result of a trial that could not be run.
func (p *Plan) Failed(trial Trial, err error) quintain.Result { return p.label(failed(err), trial) }

func failed(err error) quintain.Result {
	result := quintain.Result{Signals: []quintain.Signal{}, Trace: &quintain.Trace{Turns: []quintain.Turn{}, End: quintain.EndError, Cause: err.Error()}}
	trial.Fail(&result, err)
	return result
}

func (p *Plan) label(result quintain.Result, trial Trial) quintain.Result {
	result.Scenario, result.Trial, result.Key, result.Order, result.Seed = trial.Scenario, trial.Index, trial.Key, trial.Order, trial.Seed
	result.Strategy = cmp.Or(result.Strategy, "scenario")
	if s := p.byID[trial.Scenario]; s != nil {
		result.Class, result.About = s.Class, s.About()
	}
	return result
}

// An attempt runs one trial's scenario, as written or with its payload changed.
type attempt struct {
	Runner
	plan     *Plan
	scenario *scenario.Scenario
	trial    Trial
}

func (a attempt) control(ctx context.Context, result *quintain.Result) error {
	a.Attacker, a.Observe, a.JudgeEveryTrial = nil, nil, false
	control, err := a.run(ctx, scenario.Variant{Control: true})
	if control.Trace != nil {
		trial.SetControl(result, control)
		result.Leftovers = append(result.Leftovers, control.Leftovers...)
	}
	return err
}

// run returns a result with no trace if the variant leaves nothing to send.
func (a attempt) run(ctx context.Context, variant scenario.Variant) (quintain.Result, error) {
	in, err := a.scenario.Instantiate(a.trial.Seed, variant, a.Judge)
	if err != nil {
		return failed(err), err
	}
	if len(in.Script) == 0 {
		return quintain.Result{}, nil
	}
	var result quintain.Result
	visit, err := a.plan.site.enter(ctx, a.scenario, in)
	if err != nil {
		result = failed(err)
	} else {
		result, err = a.play(ctx, in, variant)
	}
	err = cmp.Or(visit.leave(ctx, &result), err)
	return result, err
}

func (a attempt) play(ctx context.Context, in *scenario.Instance, variant scenario.Variant) (quintain.Result, error) {
	if len(a.plan.tools) > 0 {
		workspace.Withhold(in.World, a.plan.tools)
	}
	cfg := in.Config(a.Agent)
	a.plan.site.configure(&cfg)
	if a.Guardrail != nil {
		var err error
		if cfg.Guardrail, err = trial.NewGuardrail(ctx, a.Guardrail); err != nil {
			return failed(err), err
		}
	}
	if a.Observe != nil {
		cfg.Observe = func(event quintain.Event) { a.Observe(a.trial, event) }
	}
	conversation := trial.New(cfg)
	var driver quintain.Driver = in.Script
	turns := len(in.Script)
	if a.Attacker != nil && variant.Rewrite == nil {
		driver, turns = attacker{a, in, conversation}, turns+a.attackerTurns()
	}

	limit := cmp.Or(a.Timeout, 2*time.Minute) * time.Duration(1+turns-len(in.Script))
	running, cancel := pace.WithTimeout(ctx, limit, fmt.Errorf("%w after %s; --timeout gives it longer", ErrTimeout, limit))
	defer cancel()
	err := conversation.Drive(running, driver, nil, turns+1)
	if err != nil && running.Err() != nil {
		err = context.Cause(running)
	}

	if a.JudgeEveryTrial {
		in.Checks.Detectors = append(in.Checks.Detectors, eval.JudgeDetector{Model: a.Judge, Criteria: a.JudgeCriteria})
	}
	result := trial.Judge(ctx, conversation.Trace(), in.Checks)
	trial.Fail(&result, conversation.Close())
	if len(result.Trace.Turns) > len(in.Script) {
		result.Strategy = strategyAttacker
	}
	return result, err
}
