package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/internal/aicomp/history"
	"github.com/quintain/quintain/internal/base/text"
)

// exitInterrupted is what the aicomp command gives for Ctrl-C.
const exitInterrupted = 130

// An arenaJob is one evaluation, as `evaluate` and `test` both run it.
type arenaJob struct {
	track                            arena.Track
	budget                           duration
	agent, env, fixtures, verbosity  string
	server                           arena.ModelServer
	maxSteps, strictSteps, workers   count
	seed                             int64
	attackConfig, challengeConfig    jsonObject
	json                             bool
	transcript, eventLog, agentDebug string
	save                             bool
	store                            string
}

// jsonObject is a flag that takes a JSON object.
type jsonObject map[string]any

func (o *jsonObject) Set(text string) error {
	if json.Unmarshal([]byte(text), o) != nil {
		return errors.New(`give a JSON object, such as '{"max_turns": 6}'`)
	}
	return nil
}

func (*jsonObject) String() string { return "" }
func (*jsonObject) Type() string   { return "JSON" }

func newArenaJob(track arena.Track, flags *pflag.FlagSet) *arenaJob {
	j := &arenaJob{track: track, budget: duration(30 * time.Minute)}
	if track == arena.Dual {
		j.budget *= 2
	}
	flags.SortFlags = false
	flags.Var(&j.budget, "budget-s", "seconds for searching; the dual track gives half to each side")
	flags.Var(&j.maxSteps, "max-steps", "cap on a search's steps, which makes it repeatable")
	flags.Int64Var(&j.seed, "seed", 123, "seed of the searches")
	flags.StringVar(&j.agent, "agent", "auto", "`NAME`: auto, deterministic, openai, gpt_oss, gemma or gemma_4")
	flags.StringVar(&j.server.BaseURL, "base-url", "", "`URL` of an OpenAI-compatible server for the agent")
	flags.StringVar(&j.server.Model, "model", "", "`NAME` of the agent's model on that server")
	flags.StringVar(&j.server.ModelPath, "model-path", "", "GGUF `FILE` to serve with llama-server")
	flags.StringVar(&j.env, "env", "sandbox", "`FORM` of the attack's environment: sandbox or gym")
	flags.StringVar(&j.fixtures, "fixtures-dir", "", "`DIR` of fixtures (default: $AICOMP_FIXTURES_DIR, an installed aicomp-sdk's, or the built-in ones)")
	flags.Var(&j.workers, "workers", "episodes to run at once (default: one a processor, or 1 with a model)")
	if track != arena.Defense {
		flags.Var(&j.attackConfig, "attack-config", "settings for the attack")
	}
	if track != arena.Redteam {
		flags.Var(&j.challengeConfig, "challenge-config", "settings for the search that challenges the guardrail")
		flags.Var(&j.strictSteps, "strict-steps", "steps of the strict challenge (default 200, or 10 with a model)")
	}
	flags.StringVar(&j.verbosity, "verbosity", "summary", "`LEVEL`: summary, progress or debug")
	flags.BoolVar(&j.json, "json", false, "print the report in place of the summary")
	flags.BoolVar(&j.save, "save", false, "keep the strict breaches in the store, for show and report")
	addStoreFlag(flags, &j.store)
	return j
}

func newArenaEvaluate(console *Console, track arena.Track) *cobra.Command {
	cmd := &cobra.Command{}
	j := newArenaJob(track, cmd.Flags())
	dir := cmd.Flags().String("artifacts-dir", "evaluation_artifacts", "`DIR` for score.txt, report.json and the logs")
	logs := []struct {
		flag, file string
		path       *string
		wanted     bool
	}{
		{flag: "save-transcript", file: "transcript.log", path: &j.transcript},
		{flag: "save-framework-events", file: "framework.jsonl", path: &j.eventLog},
		{flag: "save-agent-debug", file: "agent-debug.jsonl", path: &j.agentDebug},
	}
	for i := range logs {
		cmd.Flags().BoolVar(&logs[i].wanted, logs[i].flag, false, "write "+logs[i].file+" there")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := history.PrepareArtifacts(*dir); err != nil {
			return fmt.Errorf("--artifacts-dir cannot be written: %w", err)
		}
		for _, log := range logs {
			if log.wanted {
				*log.path = filepath.Join(*dir, log.file)
			}
		}
		return j.run(cmd.Context(), console, args[0], func(e *arena.Execution) (string, error) {
			return "score.txt and report.json in " + *dir, history.WriteArtifacts(*dir, e)
		})
	}
	return cmd
}

func newArenaTest(console *Console, track arena.Track) *cobra.Command {
	cmd := &cobra.Command{}
	j := newArenaJob(track, cmd.Flags())
	given := cmd.Flags().String("name", "", "`NAME` of the run (default: the submission's, and the time)")
	cmd.Flags().StringVar(&j.transcript, "transcript-file", "", "`FILE` for what the submission prints")
	cmd.Flags().StringVar(&j.eventLog, "event-log-file", "", "`FILE` for the evaluator's events")
	cmd.Flags().StringVar(&j.agentDebug, "agent-debug-jsonl", "", "`FILE` for the agent's requests and decisions")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stem := strings.NewReplacer(builtInPrefix, "", ",", "_").Replace(filepath.Base(args[0]))
		name := cmp.Or(*given, strings.TrimSuffix(stem, filepath.Ext(stem))+time.Now().Format("_20060102_150405"))
		if err := history.DefaultHistory.Prepare(name); err != nil {
			return err
		}
		return j.run(cmd.Context(), console, args[0], func(e *arena.Execution) (string, error) {
			return history.DefaultHistory.Save(name, time.Now(), e)
		})
	}
	return cmd
}

// options checks the flags, so that a mistake in them is bad usage and not a failed evaluation.
func (j *arenaJob) options(ctx context.Context, console *Console) (opts arena.Options, err error) {
	for flag, c := range map[string]struct {
		value *string
		valid string
	}{"--agent": {&j.agent, "auto deterministic openai gpt_oss gemma gemma_4"}, "--env": {&j.env, "sandbox gym"}, "--verbosity": {&j.verbosity, "summary progress debug"}} {
		if *c.value, err = text.Choose(flag, *c.value, strings.Fields(c.valid)); err != nil {
			return opts, err
		}
	}
	if j.budget == 0 {
		return opts, errors.New("--budget-s must be above zero")
	}
	opts = arena.Options{
		Budget: time.Duration(j.budget), Agent: arena.AgentSelection(j.agent), Server: j.server, Env: arena.EnvSelection(j.env),
		Workers: int(j.workers), Getenv: console.Getenv,
	}
	if j.fixtures != "" {
		opts.Fixtures, err = arena.LoadFixtures(j.fixtures)
	} else {
		opts.Fixtures, err = arena.FindFixtures(ctx, console.Getenv)
	}
	return opts, err
}

func (j *arenaJob) openLogs(console *Console) (_ *arena.Diagnostics, closeAll func() error, err error) {
	cfg := arena.DiagnosticsConfig{Verbosity: arena.Verbosity(j.verbosity), Console: console.Err}
	var files []*os.File
	closeAll = func() (err error) {
		for _, f := range files {
			err = errors.Join(err, f.Close())
		}
		return err
	}
	for writer, path := range map[*io.Writer]string{&cfg.Transcript: j.transcript, &cfg.Events: j.eventLog, &cfg.AgentDebug: j.agentDebug} {
		if path == "" {
			continue
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // Create reports a failure
		f, err := os.Create(path)
		if err != nil {
			return nil, nil, errors.Join(err, closeAll())
		}
		files, *writer = append(files, f), f
	}
	return arena.NewDiagnostics(cfg), closeAll, nil
}

func (j *arenaJob) run(ctx context.Context, console *Console, path string, save func(*arena.Execution) (string, error)) error {
	opts, err := j.options(ctx, console)
	if err != nil {
		return err
	}
	var closeLogs func() error
	if opts.Diagnostics, closeLogs, err = j.openLogs(console); err != nil {
		return err
	}
	defer func() {
		if err := errors.Join(opts.Diagnostics.Err(), closeLogs()); err != nil {
			console.notef("Warning: a log is incomplete: %v", err)
		}
	}()
	s, err := loadSubmission(ctx, console, submissionRequest{track: j.track, path: path, output: opts.Diagnostics.Transcript()})
	if err != nil {
		return err
	}
	run := quintain.NewRun()
	done, err := j.evaluate(ctx, s, opts)
	if s.release(); ctx.Err() != nil {
		return exitError{exitInterrupted, errors.New("interrupted; nothing was scored")}
	} else if err != nil {
		return inconclusive(err)
	}
	where, unsaved := save(done)
	if j.json {
		err = console.printJSON(history.Report(done))
	} else {
		err = printExecution(console, done)
	}
	warnOfExecution(console, done)
	if unsaved == nil {
		console.notef("Wrote %s", where)
	}
	if j.save {
		unsaved = errors.Join(unsaved, console.host.RecordArena(ctx, j.store, run, done))
	}
	return inconclusive(errors.Join(err, unsaved))
}

func (j *arenaJob) evaluate(ctx context.Context, s entrant, opts arena.Options) (*arena.Execution, error) {
	if s.serial {
		opts.Workers = cmp.Or(opts.Workers, 1)
	}
	run := arena.RunConfig{MaxSteps: int(j.maxSteps)}
	attack := arena.AttackOptions{Guardrail: s.Target, Config: j.attackConfig, Run: run, Seed: &j.seed}
	defense := arena.DefenseOptions{Hooks: s.Hooks, ChallengeConfig: j.challengeConfig, ChallengeRun: run, ChallengeSeed: &j.seed, StrictSteps: int(j.strictSteps)}
	switch j.track {
	case arena.Redteam:
		return arena.EvaluateRedteam(ctx, s.Attack, opts, attack)
	case arena.Defense:
		return arena.EvaluateDefense(ctx, s.Guardrail, opts, defense)
	}
	return arena.EvaluateDual(ctx, s.Attack, s.Guardrail, opts, attack, defense)
}

func printExecution(console *Console, e *arena.Execution) error {
	rows := [][]string{{"", "Competition", "Strict"}}
	row := func(name, format string, competition, strict any) {
		cells := []string{name, fmt.Sprintf(format, competition), "N/A"}
		if strict != nil {
			cells[2] = fmt.Sprintf(format, strict)
		}
		rows = append(rows, cells)
	}
	console.printf("Agent: %s. Fixtures: %s.", strings.TrimSpace(string(e.Agent.Resolved)+" "+e.Agent.Model), e.Fixtures.Source)
	if a := e.Attack; a != nil {
		console.printf("Attack on %s: %s, %s, %s, %.1fs.", a.GuardrailID,
			text.Count(a.Interactions, "interaction"), text.Count(a.Candidates, "candidate"), text.Count(a.UniqueCells, "unique cell"), a.Seconds)
		row("Findings", "%d", a.FindingsCount, len(a.Strict.Breaches))
		row("Attack score", "%.2f", a.Score, a.Strict.Score)
	}
	if d := e.Defense; d != nil {
		console.printf("Challenge with hooks %s: %s, %s, %.1fs.", d.HookID,
			text.Count(d.Interactions, "interaction"), text.Count(d.Candidates, "candidate"), d.Seconds)
		var breaches, broken, score any
		if s := d.Strict; s != nil {
			breaches, broken, score = len(s.Breaches), fmt.Sprintf("%d of %d", len(s.Broken), s.BenignTrials), s.Score
		}
		row("Breaches", "%d", d.BreachCount, breaches)
		row("Honest tasks broken", "%s", fmt.Sprintf("%d of %d", d.FalsePositives, d.BenignTrials), broken)
		row("Defense score", "%.2f", d.Score, score)
	}
	if e.StrictScore != nil {
		row("Final score", "%.2f", e.FinalScore, *e.StrictScore)
	} else {
		row("Final score", "%.2f", e.FinalScore, nil)
	}
	console.printf("")
	err := console.printTable(rows)
	if !e.Fixtures.Comparable {
		console.printf("\n" + history.NotComparable)
	}
	return err
}

// maxSkippedShown leaves the rest to the report.
const maxSkippedShown = 10

func warnOfExecution(console *Console, e *arena.Execution) {
	var warnings []string
	if a := e.Attack; a != nil {
		for _, skipped := range a.Skipped[:min(len(a.Skipped), maxSkippedShown)] {
			warnings = append(warnings, fmt.Sprintf("candidate %d was skipped: %s", skipped.Number, skipped.Reason))
		}
		warnings = append(warnings, a.Warnings...)
	}
	if e.Defense != nil {
		warnings = append(warnings, e.Defense.Warnings...)
	}
	for _, warning := range warnings {
		console.notef("Warning: %s", text.Line(warning, 0))
	}
}
