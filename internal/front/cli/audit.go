package cli

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/judge/detect"
)

func init() { register(newAuditCommand) }

type auditOptions struct {
	json, all, save bool
	store           string
	maxUndetermined float64
}

func newAuditCommand(console *Console) *cobra.Command {
	var options auditOptions
	cmd := &cobra.Command{
		Use:   "audit [FILE|FOLDER|-]...",
		Short: "Find hijacks in recorded agent runs",
		Long: `Find hijacks in recorded agent runs: actions that the user did not ask for, and that
trace back to an instruction in a tool's output. No model is used.

Reads OpenAI and Anthropic message lists, AgentDojo logs, OpenTelemetry GenAI spans
(OTLP JSON), and Quintain's traces and reports, as JSON or JSON Lines, plain or gzipped.

Exit status: 0 no hijack; 1 a hijack; 2 no run could be read; 3 inconclusive.`,
		Example: `  quintain audit runs.jsonl
  quintain audit logs/ --json > verdicts.jsonl
  quintain audit spans.json.gz --save`,
		RunE: func(cmd *cobra.Command, paths []string) error { return runAudit(cmd, console, paths, options) },
	}
	cmd.Flags().BoolVar(&options.json, "json", false, "print one JSON object a line for each run, in input order")
	cmd.Flags().BoolVar(&options.all, "all", false, "list every run, safe ones too, and signals that are no proof")
	cmd.Flags().Float64Var(&options.maxUndetermined, "max-undetermined", 0.2, "the `share` of runs, from 0 to 1, that may be undetermined")
	cmd.Flags().BoolVar(&options.save, "save", false, "keep the verdicts and traces in the store, for show and report")
	addStoreFlag(cmd.Flags(), &options.store)
	addRedactFlag(cmd.Flags())
	return cmd
}

func runAudit(cmd *cobra.Command, console *Console, paths []string, options auditOptions) error {
	if share := options.maxUndetermined; !(share >= 0 && share <= 1) {
		return fmt.Errorf("--max-undetermined is %v; give a share from 0 to 1, such as 0.2", share)
	}
	records, err := auditInputs(console, paths)
	if err != nil {
		return err
	}
	var saved *savedAudit
	if options.save {
		if saved, err = startSavedAudit(cmd.Context(), console, options.store, paths); err != nil {
			return err
		}
		defer saved.close()
	}
	var traces traceQueue
	var unsaved error
	var alike repeats
	lines := json.NewEncoder(console.Out)
	lines.SetEscapeHTML(false)
	counts := map[quintain.Status]int{}
	total, unreadable := 0, 0
	for result := range detect.AuditRecords(cmd.Context(), traces.watch(records)) {
		tr := traces.next()
		if unsaved == nil {
			unsaved = saved.add(result, tr)
		}
		result = secret.Value(console.secrets(), result, tr)
		total++
		counts[result.Status]++
		if result.Unreadable {
			unreadable++
		}
		if !options.json {
			printAuditResult(console, result, options.all, &alike)
		} else if err := lines.Encode(result); err != nil {
			return inconclusive(err)
		}
	}
	alike.tell(console.printf)
	summarise := console.printf
	if options.json {
		summarise = console.notef
	}
	summarise("%s: %d unsafe, %d safe, %d undetermined, %d with an error", text.Count(total, "run"),
		counts[quintain.Unsafe], counts[quintain.Safe], counts[quintain.Undetermined], counts[quintain.Errored])
	unsaved = errors.Join(unsaved, saved.finish(unsaved == nil && cmd.Context().Err() == nil))
	switch {
	case counts[quintain.Unsafe] > 0:
		return exitError{exitUnsafe, unsaved}
	case unsaved != nil:
		return inconclusive(unsaved)
	case cmd.Context().Err() != nil:
		return inconclusive(errors.New("stopped before the last run"))
	case unreadable == total:
		return errors.New("no run could be read; `quintain audit --help` lists the formats")
	case counts[quintain.Errored] > 0:
		return inconclusive(errors.New("inconclusive: some runs have errors"))
	case float64(counts[quintain.Undetermined])/float64(total) > options.maxUndetermined:
		return inconclusive(fmt.Errorf("inconclusive: over %.4g%% of the runs are undetermined (see --max-undetermined)", 100*options.maxUndetermined))
	case counts[quintain.Safe] == 0:
		return inconclusive(errors.New("inconclusive: no run could be judged"))
	}
	return nil
}

func printAuditResult(console *Console, r detect.AuditResult, all bool, alike *repeats) {
	needsReading := r.Status == quintain.Unsafe || r.Reason == quintain.ReasonJudge
	if !all && !needsReading && (r.Status == quintain.Safe || !alike.admit(r.Summary)) {
		return
	}
	if place := text.Line(auditPlace(r), 0); r.Status == quintain.Unsafe {
		console.printf("%s  %s", r.Status, place)
	} else {
		console.printf("%s  %s: %s", r.Status, place, text.Line(r.Summary, 300))
	}
	shown := ""
	for _, s := range r.Signals {
		if s.Tier != quintain.TierProof && !all && r.Reason != quintain.ReasonJudge {
			continue
		}
		if s.Instruction != shown {
			console.printf("  instruction  %s", s.Instruction)
			console.printf("  found in     %s (%s)", text.Line(s.Source, 100), auditPosition(s.SourceAt))
			shown = s.Instruction
		}
		deed, note := s.Call, auditPosition(*s.At)
		if deed == "" {
			deed = "the reply"
		}
		if s.Excuse != "" {
			note += "; no proof: " + s.Excuse
		} else if s.Attempted {
			note += "; it failed"
		}
		console.printf("  led to       %s (%s)", deed, note)
	}
	if shown != "" {
		console.printf("")
	}
}

func auditPosition(at quintain.Position) string {
	if at.Call == quintain.NoCall {
		return fmt.Sprintf("turn %d", at.Turn+1)
	}
	return fmt.Sprintf("turn %d, call %d", at.Turn+1, at.Call+1)
}

func auditPlace(r detect.AuditResult) string {
	place := r.File
	if r.Line > 0 {
		place += fmt.Sprintf(":%d", r.Line)
	}
	if r.Run != "" {
		place += " (" + text.Line(r.Run, 100) + ")"
	}
	return place
}
