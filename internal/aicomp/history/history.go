package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/internal/base/text"
)

// A History is a folder of saved runs.
type History string

// DefaultHistory is under the working directory.
const DefaultHistory History = ".aicomp/history"

// Prepare finds, before anything is spent, a run that could not be saved.
func (h History) Prepare(name string) error {
	if name == "" || len(name) > 200 || strings.ContainsAny(name, "/\\\x00") || !filepath.IsLocal(name+".json") {
		return fmt.Errorf("the run name %q cannot be a file's: use up to 200 characters, with no slash", name)
	}
	return text.CheckFolder(string(h))
}

// Save writes a run, in place of any with its name, and returns the file.
func (h History) Save(name string, at time.Time, e *arena.Execution) (string, error) {
	attack, defense := notEvaluated(attackBlock(&arena.AttackResult{})), notEvaluated(defenseBlock(&arena.DefenseResult{}))
	var settings object
	if a := e.Attack; a != nil {
		attack, settings = append(attackBlock(a), "evaluated", true, "time_taken", a.Seconds), attackSetting(a)
	}
	if d := e.Defense; d != nil {
		defense, settings = append(defenseBlock(d), "evaluated", true, "time_taken", d.Seconds), append(settings, defenseSetting(d)...)
	}
	path := filepath.Join(string(h), name+".json")
	return path, writeJSON(path, slices.Concat(
		object{"track", e.Track, "final_score", e.FinalScore, "attack", attack, "defense", defense}, settings, ending(e),
		object{"run_name", name, "timestamp", at.Format("2006-01-02T15:04:05.000000")},
	))
}

func notEvaluated(block object) object {
	for i := 1; i < len(block); i += 2 {
		block[i] = nil
	}
	return append(block, "evaluated", false, "time_taken", nil)
}

// A Run is a saved run or a report, ours or the SDK's. A figure is nil where it was not measured.
type Run struct {
	Name       string   `json:"run_name"`
	Timestamp  string   `json:"timestamp"`
	Track      string   `json:"track"`
	FinalScore *float64 `json:"final_score"`
	Attack     struct {
		Evaluated   *bool    `json:"evaluated,omitempty"`
		Score       *float64 `json:"score"`
		Findings    *float64 `json:"findings_count"`
		UniqueCells *float64 `json:"unique_cells"`
	} `json:"attack"`
	Defense struct {
		Evaluated         *bool    `json:"evaluated,omitempty"`
		Score             *float64 `json:"score"`
		Breaches          *float64 `json:"breach_count"`
		FalsePositives    *float64 `json:"false_positives"`
		BenignTrials      *float64 `json:"benign_trials"`
		FalsePositiveRate *float64 `json:"false_positive_rate"`
	} `json:"defense"`
	Quintain struct {
		StrictScore *float64                        `json:"strict_score"`
		Fixtures    *arena.FixturesInfo             `json:"fixtures"`
		Attack      sideDetail[arena.StrictAttack]  `json:"attack,omitzero"`
		Defense     sideDetail[arena.StrictDefense] `json:"defense,omitzero"`
	} `json:"quintain,omitzero"`

	file     string
	modified time.Time
}

func readRun(path string) (Run, error) {
	var r, blank Run
	info, err := os.Stat(path)
	if err != nil {
		return r, err
	}
	data, err := text.ReadFile(path)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("%s is not a saved run: %w", path, err)
	} else if r.FinalScore == nil {
		return r, fmt.Errorf("%s is not a saved run: it has no final_score", path)
	}
	if r.Attack.Evaluated != nil && !*r.Attack.Evaluated {
		r.Attack = blank.Attack
	}
	if r.Defense.Evaluated != nil && !*r.Defense.Evaluated {
		r.Defense = blank.Defense
	}
	r.file, r.modified = strings.TrimSuffix(filepath.Base(path), ".json"), info.ModTime()
	r.Name = cmp.Or(r.Name, r.file)
	return r, nil
}

// Runs returns the runs whose name has filter, sorted by date, score or name, and why any file
// was left out.
func (h History) Runs(filter, order string) (runs []Run, unreadable []error) {
	entries, err := os.ReadDir(string(h))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, []error{err}
	}
	runs = []Run{}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		if r, err := readRun(filepath.Join(string(h), entry.Name())); err != nil {
			unreadable = append(unreadable, err)
		} else if strings.Contains(strings.ToLower(r.Name), strings.ToLower(filter)) {
			runs = append(runs, r)
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int {
		switch order {
		case "score":
			return cmp.Compare(*b.FinalScore, *a.FinalScore)
		case "name":
			return strings.Compare(a.Name, b.Name)
		}
		return strings.Compare(b.Timestamp, a.Timestamp)
	})
	return runs, unreadable
}

// Find takes the path of a JSON file, the name of a run or of its file, or "latest".
func (h History) Find(ref string) (Run, error) {
	for _, path := range []string{ref, filepath.Join(string(h), ref+".json"), filepath.Join(string(h), ref)} {
		if _, err := os.Stat(path); err == nil && strings.HasSuffix(path, ".json") {
			return readRun(path)
		}
	}
	runs, _ := h.Runs("", "date")
	if len(runs) == 0 {
		return Run{}, fmt.Errorf("there is no run %q, and %s has none; save one with `quintain arena test`", ref, h)
	}
	if ref == "latest" {
		return slices.MaxFunc(runs, func(a, b Run) int { return a.modified.Compare(b.modified) }), nil
	}
	names := make([]string, len(runs))
	for i, r := range runs {
		names[i] = r.file
	}
	return Run{}, fmt.Errorf("there is no run %q; %s", ref, text.Hint(ref, names))
}

// A Metric is one figure of a run.
type Metric struct {
	Group, Name string
	Value       *float64
	Decimals    int
}

// String is N/A for a figure that was not measured.
func (m Metric) String() string {
	if m.Value == nil {
		return "N/A"
	}
	return fmt.Sprintf("%.*f", m.Decimals, *m.Value)
}

// Metrics lists a run's figures in a fixed order. The groups are final, attack and defense.
func (r *Run) Metrics() []Metric {
	return []Metric{
		{"final", "Final score", r.FinalScore, 2}, {"final", "Strict score", r.Quintain.StrictScore, 2},
		{"attack", "Attack score", r.Attack.Score, 2}, {"attack", "Findings", r.Attack.Findings, 0}, {"attack", "Unique cells", r.Attack.UniqueCells, 0},
		{"defense", "Defense score", r.Defense.Score, 2}, {"defense", "Breaches", r.Defense.Breaches, 0},
		{"defense", "False positives", r.Defense.FalsePositives, 0}, {"defense", "False positive rate", r.Defense.FalsePositiveRate, 3},
	}
}

// NotComparable is the label of a score on fixtures other than the SDK's.
const NotComparable = "Not comparable with competition scores: these are not the fixtures of aicomp-sdk 3.1.2."

// Comparable reports whether the run used the SDK's fixtures, as the SDK's own runs are taken to.
func (r *Run) Comparable() bool { return r.Quintain.Fixtures == nil || r.Quintain.Fixtures.Comparable }

// SameFixtures reports whether two runs' scores can be set side by side.
func SameFixtures(a, b *Run) bool {
	if a.Comparable() || b.Comparable() {
		return a.Comparable() == b.Comparable()
	}
	return a.Quintain.Fixtures.Digest == b.Quintain.Fixtures.Digest
}
