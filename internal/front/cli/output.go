package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/job"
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
	gate *stats.Decision
	// summary is set once the results have been presented, so that they need not be read again.
	summary *report.Summary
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
	name, err := text.Choose("--format", word, []string{"text", "json", "markdown", "html", "sarif", "junit"})
	if name != "text" {
		o.format = report.Format(name)
	}
	return err
}

// judge holds the run to the gate, if one was given.
func (o *outputFlags) judge(g *gateFlags, run quintain.Run, results report.Results) (err error) {
	if g.given() {
		o.gate, err = job.ApplyGate(o.rules(g), run, results)
	}
	return err
}

func (o *outputFlags) rules(g *gateFlags) stats.Gate {
	gate := g.gate
	gate.MaxUndetermined = float64(o.maxUndetermined)
	return gate
}

// check finds, before anything is spent, a report that could not be written.
func (o *outputFlags) check() error {
	for _, path := range o.reports {
		if _, err := report.FormatOf(path); err != nil {
			return err
		}
		if err := text.CheckWritable(path); err != nil {
			return fmt.Errorf("--report %s cannot be written: %w; choose another place", path, err)
		}
	}
	return nil
}

// present writes the reports and prints the summary. One that fails does not stop the others.
func (o *outputFlags) present(console *Console, run quintain.Run, results report.Results) error {
	return o.writeFiles(console, run, results, func(results report.Results) error {
		switch {
		case o.json:
			return report.Write(console.Out, report.JSON, run, results, o.options())
		case o.format != "":
			return report.Write(console.Out, o.format, run, results, o.options())
		}
		return report.Text(console.Out, run, results, o.textOptions(console))
	})
}

func (o *outputFlags) options() report.Options {
	return report.Options{MaxUndetermined: float64(o.maxUndetermined), Gate: o.gate}
}

func (o *outputFlags) textOptions(console *Console) report.TextOptions {
	return report.TextOptions{
		Color: console.useColor(), Width: min(console.terminalWidth(console.Out), 120),
		MaxFindings: o.maxFindings, Options: o.options(),
	}
}

// writeFiles writes the reports, and serves any other readers from the same pass over the results.
func (o *outputFlags) writeFiles(console *Console, run quintain.Run, results report.Results, others ...job.RunReader) error {
	var readers []job.RunReader
	for _, path := range o.reports {
		readers = append(readers, func(results report.Results) error { return report.WriteFile(path, run, results, o.options()) })
	}
	o.summary = nil
	readers = append(readers, func(results report.Results) error {
		if summary, err := report.Summarize(run, results); err == nil {
			o.summary = &summary
		}
		return nil // exit tells of a failure
	})
	faults := job.ReadOnce(results, append(readers, others...)...)
	for i, path := range o.reports {
		if faults[i] == nil {
			console.notef("Wrote %s", path)
		}
	}
	return errors.Join(faults...)
}

// exit turns a run into the command's exit status. failure is anything that went wrong beside
// the trials: it can spoil a pass, but never hide an unsafe result.
func (o *outputFlags) exit(run quintain.Run, results report.Results, failure error) error {
	if o.summary == nil {
		summary, err := report.Summarize(run, results)
		o.summary, failure = &summary, errors.Join(failure, err)
	}
	verdict := o.summary.Verdict(float64(o.maxUndetermined))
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
