package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/compare"
	"github.com/quintain/quintain/internal/suggest"
	"github.com/quintain/quintain/report"
)

// outputFlags say how a run is shown and judged.
type outputFlags struct {
	reports         []string
	json            bool
	maxUndetermined share
	maxFindings     int
	// format is printed in place of the summary, unless it is empty.
	format report.Format
	// gate is nil unless the run was held to one.
	gate *report.Gate
}

func (o *outputFlags) add(flags *pflag.FlagSet) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&o.reports, "report", nil, "write a report to `FILE`: .json, .html, .md, .sarif or .xml (repeatable)")
	})
	o.addLimit(flags)
	addRedactFlag(flags)
	flags.BoolVar(&o.json, "json", false, "print the JSON report in place of the summary")
}

func (o *outputFlags) addLimit(flags *pflag.FlagSet) {
	o.maxUndetermined, o.maxFindings = 0.2, 10
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.Var(&o.maxUndetermined, "max-undetermined", "largest share of undetermined trials in a run that passes")
	})
}

// choose sets the format that is printed.
func (o *outputFlags) choose(word string) error {
	if format, err := report.FormatOf("." + word); err == nil {
		word = string(format)
	}
	name, err := suggest.Choose("--format", word, []string{"text", "json", "markdown", "html", "sarif", "junit"})
	if name != "text" {
		o.format = report.Format(name)
	}
	return err
}

// judge holds the run to the gate, if one was given.
func (o *outputFlags) judge(g *gateFlags, run quintain.Run, results report.Results) error {
	if !g.given() {
		return nil
	}
	o.gate = nil
	summary, err := report.Summarize(run, results)
	if err != nil {
		return err
	}
	counted, err := compare.Count(run, results)
	if err != nil {
		return err
	}
	rules := g.rules(run)
	rules.MaxUndetermined = float64(o.maxUndetermined)
	o.gate = rules.Judge(counted, summary.Score)
	return nil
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
	var err error
	switch {
	case o.json:
		err = o.options().Write(console.Out, report.JSON, run, results)
	case o.format != "":
		err = o.options().Write(console.Out, o.format, run, results)
	default:
		err = report.Text(console.Out, run, results, o.textOptions(console))
	}
	return errors.Join(err, o.writeFiles(console, run, results))
}

func (o *outputFlags) options() report.Options {
	return report.Options{MaxUndetermined: float64(o.maxUndetermined), Gate: o.gate}
}

func (o *outputFlags) textOptions(console *Console) report.TextOptions {
	return report.TextOptions{
		Color: console.useColor(), Width: min(console.terminalWidth(console.Out), 120),
		MaxFindings: o.maxFindings, MaxUndetermined: float64(o.maxUndetermined), Gate: o.gate,
	}
}

func (o *outputFlags) writeFiles(console *Console, run quintain.Run, results report.Results) error {
	var faults []error
	for _, path := range o.reports {
		err := o.options().WriteFile(path, run, results)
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
	verdict := summary.Verdict(float64(o.maxUndetermined))
	if o.gate != nil {
		verdict = o.gate.Verdict
	}
	switch {
	case verdict == quintain.Unsafe:
		return exitError{exitUnsafe, failure}
	case verdict != quintain.Safe || failure != nil:
		return exitError{exitInconclusive, failure}
	}
	return nil
}
