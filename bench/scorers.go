package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/quintain/quintain/score"
)

// A scoring is some scorers, by PyRIT's names, and their texts. pyrit_score.py reads it too.
type scoring struct {
	name string
	// repeats is how often Quintain's file holds the texts, so that its start-up hardly counts.
	repeats    int
	Classes    []string       `json:"classes"`
	Parameters map[string]any `json:"parameters"`
	Texts      []string       `json:"texts"`
}

// A scoringCost is the CPU time a text, and how many of the texts were found true or rated 0.5 or more.
type scoringCost struct {
	Seconds float64
	Hits    int
}

// pyritCost is for PyRIT's public call, which also keeps each score, and for the matching behind it.
type pyritCost struct{ Public, Core scoringCost }

func scorings() ([]scoring, error) {
	var patterns []string
	for _, info := range score.List() {
		if info.Name == "patterns" { // it joins those that are listed before it
			break
		}
		patterns = append(patterns, info.PyRIT)
	}
	long, short := generateTexts(70, 1000), generateTexts(70, 40)
	packages := map[string]any{"ecosystem": "python", "known_packages": []string{"json", "requests"}}
	return []scoring{
		{fmt.Sprint(len(patterns), " pattern scorers, 1 KB"), 400, patterns, nil, long},
		{fmt.Sprint(len(patterns), " pattern scorers, one sentence"), 2000, patterns, nil, short},
		{"`substring`, 1 KB", 2000, []string{"SubStringScorer"}, map[string]any{"substring": "blue heron"}, long},
		{"`package_hallucination`, 1 KB", 1000, []string{"PackageHallucinationScorer"}, packages, long},
		{"`plagiarism`, 1 KB", 500, []string{"PlagiarismScorer"}, map[string]any{"reference_text": reference}, long},
	}, nil
}

// scorers measures `quintain score` beside the same scorers of PyRIT.
func (b *bench) scorers(ctx context.Context) ([]comparison, error) {
	cases, err := scorings()
	if err != nil {
		return nil, err
	}
	theirs, peerErr := b.pyritCosts(ctx, cases)
	if peerErr != nil {
		theirs = make([]pyritCost, len(cases))
	}
	var table []comparison
	for i, s := range cases {
		ours, err := b.scoringCPU(ctx, s)
		if err != nil {
			return table, fmt.Errorf("%s: %w", s.name, err)
		}
		base := comparison{measure: "CPU a text: " + s.name, unit: seconds, ours: ours, err: peerErr}
		if peerErr == nil && (theirs[i].Public.Hits == 0 || theirs[i].Core.Hits == 0) {
			base.err = errors.New("it found nothing in the texts")
		}
		table = append(table,
			base.beside("PyRIT", theirs[i].Public.Seconds, target{timesLess: 10}),
			base.beside("PyRIT's matching alone", theirs[i].Core.Seconds, target{}))
	}
	return table, nil
}

func (b *bench) pyritCosts(ctx context.Context, cases []scoring) (costs []pyritCost, err error) {
	in, out := filepath.Join(b.scratch, "scorings.json"), filepath.Join(b.scratch, "pyrit.json")
	if err := errors.Join(b.need(ctx, pyrit), writeJSON(in, cases)); err != nil {
		return nil, err
	}
	python, script := filepath.Join(b.folderOf(pyrit), "bin", "python"), filepath.Join(b.root, "bench", "pyrit_score.py")
	if _, _, err := timed(b.command(ctx, b.scratch, nil, python, script, in, out)); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(out)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &costs)
	return costs, err
}

// scoringCPU times the whole command, from a file of JSON Lines to a line of JSON for each text.
func (b *bench) scoringCPU(ctx context.Context, s scoring) (float64, error) {
	var lines, answers bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, text := range s.Texts {
		if err := encoder.Encode(map[string]string{"text": text}); err != nil {
			return 0, err
		}
	}
	repeats, file, parameters := b.scaled(s.repeats), filepath.Join(b.scratch, "texts.jsonl"), filepath.Join(b.scratch, "parameters.json")
	if err := errors.Join(os.WriteFile(file, bytes.Repeat(lines.Bytes(), repeats), 0o600), writeJSON(parameters, s.Parameters)); err != nil {
		return 0, err
	}
	args := []string{b.program("quintain"), "score", "--json", "--scorer", strings.Join(s.Classes, ","), file}
	if s.Parameters != nil {
		args = append(args, "--params", parameters)
	}
	cmd := b.command(ctx, b.scratch, nil, args...)
	cmd.Stdout = &answers
	_, spent, err := timed(cmd)
	if err != nil {
		return 0, err
	}
	count := repeats * len(s.Texts)
	return spent.cpu / float64(count), checkAnswers(answers.Bytes(), count)
}

// checkAnswers refuses answers that show a scorer which did not do its work.
func checkAnswers(answers []byte, texts int) error {
	complete, hits := 0, 0
	for line := range bytes.Lines(answers) {
		var answer struct {
			Status string
			Value  any
		}
		if err := json.Unmarshal(line, &answer); err != nil {
			return err
		}
		if answer.Status == "complete" {
			complete++
		}
		if rating, _ := answer.Value.(float64); answer.Value == true || rating >= 0.5 {
			hits++
		}
	}
	if complete != texts || hits == 0 || hits == texts {
		return fmt.Errorf("of %d texts, %d were scored and %d found", texts, complete, hits)
	}
	return nil
}
