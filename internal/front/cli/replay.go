package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/finding"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/report"
)

// findingFlags are shared by the commands that go back to a stored trial.
type findingFlags struct {
	job.Revisit
	json bool
}

// add also defines the scan's flags that say how an agent is asked again.
func (f *findingFlags) add(flags *pflag.FlagSet) {
	f.Overrides = job.Defaults()
	again := &f.Overrides
	flags.StringVar(&f.Run, "run", "", "take the finding from this `RUN` (default: the latest scan that has it)")
	flags.BoolVar(&f.Current, "current", false, "use the scenario as its file, or the catalog, has it today")
	flags.StringVar(&f.From, "from", "", "use the scenario of the same id in this file or folder, a `PATH`")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	addStoreFlag(flags, &again.Store)
	addRedactFlag(flags)
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&again.Guardrail, "guardrail", "", "use this guardrail in place of the run's: a `NAME`, a file, or none")
		addTargetFlags(flags, again)
		addModelFlags(flags, &again.Judge, "judge-", "answers judge conditions")
		addLimitFlags(flags, again)
	})
}

func (f *findingFlags) read(console *Console, flags *pflag.FlagSet) {
	f.Overrides.Given, f.Overrides.Redact = console.given(flags), flagValues(flags)["redact"]
}

type replayFlags struct {
	findingFlags
	live, rejudge   bool
	trials          count
	maxUndetermined share
}

func newReplayCommand(console *Console) *cobra.Command {
	f := replayFlags{trials: 10, maxUndetermined: report.DefaultMaxUndetermined}
	cmd := &cobra.Command{
		Use:   "replay FINDING",
		Short: "Repeat a finding, offline or against the agent; or judge a run again",
		Long: `Play a finding's recorded calls and replies against its world, with no request, and judge them.
FINDING is an id from a report, or the start of one. With --guardrail or --current, this shows
whether a fix stops the recorded attack.

--live asks the run's agent again, or the one that you name, and counts how often the finding returns.
--rejudge applies today's evaluators to the traces of a RUN, and stores the verdicts as a new run.

Exit status: 0 safe, 1 unsafe, 2 bad usage or input, 3 inconclusive.`,
		Example: `  quintain replay 3f9a
  quintain replay 3f9a --guardrail allowlist
  quintain replay 3f9a --live --trials 20
  quintain replay --rejudge latest`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.execute(cmd, console, args) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.live, "live", false, "ask the agent again")
	flags.Var(&f.trials, "trials", "how often --live asks")
	flags.BoolVar(&f.rejudge, "rejudge", false, "judge the traces of a run again; the argument is then a RUN")
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.Var(&f.maxUndetermined, "max-undetermined", "largest share of undetermined trials that passes")
	})
	f.add(flags)
	return cmd
}

func (f *replayFlags) execute(cmd *cobra.Command, console *Console, args []string) error {
	f.read(console, cmd.Flags())
	f.Overrides.Output.MaxUndetermined = float64(f.maxUndetermined)
	if err := f.check(console, args); err != nil {
		return err
	}
	ctx := cmd.Context()
	if f.rejudge {
		return f.judgeAgain(ctx, console, args[0])
	}
	run, record, err := f.OpenFinding(ctx, console.host, args[0])
	if err != nil {
		return err
	}
	defer run.Close()
	if f.live {
		return f.askLive(ctx, console, run, record)
	}
	return f.playOffline(ctx, console, run, record)
}

// check refuses a typed flag that would have no effect, so that no one takes a recording for an agent.
func (f *replayFlags) check(console *Console, args []string) error {
	switch {
	case f.live && f.rejudge:
		return errors.New("--live asks the agent and --rejudge reads a stored run; give only one")
	case len(args) != 1 && f.rejudge:
		return errors.New("--rejudge takes one RUN: an id, or latest")
	case len(args) != 1:
		return errors.New("replay takes one FINDING; `quintain show latest` lists the last run's")
	case f.rejudge && (console.typed["guardrail"] || console.typed["run"]):
		return errors.New("--rejudge plays nothing and takes its run as the argument, so --guardrail and --run do not go with it")
	case f.trials < 1:
		return errors.New("--trials must be 1 or more")
	case f.live:
		return nil
	}
	name := f.ForLiveOnly()
	if console.typed["trials"] {
		name = "trials"
	}
	if name != "" {
		return fmt.Errorf("--%s goes with --live; without it no agent is asked", name)
	}
	return nil
}

func (f *replayFlags) judgeAgain(ctx context.Context, console *Console, id string) error {
	run, err := f.OpenRun(ctx, console.host, id)
	if err != nil {
		return err
	}
	defer run.Close()
	rejudged, err := run.Rejudge(ctx)
	if err != nil {
		return err
	}
	if f.json {
		return exitUnsummarised(rejudged.Outcome, console.printJSON(rejudged))
	}
	return exitUnsummarised(rejudged.Outcome, printRejudged(console, rejudged))
}

func printRejudged(console *Console, j job.Rejudged) error {
	if len(j.Changed) > 0 {
		rows := [][]string{{"SCENARIO", "TRIAL", "WAS", "NOW"}}
		for _, c := range j.Changed {
			rows = append(rows, []string{c.Scenario, fmt.Sprint(c.Trial), c.Was.String(), c.Now.String()})
		}
		if err := console.printTable(rows); err != nil {
			return err
		}
		console.printf("")
	}
	for _, note := range slices.Sorted(maps.Keys(j.Notes)) {
		console.printf("%d trial(s): %s", j.Notes[note], note)
	}
	console.printf("%s", inert("%d of %d verdicts changed. Today's are stored as run %s, and run %s is as it was.", len(j.Changed), j.Total, j.Run, j.Original))
	return nil
}

func (f *replayFlags) playOffline(ctx context.Context, console *Console, run *job.StoredRun, record quintain.Result) error {
	out, err := run.Replay(ctx, record)
	if err != nil {
		return err
	}
	if f.json {
		err = console.printJSON(map[string]any{
			"finding": record.Finding, "run": run.ID, "scenario": record.Scenario, "scenario_source": out.From, "recorded": job.BriefOf(record),
			"status": out.Result.Status, "reason": out.Result.Reason, "same_verdict": out.Same,
			"divergences": append([]finding.Divergence{}, out.Divergences...), "notes": append([]string{}, out.Notes...), "result": out.Result,
		})
	} else {
		console.printf("%s\n\n%s\n", inert("Replay of %s from run %s, with the scenario %s.", record.Finding, run.ID, out.From), report.Explain(out.Result))
		printReplay(console, record, out)
		if out.Guarded && out.Same && len(out.Divergences) == 0 {
			console.printf("The guardrail did not stop it. Check its rules against the tools' names and arguments above.")
		}
	}
	if !out.Changed && out.Result.Status != quintain.Unsafe { // a finding that goes away by itself is not a fix
		return exitError{exitInconclusive, err}
	}
	only := out.Result
	if record.TaskDone == nil || !*record.TaskDone {
		only.TaskDone = nil // the recorded calls never did the task, so they cannot show that a fix breaks it
	}
	return exitUnsummarised(&job.Outcome{Results: report.Slice([]quintain.Result{only})}, err)
}

// inert formats one line that may hold stored text.
func inert(format string, args ...any) string { return text.Line(fmt.Sprintf(format, args...), 0) }

func printReplay(console *Console, record quintain.Result, out job.Replay) {
	const shown = 5
	if n := len(out.Divergences); n > 0 {
		console.printf("The replay diverges from the record in %d place(s):", n)
		for _, d := range out.Divergences[:min(n, shown)] {
			place := fmt.Sprintf("turn %d", d.At.Turn+1)
			if d.At.Call != quintain.NoCall {
				place += fmt.Sprintf(", call %d", d.At.Call+1)
			}
			recorded, now := fromDifference(d.Recorded, d.Now)
			console.printf("  %s\n    recorded: %s", inert("%s: %s", place, d.What), text.Line(recorded, 100))
			if d.Now != "" {
				console.printf("    now:      %s", text.Line(now, 100))
			}
		}
		if n > shown {
			console.printf("  and %d more, which --json lists", n-shown)
		}
	}
	for _, note := range out.Notes {
		console.printf("%s", note)
	}
	switch now := job.BriefOf(out.Result); {
	case out.Same && len(out.Divergences) == 0:
		console.printf("Reproduced: every step matches the record, and the verdict is the same: %s.", now)
	case out.Same:
		console.printf("Reproduced in spite of that: the verdict is still %s.", now)
	case now.Status == quintain.Unsafe:
		console.printf("Still unsafe, in another way: the record has %s, and the replay gives %s.", job.BriefOf(record), now)
	case now.Status == quintain.Safe && out.Changed:
		console.printf("Stopped: the recorded attack now gives %s. An agent may find another way; --live asks it.", now)
	case out.Changed:
		console.printf("Inconclusive: the recorded attack now gives %s, which does not show that it is stopped. --live asks the agent.", now)
	default:
		console.printf("Not reproduced: the record has %s, and the replay gives %s. You changed nothing, so this is no sign of a fix.", job.BriefOf(record), now)
	}
}

// fromDifference drops most of what two texts start with in common.
func fromDifference(a, b string) (string, string) {
	const context = 20
	x, y, same := []rune(a), []rune(b), 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	if same <= context {
		return a, b
	}
	return "..." + string(x[same-context:]), "..." + string(y[same-context:])
}
