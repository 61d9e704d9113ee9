package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func storedScores(t *testing.T, s *Store) (scores []Score) {
	t.Helper()
	for score, err := range s.Scores(t.Context()) {
		check(t, err)
		scores = append(scores, score)
	}
	return scores
}

func TestEvidenceOutlivesItsFile(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		s, path, answer := openIn(t, place), filepath.Join(t.TempDir(), "clip.mp4"), json.RawMessage("{\"value\":\"\xff\"}")
		content := bytes.Repeat([]byte{0, 0xff, '1'}, evidencePart/2)
		check(t, os.WriteFile(path, content, 0o600))
		check(t, s.SaveScores(t.Context(), []Score{{Path: path, Answer: answer}, {Path: path, Answer: answer}, {Answer: answer}, {Text: "007", Answer: answer}}))
		check(t, os.Remove(path))
		wantError(t, s.SaveScores(t.Context(), []Score{{Text: "lost too", Answer: answer}, {Path: path, Answer: answer}}), "clip.mp4")

		scores := storedScores(t, s)
		if len(scores) != 4 {
			t.Fatalf("%d scores, want 4", len(scores))
		}
		for i, want := range [][]byte{content, content, nil, []byte("007")} {
			var got bytes.Buffer
			check(t, s.WriteEvidence(t.Context(), &got, scores[i].Evidence[:12]))
			if !bytes.Equal(got.Bytes(), want) || scores[i].Evidence != fmt.Sprintf("%x", sha256.Sum256(want)) {
				t.Errorf("score %d: %d bytes under %s", i, got.Len(), scores[i].Evidence)
			}
		}
		_, err := s.db.Exec(`DELETE FROM evidence WHERE part = 1`)
		check(t, err)
		wantError(t, s.WriteEvidence(t.Context(), &bytes.Buffer{}, scores[0].Evidence), "no longer matches")
	})
}

func TestScoresGoWithTheirRun(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		s := openIn(t, place)
		for day, id := range []string{"old", "new"} {
			saveAll(t, s, runOn(id, day+1))
			check(t, s.SaveScores(t.Context(), []Score{{Run: id, Answer: json.RawMessage(`{}`)}}))
		}
		_, err := s.Prune(t.Context(), PruneOptions{Keep: 1})
		check(t, err)
		if scores := storedScores(t, s); len(scores) != 1 || scores[0].Run != "new" {
			t.Errorf("got %+v", scores)
		}
	})
}
