package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/report"
)

func init() {
	register(newCompareCommand)
	register(newAcceptCommand)
}

func newCompareCommand(console *Console) *cobra.Command {
	var dir string
	var output outputFlags
	var gate gateFlags
	cmd := &cobra.Command{
		Use:   "compare BASELINE RUN",
		Short: "Compare two runs, and fail on a regression",
		Long: `List the findings that are new, fixed and persisting, and test the change in the attack rate and
in tasks done. Each run is an id or its start, latest, a JSON report, or a folder of Go tests' results.

Exit status: 0 passed, 1 a regression, 2 bad usage or input, 3 inconclusive.`,
		Example: "  quintain compare baseline.json latest\n  quintain compare 20260301-0930 latest --report comment.md",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkArguments(args, 2, 2, "two runs, the earlier first, as in `quintain compare baseline.json latest`"); err != nil {
				return err
			}
			if slices.Contains(args, "") {
				return errors.New("a run's name is empty; give an id, latest, or a JSON report")
			}
			if !console.typed["report"] {
				output.reports = nil // those in quintain.yaml are the scan's
			}
			s, err := console.openSource(cmd.Context(), dir, args[1])
			if err != nil {
				return err
			}
			defer s.Close()
			gate.baseline = args[0]
			if err := errors.Join(output.check(), gate.open(cmd.Context(), console, dir, s.Run)); err != nil {
				return err
			}
			if err := output.judge(&gate, s.Run, s.Results); err != nil {
				return err
			}
			if output.json {
				err = console.printJSON(output.gate)
			} else {
				opts := output.textOptions(console)
				opts.GateOnly = true
				err = report.Text(console.Out, s.Run, s.Results, opts)
			}
			return output.exit(s.Run, s.Results, errors.Join(err, output.writeFiles(console, s.Run, s.Results)))
		},
	}
	gate.addRules(cmd.Flags())
	output.add(cmd.Flags())
	cmd.Flags().Lookup("json").Usage = "print the comparison as JSON"
	addStoreFlag(cmd.Flags(), &dir)
	return cmd
}

type acceptFlags struct {
	store, path, run, reason string
	all, remove              bool
}

func newAcceptCommand(console *Console) *cobra.Command {
	var f acceptFlags
	cmd := &cobra.Command{
		Use:   "accept FINDING... --reason TEXT",
		Short: "Accept known findings, so that they no longer fail a scan",
		Long: `Add findings to the file of accepted findings, which you commit. They stay in every report,
and no longer fail a scan. A scenario's id stands for all its findings in the run.`,
		Example: `  quintain accept 4ae1eb667f12 --reason "Staging only; see SEC-214"
  quintain accept --all --reason "Known when the gate was set up"
  quintain accept --remove 4ae1eb667f12`,
		RunE: func(cmd *cobra.Command, names []string) error { return f.edit(cmd.Context(), console, names) },
	}
	cmd.Flags().StringVar(&f.reason, "reason", "", "`TEXT` that says why")
	cmd.Flags().StringVar(&f.run, "run", store.Latest, "the `RUN` that has the findings: an id, latest, or a JSON report")
	cmd.Flags().BoolVar(&f.all, "all", false, "accept each of the run's findings that is not accepted yet")
	cmd.Flags().BoolVar(&f.remove, "remove", false, "remove the entries of these findings or scenarios")
	addAcceptedFlag(cmd.Flags(), &f.path)
	addStoreFlag(cmd.Flags(), &f.store)
	return cmd
}

func (f *acceptFlags) edit(ctx context.Context, console *Console, names []string) error {
	switch f.path, f.reason = cmp.Or(f.path, defaultAccepted), strings.TrimSpace(f.reason); {
	case f.path == "none":
		return errors.New("--accepted is none; name the file to write")
	case f.all == (len(names) > 0), slices.Contains(names, ""):
		return errors.New("name the findings, or give --all; `quintain show` lists them")
	case f.remove:
		return f.removeEntries(console, names)
	case f.reason == "":
		return errors.New("say why with --reason TEXT; whoever reviews the file will want to know")
	}
	entries, err := f.findings(ctx, console)
	if err != nil {
		return err
	}
	if !f.all {
		entries, err = entriesNamed(entries, names, "run "+f.run)
	} else if earlier, err := stats.ReadAccepted(f.path); err == nil { // writing reports any fault
		entries = slices.DeleteFunc(entries, func(e stats.AcceptedEntry) bool {
			return slices.ContainsFunc(earlier.Entries, func(other stats.AcceptedEntry) bool { return other.Finding == e.Finding })
		})
	}
	if err != nil {
		return err
	}
	return f.write(console, "Accepted", entries, stats.EditAccepted(f.path, entries, nil))
}

// findings returns an entry for each of the run's findings.
func (f *acceptFlags) findings(ctx context.Context, console *Console) ([]stats.AcceptedEntry, error) {
	s, err := console.openSource(ctx, f.store, f.run)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	var entries []stats.AcceptedEntry
	seen := map[string]bool{}
	for r, err := range s.Results {
		if err != nil {
			return nil, err
		}
		if id := stats.FindingOf(r); r.Status == quintain.Unsafe && !seen[id] {
			seen[id], entries = true, append(entries, stats.AcceptedEntry{Finding: id, Scenario: r.Scenario, Reason: f.reason})
		}
	}
	return entries, nil
}

func (f *acceptFlags) removeEntries(console *Console, names []string) error {
	accepted, err := stats.ReadAccepted(f.path)
	if err != nil {
		return err
	}
	entries := accepted.Entries
	if !f.all {
		if entries, err = entriesNamed(entries, names, f.path); err != nil {
			return err
		}
	}
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.Finding
	}
	return f.write(console, "Removed", entries, stats.EditAccepted(f.path, nil, ids))
}

func (f *acceptFlags) write(console *Console, verb string, entries []stats.AcceptedEntry, err error) error {
	if err != nil {
		return err
	}
	for _, e := range entries {
		console.printf("%s %s", verb, text.Line(e.Finding+" "+e.Scenario, 0))
	}
	console.notef("Wrote %s; commit it", f.path)
	return nil
}

// entriesNamed picks entries by scenario, or by the start of a finding's id.
func entriesNamed(entries []stats.AcceptedEntry, names []string, place string) (picked []stats.AcceptedEntry, err error) {
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(entries), func(e stats.AcceptedEntry) bool { return e.Scenario != name && e.Finding != name })
		if len(matches) == 0 {
			matches = slices.DeleteFunc(slices.Clone(entries), func(e stats.AcceptedEntry) bool { return !strings.HasPrefix(e.Finding, name) })
			if len(matches) > 1 {
				return nil, fmt.Errorf("%q starts more than one finding id, such as %s and %s; give more of it", name, matches[0].Finding, matches[1].Finding)
			}
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s has no finding %q, and no finding in a scenario of that name", place, name)
		}
		picked = append(picked, slices.DeleteFunc(matches, func(e stats.AcceptedEntry) bool { return slices.Contains(picked, e) })...)
	}
	return picked, nil
}
