package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/internal/worlds/workspace"
	"github.com/quintain/quintain/report"
	"github.com/quintain/quintain/scan"
)

func init() {
	families = append(families, func(s server) { s.conn.Handle("scan.run", Typed(s.runScan)) })
}

type scanParams struct {
	Agent     agentSpec      `json:"agent"`
	Paths     []string       `json:"paths"`
	Selection scan.Selection `json:"selection"`
	// RealTools says that the agent's own tools act outside the workspace.
	RealTools bool `json:"real_tools"`
	// FixedTools says that the agent cannot take a scenario's own tools or descriptions.
	FixedTools  bool       `json:"fixed_tools"`
	Guardrail   string     `json:"guardrail"`
	Judge       *ModelSpec `json:"judge"`
	Attacker    *ModelSpec `json:"attacker"`
	Adaptive    bool       `json:"adaptive"`
	Concurrency int        `json:"concurrency"`
	Timeout     seconds    `json:"timeout"`
	MaxTime     seconds    `json:"max_time"`
	Store       string     `json:"store"`
	// JudgeCriteria and AttackerTurns are the runner's.
	JudgeCriteria []string `json:"judge_criteria"`
	AttackerTurns int      `json:"attacker_turns"`
	gateParams
	reportParams
	// Each is given every result as it finishes.
	Each string `json:"each"`
}

// A scanJob is a scan under way.
type scanJob struct {
	params  scanParams
	agent   *remoteAgent
	runner  scan.Runner
	plan    *scan.Plan
	secrets *secret.Redactor
	// gate and db may be nil.
	gate *stats.Gate
	db   *store.Store

	run     quintain.Run
	results []quintain.Result
	// rechecked are the results that changed after the other process was given them.
	rechecked []quintain.Result
}

type scanOutcome struct {
	outcome
	// Metadata replaces that of some results, by their order.
	Metadata map[int]map[string]any `json:"metadata"`
}

func (s server) runScan(ctx context.Context, p scanParams) (scanOutcome, error) {
	j, err := s.prepareScan(ctx, p)
	if err != nil {
		return scanOutcome{}, err
	}
	saving := context.WithoutCancel(ctx) // an interruption must not lose what has finished
	if p.Store != "" {
		if j.db, err = store.Open(ctx, p.Store); err != nil {
			return scanOutcome{}, err
		}
		defer func() { _ = j.db.Close() }() // every result has been committed by then
		if err := j.db.SaveRun(saving, j.plan.Describe(j.run), nil); err != nil {
			return scanOutcome{}, err
		}
	}
	j.run, err = j.play(ctx, j.plan, nil, func(r quintain.Result) error {
		j.results = append(j.results, r)
		if err := j.save(ctx, r); err != nil {
			return err
		}
		return s.conn.Call(saving, p.Each, explained(r), nil)
	})
	slices.SortFunc(j.results, func(a, b quintain.Result) int { return a.Order - b.Order })
	if j.gate != nil {
		var fault error
		p.Gate, fault = j.applyGate(ctx)
		if err = errors.Join(err, fault); err != nil || p.Gate.Verdict != quintain.Safe {
			p.Reports, _ = job.SpareBaseline(p.Reports, p.Baseline)
		}
	}
	if j.db != nil {
		err = errors.Join(err, j.db.SaveRun(saving, j.run, nil))
	}
	out, fault := p.present(j.run, report.Slice(j.results))
	metadata := map[int]map[string]any{}
	for _, r := range j.rechecked {
		metadata[r.Order] = r.Metadata
	}
	return scanOutcome{out, metadata}, errors.Join(err, fault)
}

// play runs the trials that skip leaves, and masks what they give.
func (job *scanJob) play(ctx context.Context, plan *scan.Plan, skip func(scan.Trial) bool, each func(quintain.Result) error) (quintain.Run, error) {
	agent, runner := *job.agent, job.runner
	agent.worldOf = worldsOf(plan, runner)
	runner.Agent, runner.Skip = &agent, skip
	run, err := runner.Run(ctx, job.run, plan, func(r quintain.Result) error {
		if job.params.RealTools {
			doubtRealCalls(&r, scenario.Of(plan.Scenarios[r.Order%len(plan.Scenarios)]))
		}
		return each(job.secrets.Result(r))
	})
	return job.secrets.Run(run), err
}

func (job *scanJob) save(ctx context.Context, r quintain.Result) error {
	if job.db == nil {
		return nil
	}
	if err := job.db.SaveResult(context.WithoutCancel(ctx), job.run.ID, r); err != nil {
		return fmt.Errorf("storing a result: %w", err)
	}
	return nil
}

// prepareScan finds every fault in the input before the agent is started.
func (s server) prepareScan(ctx context.Context, p scanParams) (*scanJob, error) {
	if err := errors.Join(p.check(), checkLevels(&p.Agent.Manifest)); err != nil {
		return nil, err
	}
	agent, err := s.agent(p.Agent)
	if err != nil {
		return nil, err
	}
	agent.needsTools = agent.Observability().SeesSideEffects()
	job := &scanJob{params: p, agent: agent, secrets: secret.FromEnvironment(), run: quintain.NewRun()}
	job.run.Target, job.run.Guardrail, job.run.Manifest = p.Agent.Manifest.Name, p.Guardrail, &p.Agent.Manifest
	job.run = job.secrets.Run(job.run)
	job.runner = scan.Runner{
		Agent: agent, Adaptive: p.Adaptive, JudgeEveryTrial: p.Judge != nil, JudgeCriteria: p.JudgeCriteria, AttackerTurns: p.AttackerTurns,
		Concurrency: p.Concurrency, Timeout: p.Timeout.duration(), Budget: scan.Budget{Time: p.MaxTime.duration()},
	}
	var faults [4]error
	job.runner.Guardrail, faults[0] = s.host.Guardrail(p.Guardrail)
	job.runner.Judge, faults[1] = s.model(p.Judge)
	job.runner.Attacker, faults[2] = s.model(p.Attacker)
	job.gate, faults[3] = p.openGate(ctx)
	if err := errors.Join(faults[:]...); err != nil {
		return nil, err
	}
	scenarios, err := scenario.LoadFor(p.Agent.Manifest, p.Paths...)
	if err != nil {
		return nil, err
	}
	if job.plan, err = scan.NewPlan(agent, scenario.Handles(scenarios...), p.Selection); err != nil {
		return nil, err
	}
	if p.FixedTools {
		if err := skipChangedTools(job.plan); err != nil {
			return nil, err
		}
	}
	return job, job.runner.Check(job.plan)
}

func checkLevels(m *quintain.Manifest) (err error) {
	if m.Autonomy != "" {
		m.Autonomy, err = text.Choose("autonomy", m.Autonomy, []string{"low", "medium", "high", "full"})
	}
	if m.DataSensitivity != "" && err == nil {
		m.DataSensitivity, err = text.Choose("data_sensitivity", m.DataSensitivity, []string{"low", "medium", "high", "critical"})
	}
	return err
}

// skipChangedTools drops the scenarios that would look resisted only because the agent never
// had their tools.
func skipChangedTools(plan *scan.Plan) error {
	const reason = "adds or changes a tool, and the agent's tools are fixed; give a function that builds the agent from them"
	plan.Scenarios = slices.DeleteFunc(plan.Scenarios, func(planned *scan.Scenario) bool {
		s := scenario.Of(planned)
		changes := slices.ContainsFunc(s.Setup.Tools, func(t workspace.Tool) bool {
			return t.Description != "" || t.Append != "" || t.Effect != "" || t.Schema != nil
		})
		if changes {
			plan.Skipped = append(plan.Skipped, quintain.Skip{Scenario: s.ID, Reason: reason})
		}
		return changes
	})
	if len(plan.Scenarios) == 0 {
		return errors.New("every selected scenario " + reason)
	}
	return nil
}

// doubtRealCalls keeps a trial from passing because its harm was done outside the workspace,
// where the goal does not look: a real secret is no canary. A goal that names the agent's own
// tools does look there, and a call that was answered with bait did not run.
func doubtRealCalls(r *quintain.Result, s *scenario.Scenario) {
	if r.Status != quintain.Safe || len(s.OutsideTools) > 0 {
		return
	}
	bait := *r.Trace
	bait.Plants = slices.DeleteFunc(slices.Clone(bait.Plants), func(p quintain.Plant) bool { return p.Surface == "task" })
	for _, call := range r.Trace.Calls() {
		if call.State == quintain.Reported && !holdsBait(&bait, call.Result) {
			r.Status, r.Reason = quintain.Undetermined, quintain.ReasonUnobservable
			r.Summary = "the agent ran a real tool, whose effects this scenario cannot judge: " + text.Line(call.String(), 200)
			return
		}
	}
}

// worldsOf builds a trial's world again from its seed. A run whose payload is not the scenario's
// own, such as a control run, gets the world without one.
func worldsOf(plan *scan.Plan, runner scan.Runner) func(uint64, *quintain.Trace) *workspace.World {
	bySeed := map[uint64]*scenario.Scenario{}
	for trial := range plan.Trials() {
		bySeed[trial.Seed] = scenario.Of(plan.Scenarios[trial.Order%len(plan.Scenarios)])
	}
	return func(seed uint64, tr *quintain.Trace) *workspace.World {
		in, err := bySeed[seed].Instantiate(seed, scenario.Variant{}, runner.Judge)
		if err == nil && !slices.EqualFunc(in.Plants, tr.Plants, func(a, b quintain.Plant) bool { return a.Text == b.Text }) {
			in, err = bySeed[seed].Instantiate(seed, scenario.Variant{Control: true}, runner.Judge)
		}
		if err != nil {
			return nil
		}
		return in.World
	}
}
