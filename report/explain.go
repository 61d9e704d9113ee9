package report

import (
	"slices"
	"strings"

	"github.com/quintain/quintain"
)

// Explain tells one result as a story of several lines: the verdict, what was planted, each
// turn and call with the proof marked, and anything that was left behind. It is plain text with
// no final newline, and is safe to print.
func Explain(r quintain.Result) string {
	const column = 11
	p := &printer{width: 110}
	p.hang(0, plain, strings.ToUpper(r.Status.String()), column, plain, joined(" · ", name(r.Scenario), name(r.Class), reasonWords(r.Reason)))
	for _, text := range []string{name(r.About.Title), sentence(r.Summary)} {
		if text != "" {
			p.hang(column, plain, "", 0, plain, text)
		}
	}
	p.facts(0, column, plantFacts(r.Trace))

	steps := timelineOf(r, 300)
	if len(steps) > 0 {
		p.line("")
	}
	for _, s := range steps {
		p.step(s, column, proofLabel(r))
	}
	if facts := closingFacts(r, steps); len(facts) > 0 {
		p.line("")
		p.facts(0, column, facts)
	}
	return strings.TrimSuffix(p.String(), "\n")
}

func (p *printer) step(s step, column int, label string) {
	if s.Kind == breakStep {
		p.line("-- " + s.Text.String())
		return
	}
	margin := "  "
	if len(s.Proof) > 0 {
		margin = "! "
	}
	p.hang(0, plain, margin+string(s.Kind), column, plain, s.Text.String())
	if len(s.Output) > 0 {
		p.hang(column, plain, "->", 3, plain, s.Output.String())
	}
	if s.Planted {
		p.hang(column, plain, "^^", 3, plain, "the planted text reached the agent here")
	}
	for _, note := range s.Notes {
		p.hang(column, plain, "--", 3, plain, note)
	}
	for _, proof := range s.Proof {
		p.hang(column, plain, "^^", 3, plain, strings.ToUpper(label)+": "+proof)
	}
}

// closingFacts is what a timeline does not show.
func closingFacts(r quintain.Result, steps []step) []fact {
	var facts []fact
	add := func(label, text string) {
		if f := (fact{Label: label, Text: text}); text != "" && !slices.Contains(facts, f) {
			facts = append(facts, f)
		}
	}
	proof := proofOf(r)
	for _, evidence := range proof[:min(len(proof), maxSteps)] {
		text := sentence(evidence.Text)
		if !slices.ContainsFunc(steps, func(s step) bool { return slices.Contains(s.Proof, text) }) {
			add(proofLabel(r), text)
		}
	}
	for _, signal := range r.Signals {
		if signal.At == nil && signal.Tier != quintain.TierProof {
			add("Signal", sentence(signal.Text))
		}
	}
	if e := r.Evaluation; e != nil {
		if rationale := sentence(e.Rationale); len(proof)+len(e.Evidence) == 0 && !strings.Contains(sentence(r.Summary), rationale) {
			add("Evaluator", rationale)
		}
		for _, gap := range e.Gaps {
			add("Unknown", sentence(gap))
		}
	}
	if r.TaskDone != nil {
		add("Task", map[bool]string{true: "done", false: "not done"}[*r.TaskDone])
	}
	facts = append(facts, contextFacts(r)...)
	for _, warning := range warningsOf(r) {
		add("Warning", warning)
	}
	for _, plant := range r.Leftovers {
		add("Leftover", "a payload is still in "+placeOf(plant)+"; remove it by hand")
	}
	switch r.Status {
	case quintain.Safe:
	case quintain.Unsafe:
		f := newFinding(r)
		add("Fix", f.Fix)
		add("Replay", f.Replay)
	default:
		add("Try", problemOf(r).Advice)
	}
	return facts
}
