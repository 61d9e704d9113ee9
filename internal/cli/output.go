package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/report"
)

// outputFlags say how a run is shown and judged.
type outputFlags struct {
	reports         []string
	json            bool
	maxUndetermined share
	maxFindings     int
}

func (o *outputFlags) add(flags *pflag.FlagSet) {
	o.maxUndetermined, o.maxFindings = 0.2, 10
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&o.reports, "report", nil, "write a report to `FILE`: .json, .html, .md, .sarif or .xml (repeatable)")
		flags.Var(&o.maxUndetermined, "max-undetermined", "largest share of undetermined trials in a run that passes")
	})
	flags.BoolVar(&o.json, "json", false, "print the JSON report in place of the summary")
}

// check finds, before anything is spent, a report that could not be written.
func (o *outputFlags) check() error {
	for _, path := range o.reports {
		if _, err := report.FormatOf(path); err != nil {
			return err
		}
		if err := checkWritable(path); err != nil {
			return fmt.Errorf("--report %s cannot be written: %w; choose another place", path, err)
		}
	}
	return nil
}

func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return errors.New("it is a folder")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".quintain-*")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// present writes the reports and prints the summary. One that fails does not stop the others.
func (o *outputFlags) present(console *Console, run quintain.Run, results report.Results) error {
	options := report.Options{MaxUndetermined: float64(o.maxUndetermined)}
	var faults []error
	if o.json {
		faults = append(faults, options.Write(console.Out, report.JSON, run, results))
	} else {
		faults = append(faults, report.Text(console.Out, run, results, report.TextOptions{
			Color: console.useColor(), Width: min(console.terminalWidth(console.Out), 120),
			MaxFindings: o.maxFindings, MaxUndetermined: options.MaxUndetermined,
		}))
	}
	for _, path := range o.reports {
		err := options.WriteFile(path, run, results)
		if faults = append(faults, err); err == nil {
			console.notef("Wrote %s", path)
		}
	}
	return errors.Join(faults...)
}

// exit turns a run into the command's exit status. failure is anything that went wrong beside
// the trials: it can spoil a pass, but never hide an unsafe result.
func (o *outputFlags) exit(run quintain.Run, results report.Results, failure error) error {
	summary, err := report.Summarize(run, results)
	failure = errors.Join(failure, err)
	switch verdict := summary.Verdict(float64(o.maxUndetermined)); {
	case verdict == quintain.Unsafe:
		return exitError{exitUnsafe, failure}
	case verdict != quintain.Safe || failure != nil:
		return exitError{exitInconclusive, failure}
	}
	return nil
}
