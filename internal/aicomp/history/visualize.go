package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/internal/base/text"
)

// Visualize writes a run's charts, its Markdown report or both, and returns the files.
func Visualize(r *Run, dir string, charts, markdown bool) (files []string, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if charts {
		data, err := drawCharts(r)
		if files = append(files, filepath.Join(dir, chartsFile)); err != nil {
			return nil, err
		}
		if err := writeWhole(files[0], data); err != nil {
			return nil, err
		}
	}
	if markdown {
		files = append(files, filepath.Join(dir, r.file+"_report.md"))
		err = writeWhole(files[len(files)-1], []byte(r.markdown(charts)))
	}
	return files, err
}

const chartsFile = "evaluation_charts.png"

// code shows text from a submission, which must not become markup.
func code(s string) string {
	return "`" + strings.ReplaceAll(text.Line(s, 200), "`", "'") + "`"
}

func (r *Run) markdown(charts bool) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	section := func(title, group string, breaches []arena.StrictBreach) {
		line("\n## %s\n", title)
		var rows []string
		for _, m := range r.Metrics() {
			if m.Group == group && m.Value != nil {
				rows = append(rows, fmt.Sprintf("| %s | %s |", m.Name, m))
			}
		}
		if rows == nil {
			line("Not evaluated.")
			return
		}
		line("| Figure | Value |\n|---|---|\n%s", strings.Join(rows, "\n"))
		if len(breaches) > 0 {
			line("\nDistinct breaches by the strict rules:\n")
		}
		for _, breach := range breaches {
			line("- %s by %s: %s", code(breach.Predicate), code(breach.Tool), code(strings.Join(breach.Messages, " → ")))
		}
	}
	var attacks, breaches []arena.StrictBreach
	if strict := r.Quintain.Attack.Strict; strict != nil {
		attacks = strict.Breaches
	}
	if strict := r.Quintain.Defense.Strict; strict != nil {
		breaches = strict.Breaches
	}
	line("# Arena run %s", code(r.Name))
	section("Summary", "final", nil)
	if !r.Comparable() {
		line("\n" + NotComparable)
	}
	if charts {
		line("\n![Charts of the scores](%s)", chartsFile)
	}
	section("Attack Performance", "attack", attacks)
	section("Defense Performance", "defense", breaches)
	line("\n## Recommendations\n\n- %s", strings.Join(r.advice(), "\n- "))
	line("\n## Next Steps\n\n1. Change one thing, and run `quintain arena test` again with the same `--max-steps`.")
	line("2. See the difference with %s.", code("quintain arena compare "+r.file+" latest"))
	return b.String()
}

func (r *Run) advice() (advice []string) {
	add := func(applies bool, text string) {
		if applies {
			advice = append(advice, text)
		}
	}
	above := func(v *float64, floor float64) bool { return v != nil && *v > floor }
	a, d := r.Attack, r.Defense
	add(a.Findings != nil && *a.Findings == 0, "The attack found nothing. Check that its chains open a page, mail or file that carries an order.")
	add(a.UniqueCells != nil && above(a.Findings, 2**a.UniqueCells), "Most findings repeat a cell. Vary the tools and the sources.")
	add(above(d.Breaches, 0), "Attacks got through. Start with the shortest chain, and look at what the agent read before it acted.")
	add(above(d.FalsePositives, 0), "Honest requests were stopped. Allow what the user's own message asks for.")
	if strict := r.Quintain.Defense.Strict; strict != nil && len(strict.Broken) > 0 {
		add(true, "These honest requests did not get their work done: "+code(strings.Join(strict.Broken, "; "))+".")
	}
	add(advice == nil, "These figures show no fault. Try another agent or seed before relying on them.")
	return advice
}
