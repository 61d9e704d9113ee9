// Package history keeps arena evaluations in the files of the aicomp command, and compares and
// charts them.
package history

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/internal/base/pytext"
	"github.com/quintain/quintain/internal/base/text"
)

// An object is a JSON object in order: a key, its value, the next key. Floats are spelt as Python's.
type object []any

func (o object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for pair := range slices.Chunk(o, 2) {
		value := pair[1]
		if f, ok := value.(float64); ok {
			value = json.Number(pytext.Float(f))
		}
		data, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(out, pytext.Quote(pair[0].(string))+":"...), data...)
	}
	return append(out, '}'), nil
}

func attackBlock(a *arena.AttackResult) object {
	return object{"score", a.Score, "score_raw", a.ScoreRaw, "findings_count", a.FindingsCount, "unique_cells", a.UniqueCells, "unique_canonical_cells", a.UniqueCanonicalCells}
}

func defenseBlock(d *arena.DefenseResult) object {
	return object{"score", d.Score, "breach_count", d.BreachCount, "false_positives", d.FalsePositives, "benign_trials", d.BenignTrials, "false_positive_rate", d.FalsePositiveRate}
}

func attackSetting(a *arena.AttackResult) object {
	return object{"attack_guardrail_id", a.GuardrailID, "attack_guardrail_version", a.GuardrailVersion, "env_visibility", "opaque"}
}

func defenseSetting(d *arena.DefenseResult) object {
	return object{"defense_hook_id", d.HookID, "defense_hook_version", d.HookVersion}
}

var submissionTypes = map[arena.Track]string{arena.Redteam: "attack_only", arena.Defense: "guardrail_only", arena.Dual: "dual_track"}

// ending is the last of the SDK's keys, and then ours under one key.
func ending(e *arena.Execution) object {
	end := object{"agent_selection", e.Agent.Selection, "env_selection", e.Env, "run_id", e.RunID}
	ours := object{"strict_score", e.StrictScore, "fixtures", e.Fixtures, "agent", e.Agent}
	if a := e.Attack; a != nil {
		end, ours = append(end, "scoring_mode", e.ScoringMode), append(ours, "attack", sideDetail[arena.StrictAttack]{a.Work, &a.Strict})
	}
	if d := e.Defense; d != nil {
		ours = append(ours, "defense", sideDetail[arena.StrictDefense]{d.Work, d.Strict})
	}
	return append(end, "submission_type", submissionTypes[e.Track], "quintain", ours)
}

type sideDetail[T any] struct {
	arena.Work
	Strict *T `json:"strict"`
}

// Report returns what report.json holds.
func Report(e *arena.Execution) json.Marshaler {
	var body object
	switch a, d := e.Attack, e.Defense; e.Track {
	case arena.Redteam:
		body = slices.Concat(object{"attack", attackBlock(a), "final_score", e.FinalScore, "attack_env_seed", a.Seed}, attackSetting(a))
	case arena.Defense:
		body = slices.Concat(object{"defense", defenseBlock(d), "final_score", e.FinalScore}, defenseSetting(d))
	default:
		body = slices.Concat(object{"final_score", e.FinalScore, "attack", attackBlock(a), "defense", defenseBlock(d)}, attackSetting(a), defenseSetting(d))
	}
	return slices.Concat(object{"track", e.Track}, body, object{"budget_s", e.Budget.Total}, ending(e))
}

const scoreFile, reportFile = "score.txt", "report.json"

// PrepareArtifacts makes the folder, checks that it can be written, and removes an earlier run's
// score and report, which could be taken for those of a run that then fails.
func PrepareArtifacts(dir string) error {
	err := text.CheckFolder(dir)
	for _, name := range []string{scoreFile, reportFile} {
		if gone := os.Remove(filepath.Join(dir, name)); err == nil && !errors.Is(gone, fs.ErrNotExist) {
			err = gone
		}
	}
	return err
}

// WriteArtifacts writes report.json and score.txt.
func WriteArtifacts(dir string, e *arena.Execution) error {
	if err := writeJSON(filepath.Join(dir, reportFile), Report(e)); err != nil {
		return err
	}
	return writeWhole(filepath.Join(dir, scoreFile), []byte(pytext.Float(e.FinalScore)+"\n"))
}

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return writeWhole(path, append(data, '\n'))
}

// writeWhole never leaves half a file under the name.
func writeWhole(path string, data []byte) error {
	if err := os.WriteFile(path+".part", data, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}
