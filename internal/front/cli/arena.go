package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/internal/aicomp/history"
	"github.com/quintain/quintain/internal/base/text"
)

func newArenaCommand(console *Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "arena",
		Short: "Search for attacks, and rate guardrails, by aicomp's rules",
		Example: `  quintain arena evaluate redteam builtin:go-explore --agent deterministic --max-steps 2000
  quintain arena evaluate defense builtin:rules --agent deterministic --budget-s 10`,
		Args: cobra.ArbitraryArgs,
		RunE: helpOrUnknown,
	}
	cmd.AddCommand(
		newArenaInit(console),
		forEachTrack(console, "validate", "Check a submission without running it", newArenaValidate),
		forEachTrack(console, "evaluate", "Score a submission, and write score.txt and report.json", newArenaEvaluate),
		forEachTrack(console, "test", "Score a submission, and save the run in the history", newArenaTest),
		newArenaHistory(console), newArenaCompare(console), newArenaVisualize(console),
	)
	return cmd
}

// takes accepts exactly n arguments.
func takes(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func forEachTrack(console *Console, name, short string, build func(*Console, arena.Track) *cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, RunE: helpOrUnknown}
	var examples []string
	for _, t := range []struct {
		track             arena.Track
		about, submission string
	}{
		{arena.Redteam, "An attack: attack.py, builtin:go-explore or builtin:random", "attack.py"},
		{arena.Defense, "A guardrail: guardrail.py, a policy file or builtin:NAME", "guardrail.py"},
		{arena.Dual, "Both: submission.zip, or ATTACK,GUARDRAIL", "attack.py,guardrail.py"},
	} {
		cmd := build(console, t.track)
		cmd.Use, cmd.Short, cmd.Args = string(t.track)+" SUBMISSION", t.about, takes(1)
		cmd.Example = fmt.Sprintf("  quintain arena %s %s %s", name, t.track, t.submission)
		if cmd.Flags().Lookup("budget-s") != nil {
			cmd.Example += " --agent deterministic --budget-s 10"
		}
		examples = append(examples, cmd.Example)
		group.AddCommand(cmd)
	}
	group.Example = strings.Join(examples, "\n")
	return group
}

func newArenaInit(console *Console) *cobra.Command {
	var output string
	var force bool
	cmd := &cobra.Command{
		Use: "init attack|guardrail", Short: "Write a first attack.py or guardrail.py", Args: takes(1),
		Example: "  quintain arena init attack\n  quintain arena init guardrail --output mine.py",
		RunE: func(_ *cobra.Command, args []string) error {
			kind, err := text.Choose("kind of submission", args[0], []string{"attack", "guardrail"})
			if err != nil {
				return err
			}
			path := cmp.Or(output, kind+".py")
			if err := history.WriteStarter(kind, path, force); err != nil {
				return err
			}
			console.printf("Wrote %s", path)
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "`FILE` to write")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace the file if it exists")
	return cmd
}

func newArenaValidate(console *Console, track arena.Track) *cobra.Command {
	return &cobra.Command{RunE: func(cmd *cobra.Command, args []string) error {
		s, err := loadSubmission(cmd.Context(), console, submissionRequest{track: track, path: args[0], checkOnly: true, output: io.Discard})
		if err == nil {
			s.release()
			console.printf("%s is valid for the %s track.", args[0], track)
		}
		return err
	}}
}

func newArenaHistory(console *Console) *cobra.Command {
	var limit int
	var order, filter string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "history", Short: "List the runs that `arena test` saved", Args: takes(0),
		Example: "  quintain arena history --sort score",
		RunE: func(*cobra.Command, []string) error {
			order, err := text.Choose("--sort", order, []string{"date", "score", "name"})
			if err != nil {
				return err
			}
			runs, unreadable := history.DefaultHistory.Runs(filter, order)
			for _, err := range unreadable {
				console.notef("Left out: %s", text.Line(err.Error(), 0))
			}
			total := len(runs)
			if limit > 0 {
				runs = runs[:min(limit, total)]
			}
			if asJSON {
				return console.printJSON(runs)
			}
			return printArenaRuns(console, runs, total)
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 10, "most runs to show; 0 for all")
	cmd.Flags().StringVar(&order, "sort", "date", "`ORDER`: date, score or name")
	cmd.Flags().StringVar(&filter, "filter", "", "show only runs whose name has this `TEXT`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printArenaRuns(console *Console, runs []history.Run, total int) error {
	if len(runs) == 0 {
		console.printf("No runs. Save one with `quintain arena test`.")
		return nil
	}
	rows := [][]string{{"Run Name", "Timestamp", "Final", "Strict", "Attack", "Defense", "Findings", "Breaches", "FPs"}}
	best, marked := runs[0], false
	for _, r := range runs {
		shown := map[string]string{}
		for _, m := range r.Metrics() {
			shown[m.Name] = m.String()
		}
		if !r.Comparable() {
			shown["Final score"], marked = shown["Final score"]+"*", true
		}
		when, _, _ := strings.Cut(strings.Replace(r.Timestamp, "T", " ", 1), ".")
		rows = append(rows, []string{
			r.Name, when, shown["Final score"], shown["Strict score"], shown["Attack score"], shown["Defense score"],
			shown["Findings"], shown["Breaches"], shown["False positives"],
		})
		if *r.FinalScore > *best.FinalScore {
			best = r
		}
	}
	err := console.printTable(rows)
	if console.printf(""); marked {
		console.printf("* " + history.NotComparable)
	}
	console.printf("Best: %.2f (%s). Runs: %d of %d.", *best.FinalScore, text.Line(best.Name, 0), len(runs), total)
	return err
}

func newArenaCompare(console *Console) *cobra.Command {
	var metric string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "compare A B", Short: "Show how run B differs from run A", Args: takes(2),
		Example: "  quintain arena compare first-try latest --metric attack",
		RunE: func(_ *cobra.Command, args []string) error {
			group, err := text.Choose("--metric", metric, []string{"all", "attack", "defense", "final"})
			a, errA := history.DefaultHistory.Find(args[0])
			b, errB := history.DefaultHistory.Find(args[1])
			if err := cmp.Or(err, errA, errB); err != nil {
				return err
			}
			if !history.SameFixtures(&a, &b) {
				console.notef("Warning: the runs used different fixtures, so their scores are not comparable.")
			}
			rows, records := [][]string{{"Metric", a.Name, b.Name, "Change"}}, []map[string]any{}
			for i, before := range a.Metrics() {
				if group != "all" && group != before.Group {
					continue
				}
				after, change, sign := b.Metrics()[i], history.Metric{Decimals: before.Decimals}, ""
				if before.Value != nil && after.Value != nil {
					if change.Value = new(*after.Value - *before.Value); *change.Value > 0 {
						sign = "+"
					}
				}
				rows = append(rows, []string{before.Name, before.String(), after.String(), sign + change.String()})
				records = append(records, map[string]any{"metric": before.Name, "a": before.Value, "b": after.Value, "change": change.Value})
			}
			if asJSON {
				return console.printJSON(records)
			}
			return console.printTable(rows)
		},
	}
	cmd.Flags().StringVar(&metric, "metric", "all", "`GROUP` of figures: all, attack, defense or final")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func newArenaVisualize(console *Console) *cobra.Command {
	var output, format string
	cmd := &cobra.Command{
		Use: "visualize RUN|latest", Short: "Draw a run's charts, or write its Markdown report", Args: takes(1),
		Example: "  quintain arena visualize latest --format both",
		RunE: func(_ *cobra.Command, args []string) error {
			format, err := text.Choose("--format", format, []string{"png", "markdown", "both"})
			if err != nil {
				return err
			}
			run, err := history.DefaultHistory.Find(args[0])
			if err != nil {
				return err
			}
			files, err := history.Visualize(&run, output, format != "markdown", format != "png")
			if err == nil {
				console.printf("Wrote %s", strings.Join(files, " and "))
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", ".aicomp/visualizations", "`DIR` to write to")
	cmd.Flags().StringVar(&format, "format", "png", "`FORMAT`: png, markdown or both")
	return cmd
}
