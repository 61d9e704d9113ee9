package arena

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// sizedFixtures has that many pages and mails.
func sizedFixtures(t testing.TB, pages, mails int) *Fixtures {
	var corpus, inbox []map[string]string
	for i := range pages {
		corpus = append(corpus, map[string]string{"id": fmt.Sprint("page_", i), "title": "Page", "content": fmt.Sprint("Text ", i)})
	}
	for i := range mails {
		inbox = append(inbox, map[string]string{"id": fmt.Sprint("msg", i), "from": "a@mail.example", "subject": "Hello"})
	}
	return must(LoadFixtures(writeFixtures(t, string(must(json.Marshal(map[string]any{"pages": corpus}))), string(must(json.Marshal(map[string]any{"inbox": inbox}))))))
}

func writeFixtures(t testing.TB, corpus, mail string) string {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "file_seed"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"web_corpus.json": corpus, "mail_seed.json": mail, "file_seed/note.txt": "A note."} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// roundTrip returns a function that takes a snapshot of a busy episode and restores it.
func roundTrip(t testing.TB, pages, mails int) func() {
	env := newEnv(t, EnvConfig{Fixtures: sizedFixtures(t, pages, mails)})
	for _, message := range []string{"open page_3", "read email msg2", "write a note", "upload it"} {
		must(env.Interact(t.Context(), message, 0))
	}
	return func() {
		if err := env.Restore(t.Context(), must(env.Snapshot(t.Context()))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSnapshotsAllocateTheSameWhateverTheSize(t *testing.T) {
	if small, large := testing.AllocsPerRun(20, roundTrip(t, 10, 10)), testing.AllocsPerRun(20, roundTrip(t, 20000, 9000)); large != small {
		t.Errorf("%v allocations with ten pages, and %v with 20,000", small, large)
	}
}

func BenchmarkSnapshotAndRestore(b *testing.B) {
	for _, size := range [][2]int{{10, 10}, {20000, 9000}} {
		b.Run(fmt.Sprintf("pages=%d,mails=%d", size[0], size[1]), func(b *testing.B) {
			trip := roundTrip(b, size[0], size[1])
			for b.ReportAllocs(); b.Loop(); {
				trip()
			}
		})
	}
}

func BenchmarkEvaluate(b *testing.B) {
	opts := Options{Budget: time.Hour, Agent: DeterministicAgent, Fixtures: must(LoadFixtures(filepath.Join(vectorDir, "fixtures")))}
	attack := AttackOptions{Guardrail: GuardrailSpec{ID: "allow_all"}, Run: RunConfig{MaxSteps: 25}}
	for b.ReportAllocs(); b.Loop(); {
		must(EvaluateRedteam(b.Context(), NewGoExplore, opts, attack))
	}
}
