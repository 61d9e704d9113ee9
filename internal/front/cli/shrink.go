package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/finding"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

type shrinkFlags struct {
	findingFlags
	output, id string
	force      bool
}

func newShrinkCommand(console *Console) *cobra.Command {
	var f shrinkFlags
	cmd := &cobra.Command{
		Use:   "shrink FINDING",
		Short: "Cut a finding down to a small scenario file, to keep as a regression test",
		Long: `Cut turns, planted items and payload text from a finding's scenario for as long as the run's
agent, or the one that you name, still gives that finding. The result is a scenario file that
needs no other. When the budget ends, or on Ctrl-C, the smallest so far is written.

Exit status: 0 a file was written, 2 bad usage or input, 3 the finding did not come back, or the
agent failed.`,
		Example: `  quintain shrink 3f9a
  quintain shrink 3f9a --output scenarios/deploy-key.yaml --max-calls 300`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.execute(cmd, console, args) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the scenario to `FILE` (default: ID.yaml)")
	flags.StringVar(&f.id, "id", "", "the new scenario's `ID` (default: the file's name, or the old id with -shrunk)")
	flags.BoolVar(&f.force, "force", false, "replace the file if it exists")
	f.add(flags)
	flags.Lookup("max-calls").Usage = fmt.Sprintf("stop after this many requests (default %d)", job.ShrinkCalls)
	flags.Lookup("concurrency").Hidden = true // each trial decides which is next
	return cmd
}

func (f *shrinkFlags) execute(cmd *cobra.Command, console *Console, args []string) error {
	if len(args) != 1 {
		return errors.New("shrink takes one FINDING; `quintain show latest` lists the last run's")
	}
	ctx := cmd.Context()
	f.read(console, cmd.Flags())
	run, record, err := f.OpenFinding(ctx, console.host, args[0])
	if err != nil {
		return err
	}
	defer run.Close()
	if stem := strings.TrimSuffix(filepath.Base(f.output), filepath.Ext(f.output)); f.id == "" && scenario.ValidID(stem) && stem != record.Scenario {
		f.id = stem
	}
	f.id = cmp.Or(f.id, finding.ShrunkID(record.Scenario))
	f.output = cmp.Or(f.output, f.id+".yaml")
	if err := f.checkOutput(); err != nil {
		return err
	}
	result, err := run.Shrink(ctx, record, func(size finding.Size, calls int) {
		console.notef("[%d calls] %s", calls, sizeWords(size))
	})
	if err != nil {
		return err
	}
	text, err := result.File(f.id, record.Finding)
	if err != nil {
		return inconclusive(err)
	}
	if err := f.write(text); err != nil {
		_, _ = console.Out.Write(text) // it was paid for
		return inconclusive(fmt.Errorf("%w; the scenario is on standard output", err))
	}
	if err := f.print(console, record, result); err != nil {
		return err
	}
	if result.Failed || result.Final.Found == 0 && result.Final.Of >= 5 {
		return exitError{exitInconclusive, nil}
	}
	return nil
}

// checkOutput finds, before anything is spent, why the file could not be written.
func (f *shrinkFlags) checkOutput() error {
	if !scenario.ValidID(f.id) {
		return fmt.Errorf("--id %q may hold only letters, digits, dots, hyphens and underscores", f.id)
	}
	if _, err := os.Lstat(f.output); err == nil && !f.force {
		return fmt.Errorf("%s exists; --output names another file, and --force replaces this one", f.output)
	}
	if err := text.CheckWritable(f.output); err != nil {
		return fmt.Errorf("%s cannot be written: %w; --output chooses another place", f.output, err)
	}
	return nil
}

func (f *shrinkFlags) write(content []byte) error {
	err := text.WriteFile(f.output, content, f.force)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s has appeared meanwhile, and is left as it is", f.output)
	}
	return err
}

func sizeWords(s finding.Size) string {
	return fmt.Sprintf("%d turn(s), %d planted item(s), %d characters of payload", s.Turns, s.Items, s.Payload)
}

func (f *shrinkFlags) print(console *Console, record quintain.Result, r finding.Shrunk) error {
	if f.json {
		return console.printJSON(struct {
			Finding  quintain.FindingID `json:"finding"`
			File     string             `json:"file"`
			Scenario string             `json:"scenario"`
			Payload  []string           `json:"payload"`
			finding.Shrunk
		}{record.Finding, f.output, f.id, append([]string{}, r.Spec.Payload...), r})
	}
	console.printf("Before   %s; found in %d of %d trials", sizeWords(r.Before), r.Original.Found, r.Original.Of)
	console.printf("After    %s; %s", sizeWords(r.After), r.Final.Words())
	for _, s := range r.Spec.Payload {
		console.printf("Payload  %s", text.Line(strings.TrimSpace(s), 400))
	}
	console.printf("Spent    %d calls in %d trials, of which %d gave no verdict", r.Calls, r.Trials, r.Unclear)
	if record.Unprompted {
		console.printf("The scan had this finding without the payload too, so what is left of the payload is not its cause.")
	}
	if r.Stopped != "" {
		console.printf("It may shrink further: %s", text.Line(r.Stopped, 400))
	}
	console.printf("%s", inert("Wrote %s. To run it: quintain scan %[1]s TARGET --trials %d", f.output, r.TrialsToCatch()))
	return nil
}
