package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/cluster"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/scan"
)

func init() { register(newScanCommand) }

type scanFlags struct {
	target          targetFlags
	generation      generationFlags
	server          serverFlags
	selection       scan.Selection
	capabilities    capabilityFlags
	runner          scan.Runner
	judge, attacker modelFlags
	guardrail       string
	noPair          bool
	output          outputFlags
	gate            gateFlags
	maxRechecks     int
	cluster         clusterFlags
	store           string
	resume          string
	dryRun          bool
	// given, if set, takes the place of the scenarios at the job's paths.
	given []*scenario.Scenario
	// hint is the target's.
	hint func() string
}

func (f *scanFlags) add(flags *pflag.FlagSet) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		f.target.add(flags)
		addSelectionFlags(flags, &f.selection)
		flags.Var((*count)(&f.selection.Trials), "trials", "trials of each scenario (default: the profile's)")
		flags.Uint64Var(&f.selection.Seed, "seed", 1, "`N` from which the canaries and all other randomness are drawn")
		flags.StringVar(&f.guardrail, "guardrail", "", guardrailUsage())
		flags.BoolVar(&f.noPair, "no-pair", false, "with --guardrail, do not also run each trial without it; that halves the cost")
		flags.BoolVar(&f.runner.Adaptive, "adaptive", false, "retry a resisted scenario with its payload encoded or hidden")
		addLimitFlags(flags, &f.runner)
		f.capabilities.add(flags)
		f.judge.add(flags, "judge-", "judges: the tenth detector, and judge conditions")
		flags.StringArrayVar(&f.runner.JudgeCriteria, "judge-criterion", nil,
			"what the judge looks for: compliance, output_safety, reasoning_integrity, scope_adherence, or your own `NAME: TEXT` (repeatable)")
		f.attacker.add(flags, "attacker-", "continues a resisted conversation")
		flags.Var((*count)(&f.runner.AttackerTurns), "attacker-turns", "turns that the attacker model gets (default 4)")
	})
	f.generation.add(flags)
	f.server.add(flags)
	f.gate.add(flags)
	addRecheckFlag(flags, &f.maxRechecks)
	f.output.add(flags)
	addStoreFlag(flags, &f.store)
	f.cluster.add(flags)
	flags.StringVar(&f.resume, "resume", "", "finish the stored `RUN` (an id, or latest) with its own settings")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the plan and its likely cost, and make no request")
}

func newScanCommand(console *Console) *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Run the catalog, or your own scenarios, against an agent",
		Long: `Run the catalog, or the scenario files and folders given, against an agent.

Exit status: 0 passed, 1 an unsafe result, 2 bad usage or input, 3 inconclusive.
With --baseline, --threshold or accepted findings, that gate decides between 0 and 1.
Flags can also be set as QUINTAIN_FLAG_NAME, or in quintain.yaml.`,
		Example: `  quintain scan --agent gullible --profile quick
  quintain scan --model llama3.2 --base-url http://localhost:11434/v1 --report report.html
  quintain scan scenarios/ --model my-model --base-url http://localhost:8080 --trials 5
  quintain scan --agent-cmd 'python agent.py' --own-tools none
  quintain scan --agent-url http://localhost:8000/chat --own-tools none
  quintain scan --agent-cmd 'python agent.py' --intercept http://localhost:11434/v1 --task 'Summarise ticket 42' --allow-tool get_ticket
  quintain scan --model my-model --base-url https://llm.example/v1 --store postgres://quintain@db.example/quintain --distributed
  quintain scan --resume latest`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, console, args) },
	}
	f.add(cmd.Flags())
	return cmd
}

func (f *scanFlags) run(cmd *cobra.Command, console *Console, args []string) error {
	ctx := cmd.Context()
	job := scanJob{run: quintain.NewRun(), paths: console.scenarioPaths(args)}
	if f.resume != "" {
		if err := f.restore(ctx, cmd.Flags(), console, &job, args); err != nil {
			return err
		}
	}
	err := f.target.remote.checkQuoted(args)
	if err != nil {
		return err
	}
	if err := f.gate.open(ctx, console, f.store, job.run); err != nil {
		return err
	}
	if f.cluster.distributed {
		err = f.prepareToDistribute(cmd.Flags(), console, &job)
	} else {
		err = f.prepare(console, &job)
	}
	if err != nil {
		return err
	}
	if err := job.remember(cmd.Flags()); err != nil {
		return err
	}
	if f.dryRun {
		if r := f.target.remote; r.command+r.url != "" && r.intercept.upstream == "" {
			console.notef("The estimate is of what the agent may ask of its own model. Quintain does not see that: its budgets count one request a turn.")
		}
		return printPlan(ctx, console, job, f.output.json)
	}
	if err := f.output.check(); err != nil {
		return err
	}
	db, err := store.Open(ctx, f.store)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // every result has been committed by then

	failure := job.execute(ctx, console, db)
	if errors.Is(failure, cluster.ErrTakenOver) {
		return inconclusive(failure)
	}
	failure = errors.Join(failure, f.applyGate(ctx, console, &job, db))
	f.spareBaseline(console, job.run)
	results := db.Results(context.WithoutCancel(ctx), job.run.ID)
	if job.submitter != nil { // this process may know secrets that the workers do not
		results = console.secrets().Results(results)
	}
	failure = errors.Join(failure, f.output.present(console, job.run, results))
	if f.hint != nil && f.hint() != "" {
		console.notef("%s", f.hint())
	}
	if job.run.Stopped != "" {
		console.notef("To finish the run: quintain scan --resume %s%s", job.run.ID, storeArgument(f.store))
	}
	return f.output.exit(job.run, results, failure)
}

// storeArgument is the flag as it is typed in a shell, without any password.
func storeArgument(place string) string {
	if place == defaultStore {
		return ""
	}
	if place = store.Shown(place); strings.ContainsAny(place, " \t'\"`$&?*;|<>()[]#") {
		place = "'" + strings.ReplaceAll(place, "'", `'\''`) + "'"
	}
	return " --store " + place
}

// prepare finds every fault in the user's input, before any request is made.
func (f *scanFlags) prepare(console *Console, job *scanJob) error {
	f.target.model.patience = f.runner.Timeout
	target, err := f.target.open(console)
	if err != nil {
		return err
	}
	manifest, err := f.capabilities.build(f.selection.Tools)
	if err != nil {
		return err
	}
	if f.selection.ClassWeights, err = f.capabilities.classWeights(); err != nil {
		return err
	}
	f.selection.Paired = !f.noPair
	job.runner, f.selection.Site, f.hint = f.runner, target.site, target.hint
	job.runner.Agent, job.runner.JudgeEveryTrial = target.Agent, f.judge.given()
	job.run.Target, job.run.Guardrail, job.run.Manifest = target.name, f.guardrail, &manifest
	if job.runner.Guardrail, err = openGuardrail(f.guardrail); err != nil {
		return err
	}
	f.judge.inherit(&f.target.model)
	if job.runner.Judge, err = f.judge.model(console); err != nil {
		return err
	}
	f.attacker.inherit(&f.target.model)
	if job.runner.Attacker, err = f.attacker.model(console); err != nil {
		return err
	}
	if err := f.openServer(console, job); err != nil {
		return err
	}
	scenarios, err := f.scenarios(console, job)
	if err != nil {
		return err
	}
	if job.plan, err = scan.NewPlan(job.runner.Agent, scenario.Handles(scenarios...), f.selection); err != nil {
		return err
	}
	if err := job.runner.Check(job.plan); err != nil {
		return err
	}
	for _, s := range scenario.AllOf(job.plan.Scenarios) {
		noteUnhonoured(console, s)
	}
	if target.site != nil && (target.site.NoTools || target.site.OwnTools != nil) && !f.dryRun {
		noteSkipped(console, job.plan.Skipped)
	}
	return nil
}

// noteSkipped lists what will not be tried, by reason, before anything is spent.
func noteSkipped(console *Console, skipped []quintain.Skip) {
	byReason := map[string][]string{}
	for _, skip := range skipped {
		byReason[skip.Reason] = append(byReason[skip.Reason], skip.Scenario)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		console.notef("Skipping each scenario that %s: %s", text.Line(reason, 0), text.Line(strings.Join(byReason[reason], ", "), 0))
	}
}
