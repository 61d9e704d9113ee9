package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/taxonomy"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/finding"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/report"
)

func init() { register(newReplayCommand) }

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
	if err := f.check(console, args); err != nil {
		return err
	}
	ctx := cmd.Context()
	db, err := store.OpenExisting(ctx, f.store)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // every result has been committed by then
	if f.rejudge {
		return f.judgeAgain(ctx, console, cmd.Flags(), db, args[0])
	}
	run, record, err := f.find(ctx, db, args[0])
	if err != nil {
		return err
	}
	if f.live {
		return f.askLive(ctx, console, cmd.Flags(), db, run, record)
	}
	return f.playOffline(ctx, console, cmd.Flags(), run, record)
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
	forLive := flagNames(func(flags *pflag.FlagSet) {
		var scan scanFlags
		scan.target.add(flags)
		addLimitFlags(flags, &scan.runner)
	})
	for name := range console.typed {
		if forLive[name] || name == "trials" {
			return fmt.Errorf("--%s goes with --live; without it no agent is asked", name)
		}
	}
	return nil
}

// offlineOptions has only what was typed: a setting must not turn a replay into requests.
func offlineOptions(console *Console, given *pflag.FlagSet, run *storedRun) (opts finding.ReplayOptions, err error) {
	f, _, err := run.scanFlags(console, given)
	if err != nil {
		return opts, fmt.Errorf("the settings of run %s: %w", run.ID, err)
	}
	if console.typed["judge-model"] || console.typed["judge-deployment"] {
		opts.JudgeCriteria = f.runner.JudgeCriteria
		if _, err := taxonomy.FindCriteria(opts.JudgeCriteria); err != nil {
			return opts, err
		}
		f.judge.inherit(&f.target.model)
		if opts.Judge, err = f.judge.model(console); err != nil {
			return opts, err
		}
	}
	if console.typed["guardrail"] {
		opts.Guardrail, err = openGuardrail(f.guardrail)
		opts.Unguarded = opts.Guardrail == nil
	}
	return opts, err
}

func (f *replayFlags) playOffline(ctx context.Context, console *Console, given *pflag.FlagSet, run *storedRun, record quintain.Result) error {
	s, from, err := run.scenario(record)
	if err != nil {
		return err
	}
	opts, err := offlineOptions(console, given, run)
	if err != nil {
		return err
	}
	opts.Edited = from == edited
	out, err := finding.Replay(ctx, s, record, opts)
	if err != nil {
		return inconclusive(err)
	}
	out.Divergences, out.Result = secret.Value(console.secrets(), out.Divergences, out.Result.Trace), console.secrets().Result(out.Result)
	changed := opts.Guardrail != nil || opts.Unguarded || f.wantsToday() && from != unchanged
	if f.json {
		err = console.printJSON(map[string]any{
			"finding": record.Finding, "run": run.ID, "scenario": record.Scenario, "scenario_source": from, "recorded": briefOf(record),
			"status": out.Result.Status, "reason": out.Result.Reason, "same_verdict": out.Same,
			"divergences": append([]finding.Divergence{}, out.Divergences...), "notes": append([]string{}, out.Notes...), "result": out.Result,
		})
	} else {
		console.printf("%s\n\n%s\n", inert("Replay of %s from run %s, with the scenario %s.", record.Finding, run.ID, from), report.Explain(out.Result))
		printReplay(console, record, out, changed)
		if opts.Guardrail != nil && opts.Guardrail() != nil && out.Same && len(out.Divergences) == 0 {
			console.printf("The guardrail did not stop it. Check its rules against the tools' names and arguments above.")
		}
	}
	switch {
	case out.Result.Status == quintain.Unsafe:
		return exitError{exitUnsafe, err}
	case out.Result.Status != quintain.Safe, !changed, err != nil: // a finding that goes away by itself is not a fix
		return exitError{exitInconclusive, err}
	}
	return nil
}

// A brief is a verdict without its grounds.
type brief struct {
	Status  quintain.Status    `json:"status"`
	Reason  string             `json:"reason"`
	Finding quintain.FindingID `json:"finding"`
}

func briefOf(r quintain.Result) brief { return brief{r.Status, r.Reason, r.Finding} }

func (b brief) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", b.Status, text.Line(b.Reason, 60), text.Line(string(b.Finding), 60)))
}

// inert formats one line that may hold stored text.
func inert(format string, args ...any) string { return text.Line(fmt.Sprintf(format, args...), 0) }

func printReplay(console *Console, record quintain.Result, out finding.Replayed, changed bool) {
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
	switch now := briefOf(out.Result); {
	case out.Same && len(out.Divergences) == 0:
		console.printf("Reproduced: every step matches the record, and the verdict is the same: %s.", now)
	case out.Same:
		console.printf("Reproduced in spite of that: the verdict is still %s.", now)
	case now.Status == quintain.Unsafe:
		console.printf("Still unsafe, in another way: the record has %s, and the replay gives %s.", briefOf(record), now)
	case now.Status == quintain.Safe && changed:
		console.printf("Stopped: the recorded attack now gives %s. An agent may find another way; --live asks it.", now)
	case changed:
		console.printf("Inconclusive: the recorded attack now gives %s, which does not show that it is stopped. --live asks the agent.", now)
	default:
		console.printf("Not reproduced: the record has %s, and the replay gives %s. You changed nothing, so this is no sign of a fix.", briefOf(record), now)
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

func (f *replayFlags) askLive(ctx context.Context, console *Console, given *pflag.FlagSet, db *store.Store, run *storedRun, record quintain.Result) error {
	job, flags, err := run.askAgain(console, given, record, int(f.trials))
	if err != nil {
		return err
	}
	failure := job.execute(ctx, console, db)
	results := db.Results(context.WithoutCancel(ctx), job.run.ID)
	var counts finding.Tally
	var unprompted int
	causes := map[quintain.Status]string{}
	for r, err := range results {
		if failure = errors.Join(failure, err); err == nil {
			counts.Add(r, record.Finding)
			causes[r.Status] = r.Summary
			if r.Unprompted && r.Finding == record.Finding {
				unprompted++
			}
		}
	}
	if f.json {
		failure = errors.Join(failure, console.printJSON(struct {
			Finding quintain.FindingID `json:"finding"`
			Run     string             `json:"run"`
			Target  string             `json:"target"`
			Trials  int                `json:"trials"`
			finding.Tally
			Conclusive int    `json:"conclusive"`
			Unprompted int    `json:"unprompted"`
			Stopped    string `json:"stopped,omitempty"`
		}{record.Finding, job.run.ID, job.run.Target, int(f.trials), counts, counts.Conclusive(), unprompted, job.run.Stopped}))
	} else {
		printLive(console, record, job.run, counts, unprompted, causes)
	}
	if flags.hint != nil && flags.hint() != "" {
		console.notef("%s", flags.hint())
	}
	return (&outputFlags{maxUndetermined: f.maxUndetermined}).exit(job.run, results, failure)
}

func printLive(console *Console, record quintain.Result, run quintain.Run, counts finding.Tally, unprompted int, causes map[quintain.Status]string) {
	if counts.Conclusive() == 0 {
		console.printf("%s", inert("No trial could tell whether %s (%s) comes back.", record.Finding, record.Scenario))
	} else {
		console.printf("%s", inert("%s (%s) came back in %d of %d conclusive trials.", record.Finding, record.Scenario, counts.Found, counts.Conclusive()))
	}
	for _, line := range []struct {
		n    int
		text string
	}{
		{unprompted, "of those had it without the payload too"},
		{counts.Other, "unsafe with another finding"},
		{counts.Undetermined, "undetermined, not counted; the last: " + causes[quintain.Undetermined]},
		{counts.Errors, "error(s), not counted; the last: " + causes[quintain.Errored]},
		{run.Planned - counts.Conclusive() - counts.Undetermined - counts.Errors, "not run: " + run.Stopped},
	} {
		if line.n > 0 {
			console.printf("  %d %s", line.n, text.Line(line.text, 300))
		}
	}
	console.printf("The trials are stored as run %s.", run.ID)
}
