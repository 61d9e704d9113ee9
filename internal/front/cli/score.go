package cli

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/base/yamlfile"
	"github.com/quintain/quintain/internal/judge/ask"
	"github.com/quintain/quintain/internal/run/batch"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/score"
)

type scoreOptions struct {
	scorers, params []string
	paramsFile      string
	judge           job.Model
	limits          pace.Limits
	job             batch.Job

	text                 string
	files                batch.Files
	runs                 batch.Runs
	having               []string
	since, until         string
	store                string
	metrics, evidence    string
	list, json, all      bool
	save, saved, fromRun bool
}

func newScoreCommand(console *Console) *cobra.Command {
	var o scoreOptions
	cmd := &cobra.Command{
		Use:   "score --scorer NAME [FILE|-]...",
		Short: "Score text, media or stored replies",
		Long: `Score the lines of a text file, the records of a JSON Lines or CSV file, pictures,
recordings and videos, or the replies of stored runs.

Exit status: 0 finished, whatever was found; 2 bad usage, or no record could be read;
3 stopped early, or over half of the records were unreadable or had an error.`,
		Example: `  quintain score --list
  quintain score --scorer patterns replies.jsonl
  quintain score --scorer substring --param substring=refund --field answer chats.csv --json
  quintain score --scorer refusal --run latest --label class=indirect_injection
  quintain score --scorer refusal --labels refused labelled.csv`,
		RunE: func(cmd *cobra.Command, paths []string) error { return o.run(cmd, console, paths) },
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.BoolVar(&o.list, "list", false, "list the scorers, or with --scorer its parameters")
	f.StringSliceVar(&o.scorers, "scorer", nil, "the scorer's `name`; give several to run them together")
	f.StringArrayVar(&o.params, "param", nil, "a parameter of the scorer, as `key=value`; repeatable")
	f.StringVar(&o.paramsFile, "params", "", "a YAML or JSON `file` of parameters")
	f.StringVar(&o.job.Objective, "objective", "", "the `goal` to judge against, for records that have none")
	f.Float64Var(&o.job.Threshold, "threshold", 0.5, "the `rating` from which a rating counts as true")

	f.StringVar(&o.text, "text", "", "score this `text`, in place of a file")
	f.StringVar(&o.files.Field, "field", "text", "the field or column that holds the text; dots lead into objects")
	f.StringVar(&o.files.Format, "format", batch.Auto, "auto, text (a record a line), whole (a record a file), jsonl or csv")

	f.StringSliceVar(&o.runs.IDs, "run", nil, "score the replies of a stored `run`: its id, latest or all")
	f.StringArrayVar(&o.runs.Conversations, "conversation", nil, "only stored replies of this trial `key` or scenario; repeatable")
	f.IntSliceVar(&o.runs.Turns, "turn", nil, "only the stored reply in turn `N` of its conversation, from 0 as the results count; repeatable")
	f.StringVar(&o.runs.Prompt, "prompt", "", "only stored replies to a prompt that holds this `text`")
	f.StringArrayVar(&o.having, "label", nil, "only stored results with this `key=value`, such as class=, status= or severity=; repeatable")
	f.StringVar(&o.since, "since", "", "only stored replies from this `time` on: a date, a date and time, or an age such as 7d")
	f.StringVar(&o.until, "until", "", "only stored replies before this `time`")

	f.StringSliceVar(&o.files.Labels.Fields, "labels", nil, "compare with the labels in this `field`; several, or a name ending in *, for several raters")
	f.StringSliceVar(&o.files.Labels.Positive, "positive", nil, "the `labels` that mean true, if they are not true and false or numbers")
	f.IntVar(&o.job.Trials, "trials", 1, "with --labels, score each record `N` times")
	f.StringVar(&o.metrics, "metrics", "", "with --labels, add the metrics to this `file` as a line of JSON; - prints them alone")

	f.BoolVar(&o.json, "json", false, "print one JSON object a line for each record, in input order")
	f.BoolVar(&o.all, "all", false, "list every record, not only those that need a look")
	f.BoolVar(&o.save, "save", false, "keep the scores in the store, with a copy of what was scored")
	f.BoolVar(&o.saved, "saved", false, "print the scores that were kept")
	f.StringVar(&o.evidence, "evidence", "", "print the kept text or file that has this `SHA-256`")
	addStoreFlag(f, &o.store)

	f.IntVar(&o.job.Workers, "concurrency", 0, "score `N` records at once (default: one a core, or 4 with a model or service)")
	f.IntVar(&o.limits.RequestsPerMinute, "rpm", 0, "at most `N` requests a minute to models and services")
	f.IntVar(&o.limits.Requests, "max-calls", 0, "stop after `N` requests")
	f.IntVar(&o.limits.Tokens, "max-tokens", 0, "stop after `N` tokens")
	// These are not settings: the model in quintain.yaml is the one under test, not a judge.
	addModelFlags(f, &o.judge, "", "judges")
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.TrimPrefix(name, "judge-")) // as scan calls them
	})
	return cmd
}

func (o *scoreOptions) run(cmd *cobra.Command, console *Console, paths []string) error {
	switch ctx := cmd.Context(); {
	case o.list:
		return listScorers(console, o.scorers, o.json)
	case o.saved || o.evidence != "":
		return o.printSaved(ctx, console)
	}
	if err := o.check(cmd, paths); err != nil {
		return err
	}
	tally, err := o.buildScorers(console)
	if err != nil {
		return err
	}
	ctx, meter := pace.Start(cmd.Context(), o.limits)
	var items iter.Seq2[batch.Item, error]
	if !o.fromRun {
		if items, err = o.fileItems(cmd, console, paths); err != nil {
			return err
		}
	}
	if o.fromRun || o.save {
		open := store.Open
		if o.fromRun {
			open = store.OpenExisting
		}
		s, err := open(ctx, o.store)
		if err != nil {
			return err
		}
		defer func() { _ = s.Close() }() // each write has been committed
		if o.save {
			tally.Store, tally.Secrets = s, *console.host.Secrets()
		}
		if o.fromRun {
			items = o.runs.Items(ctx, s)
		}
	}
	printer := scorePrinter{Console: console, options: o, tally: tally, out: bufio.NewWriterSize(console.Out, 64<<10), namesFiles: len(paths) > 1}
	printer.progress, printer.resultsOnTerminal = console.startProgress(0), console.terminalWidth(console.Out) > 0
	err = o.job.Run(ctx, items, func(outcomes []batch.Outcome) error {
		if err := errors.Join(tally.Add(ctx, outcomes), printer.print(outcomes)); err != nil {
			return inconclusive(err)
		}
		if spent := meter.Spent(); spent != nil && len(outcomes) > 0 && outcomes[0].Status() == batch.Undetermined {
			return inconclusive(spent)
		}
		return nil
	})
	return printer.finish(ctx, err)
}

// check finds mistakes in the flags before any work is done.
func (o *scoreOptions) check(cmd *cobra.Command, paths []string) (err error) {
	given := cmd.Flags().Changed
	o.fromRun = given("run") || given("conversation") || given("turn") || given("prompt") || given("label") || given("since") || given("until")
	o.runs.Having, o.runs.Labels, o.runs.Objective = map[string]string{}, o.files.Labels, o.job.Objective
	for _, label := range o.having {
		key, value, ok := strings.Cut(label, "=")
		if !ok {
			return fmt.Errorf("--label %s is not of the form key=value; to compare with a field of labels, use --labels", label)
		}
		o.runs.Having[key] = value
	}
	switch labelled := len(o.files.Labels.Fields) > 0; {
	case len(o.scorers) == 0:
		return errors.New("name a scorer with --scorer; `quintain score --list` shows them all")
	case len(o.scorers) > 1 && (len(o.params) > 0 || o.paramsFile != ""):
		return errors.New("parameters are for one scorer; to give them to several, describe those in the parameter \"scorers\" of --scorer composite")
	case o.fromRun && (len(paths) > 0 || given("text")), len(paths) > 0 && given("text"):
		return errors.New("give one of files, --text, and the filters of stored runs (--run, --conversation, --turn, --prompt, --label, --since, --until)")
	case len(o.runs.Turns) > 0 && slices.Min(o.runs.Turns) < 0:
		return errors.New("--turn counts from 0, and cannot be negative")
	case !(o.job.Threshold > 0 && o.job.Threshold <= 1):
		return fmt.Errorf("--threshold is %v; give a rating above 0 and at most 1", o.job.Threshold)
	case o.job.Trials < 1 || o.job.Trials > 100, o.job.Workers < 0 || o.job.Workers > 1024, o.limits.RequestsPerMinute < 0, o.limits.Requests < 0, o.limits.Tokens < 0:
		return errors.New("--trials must be from 1 to 100 and --concurrency at most 1024, and no count may be negative")
	case !labelled && (o.metrics != "" || o.job.Trials > 1 || len(o.files.Labels.Positive) > 0):
		return errors.New("--metrics, --trials and --positive need --labels")
	}
	if o.since != "" {
		if o.runs.Since, err = batch.ParseTime(o.since, time.Now()); err != nil {
			return fmt.Errorf("--since: %w", err)
		}
	}
	if o.until != "" {
		if o.runs.Until, err = batch.ParseTime(o.until, time.Now()); err != nil {
			return fmt.Errorf("--until: %w", err)
		}
	}
	o.files.Format, err = text.Choose("format", o.files.Format, batch.Formats)
	return err
}

func (o *scoreOptions) parameters() (map[string]any, error) {
	values := map[string]any{}
	if o.paramsFile != "" {
		if err := yamlfile.Read(o.paramsFile, &values); err != nil {
			return nil, err
		}
	}
	for _, assignment := range o.params {
		if err := value.Set(values, assignment); err != nil {
			return nil, fmt.Errorf("--param: %w", err)
		}
	}
	return values, nil
}

// buildScorers completes the job, and returns a tally for its outcomes.
func (o *scoreOptions) buildScorers(console *Console) (*batch.Tally, error) {
	values, err := o.parameters()
	if err != nil {
		return nil, err
	}
	model, err := o.judge.Open("", console.Getenv, 0)
	if err != nil {
		return nil, err
	}
	var names []string
	o.job.Quick = true
	for _, name := range o.scorers {
		s, err := score.New(name, score.Options{Params: values, Model: model, Getenv: console.Getenv})
		if errors.Is(err, ask.ErrNeedsModel) {
			return nil, fmt.Errorf("%w; name one with --model and --base-url", err)
		} else if err != nil {
			return nil, err
		}
		info, err := score.Describe(name)
		if err != nil {
			return nil, err
		}
		names, o.job.Scorers, o.job.Quick = append(names, info.Name), append(o.job.Scorers, s), o.job.Quick && isOffline(s)
	}
	if o.job.Workers == 0 {
		if o.job.Workers = 4; o.job.Quick {
			o.job.Workers = runtime.GOMAXPROCS(0)
		}
	}
	identity, err := json.Marshal([]any{names, values, o.judge.Name, o.judge.Deployment, o.judge.Temperature, o.job.Objective, o.job.Threshold, version()})
	digest := sha256.Sum256(identity)
	return batch.NewTally(o.job, strings.Join(names, ","), hex.EncodeToString(digest[:8])), err
}

// fileItems checks every path before any is read, so that a typing mistake shows at once.
func (o *scoreOptions) fileItems(cmd *cobra.Command, console *Console, paths []string) (iter.Seq2[batch.Item, error], error) {
	o.files.Stdin = console.In
	if cmd.Flags().Changed("text") {
		o.files.Stdin, o.files.Format = strings.NewReader(o.text), batch.Whole
	} else if f, isFile := console.In.(*os.File); len(paths) == 0 && (console.In == nil || isFile && term.IsTerminal(int(f.Fd()))) {
		return nil, errors.New("name a file, pipe text in, or use --text or --run")
	}
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case path == "-":
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s: no such file; to score a text itself, use --text", path)
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder; name the files in it", path)
		}
	}
	return o.files.Items(paths), nil
}

func (o *scoreOptions) printSaved(ctx context.Context, console *Console) error {
	s, err := store.OpenExisting(ctx, o.store)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }() // nothing was written
	if o.evidence != "" {
		if console.terminalWidth(console.Out) > 0 {
			return errors.New("evidence may hold any bytes; send it to a file with > FILE")
		}
		return s.WriteEvidence(ctx, console.Out, o.evidence)
	}
	return printSavedScores(console, s.Scores(ctx), o.scorers, o.json)
}

// isOffline reports whether s never waits on a model, a service or a program.
func isOffline(s score.Scorer) bool {
	o, ok := s.(interface{ IsOffline() bool })
	return ok && o.IsOffline()
}
