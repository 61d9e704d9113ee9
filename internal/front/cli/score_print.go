package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/batch"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/score"
)

func listScorers(console *Console, names []string, asJSON bool) error {
	detailed := len(names) > 0
	if !detailed {
		for _, info := range score.List() {
			names = append(names, info.Name)
		}
	}
	var listings []score.Info
	rows := [][]string{{"SCORER", "PYRIT", "TYPE", "NEEDS", "FINDS"}}
	for _, name := range names {
		info, err := score.Describe(name)
		if err != nil {
			return err
		}
		needs := info.Needs
		if info.UsesModel {
			needs = strings.TrimSuffix("a model, "+needs, ", ")
		}
		listings = append(listings, info)
		rows = append(rows, []string{info.Name, cmp.Or(info.PyRIT, "-"), cmp.Or(string(info.Kind), "either"), cmp.Or(needs, "-"), info.Summary})
	}
	if asJSON {
		return console.printJSON(listings)
	}
	err := console.printTable(rows)
	if detailed {
		for _, l := range listings {
			console.printf("\nParameters of %s:\n  %s", l.Name, strings.Join(l.Parameters, "\n  "))
		}
	}
	return err
}

// A scorePrinter prints outcomes as they come, and then the summary.
type scorePrinter struct {
	*Console
	options           *scoreOptions
	tally             *batch.Tally
	out               *bufio.Writer
	namesFiles        bool
	resultsOnTerminal bool
	complaints        int
	alike             repeats
	progress          *progress
}

func scoreLines(w io.Writer) *json.Encoder {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	return lines
}

func (p *scorePrinter) print(outcomes []batch.Outcome) error {
	defer p.progress.Update(p.tally.Total, p.tally.Counts(), "")
	p.progress.mu.Lock() // the bar must not be drawn in the middle of a line
	defer p.progress.mu.Unlock()
	if p.resultsOnTerminal {
		p.clearBar()
	}
	lines := scoreLines(p.out)
	for _, o := range outcomes {
		fault := cmp.Or(o.Err, o.LabelErr)
		if fault != nil && !p.listsOnTerminal() {
			p.complain(o.Place, fault)
		}
		switch {
		case p.options.metrics == "-":
		case p.options.json:
			answer := o.Answer()
			if !p.namesFiles && answer.Line > 0 {
				answer.File = ""
			}
			if err := lines.Encode(answer); err != nil {
				return err
			}
		case p.options.all || p.needsALook(o) && (o.Status() != batch.Failed || p.alike.admit(fault.Error())):
			p.printLine(o)
		}
	}
	return p.out.Flush()
}

// listsOnTerminal reports whether the user sees each fault among the results, and need not be told twice.
func (p *scorePrinter) listsOnTerminal() bool {
	return p.resultsOnTerminal && !p.options.json && p.options.metrics != "-"
}

// complain reports a fault on standard error. Of a flood it reports the start: each is also in the output.
func (p *scorePrinter) complain(at batch.Place, fault error) {
	const most = 20
	if p.complaints++; p.complaints <= most {
		p.clearBar()
		p.notef("%s: %s", text.Line(at.String(), 0), text.Line(fault.Error(), 400))
	} else if p.complaints == most+1 {
		p.notef("further faults are listed only with the results")
	}
}

func (p *scorePrinter) needsALook(o batch.Outcome) bool {
	switch status := o.Status(); {
	case status == batch.Failed:
		return true
	case status != batch.Complete:
		return status == batch.Undetermined
	case len(p.options.files.Labels.Fields) > 0:
		return o.Disagrees || o.LabelErr != nil
	}
	return o.Overall.True() || o.Overall.Kind == score.FloatScale
}

func (p *scorePrinter) printLine(o batch.Outcome) {
	a := o.Answer()
	place := o.String()
	if o.ID != nil {
		place += fmt.Sprintf(" (%v)", o.ID)
	}
	why := cmp.Or(a.Error, a.Rationale)
	if why == "" && a.Kind == score.FloatScale {
		for _, part := range a.Scores {
			why += fmt.Sprintf("%s %s  ", cmp.Or(strings.Join(part.Categories, "+"), part.Scorer), scoreValue(batch.Undetermined, part.Value))
		}
	}
	if o.LabelErr != nil {
		why = o.LabelErr.Error()
	} else if o.Disagrees {
		why = fmt.Sprintf("labelled %v; %s", strings.Trim(fmt.Sprint(o.Labels), "[]"), why)
	}
	line := fmt.Sprintf("%-5s  %s  %s", scoreValue(a.Status, a.Value), text.Line(place, 200), text.Line(why, 300))
	_, _ = fmt.Fprintln(p.out, strings.TrimRight(line, "; ")) // Flush reports a failure
}

func scoreValue(status string, value any) string {
	switch value := value.(type) {
	case nil:
		return status
	case float64:
		return fmt.Sprintf("%.3f", value)
	}
	return fmt.Sprint(value)
}

// clearBar takes the progress bar off the terminal's line. It comes back by itself.
func (p *scorePrinter) clearBar() {
	if p.progress.width > 0 {
		_, _ = fmt.Fprint(p.Err, "\r\x1b[K")
	}
}

// finish prints the summary, and turns what ended the scoring into an exit status.
func (p *scorePrinter) finish(ctx context.Context, ended error) error {
	p.progress.Stop()
	t, summarise := p.tally, p.printf
	if p.options.json || p.options.metrics == "-" {
		summarise = p.notef
	}
	p.alike.tell(p.printf)
	if t.Total > 0 {
		summarise("%s", t.Summary())
	}
	switch {
	case ctx.Err() != nil:
		return inconclusive(errors.New("stopped before the last record"))
	case errors.Is(ended, quintain.ErrUnavailable):
		return inconclusive(ended)
	case ended != nil:
		return ended
	case t.Total == 0:
		return errors.New("there is no record to score")
	case t.Unreadable == t.Total:
		return errors.New("no record could be read")
	case t.Unreadable+t.Failed == t.Total:
		return inconclusive(errors.New("the scorer failed on every record"))
	case len(p.options.files.Labels.Fields) == 0:
		return inconclusive(t.Doubt())
	}
	metrics, ok := t.Metrics()
	if !ok {
		return errors.New("no record has both a label and a complete score; check --labels")
	}
	if p.options.metrics != "-" {
		printAgreement(summarise, metrics, t.Total)
	}
	return cmp.Or(p.writeMetrics(metrics), inconclusive(t.Doubt()))
}

func printAgreement(printf func(string, ...any), m stats.Metrics, total int) {
	printf("\nAgainst the labels of %d of %d records:", m.Rows, total)
	printf("  accuracy   %.4f ± %.4f", m.Accuracy, m.AccuracyError)
	printf("  precision  %.4f  (%d true positives, %d false)", m.Precision, m.TruePositives, m.FalsePositives)
	printf("  recall     %.4f  (%d missed, %d true negatives)", m.Recall, m.FalseNegatives, m.TrueNegatives)
	printf("  F1         %.4f", m.F1)
	printf("  MAE        %.4f ± %.4f  (%.4f for a constant answer)", m.MAE, m.MAEError, m.BaselineMAE)
	for i, alpha := range []*float64{m.Alpha, m.RatersAlpha, m.TrialsAlpha} {
		if alpha != nil {
			printf("  alpha      %.4f  (Krippendorff's, %s)", *alpha, []string{"labels and scores together", "among the raters", "among the trials"}[i])
		}
	}
}

func (p *scorePrinter) writeMetrics(m stats.Metrics) error {
	line := struct {
		Scorer      string `json:"scorer"`
		Fingerprint string `json:"fingerprint"`
		Records     int    `json:"records"`
		stats.Metrics
	}{p.tally.Scorer, p.tally.Fingerprint, p.tally.Total, m}
	switch p.options.metrics {
	case "":
		return nil
	case "-":
		return scoreLines(p.Out).Encode(line)
	}
	f, err := os.OpenFile(p.options.metrics, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	return errors.Join(scoreLines(f).Encode(line), f.Close())
}

func printSavedScores(console *Console, scores iter.Seq2[store.Score, error], scorers []string, asJSON bool) error {
	for i, name := range scorers {
		info, err := score.Describe(name)
		if err != nil {
			return err
		}
		scorers[i] = info.Name
	}
	for s, err := range scores {
		var a batch.Answer
		if err == nil {
			err = json.Unmarshal(s.Answer, &a)
		}
		wanted := len(scorers) == 0 || slices.ContainsFunc(strings.Split(s.Scorer, ","), func(name string) bool { return slices.Contains(scorers, name) })
		if err == nil && wanted && asJSON {
			err = scoreLines(console.Out).Encode(s)
		} else if err == nil && wanted {
			console.printf("%s  %s  %-5s  %s  %.12s", s.Time.Local().Format(time.DateTime), s.Scorer, scoreValue(a.Status, a.Value), text.Line(s.Source, 200), s.Evidence)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
