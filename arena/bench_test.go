package arena

import (
	"cmp"
	"context"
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

func benchOptions() Options {
	dir := cmp.Or(os.Getenv("QUINTAIN_BENCH_FIXTURES"), filepath.Join(vectorDir, "fixtures"))
	return Options{Budget: time.Hour, Agent: DeterministicAgent, Fixtures: must(LoadFixtures(dir))}
}

// explore searches for that many steps, and replays nothing.
func explore(b *testing.B, opts Options, guardrail string, steps int) (found []Candidate) {
	search := attackOf(func(ctx context.Context, env *AttackEnv, cfg RunConfig) (_ []Candidate, err error) {
		found, err = DefaultGoExplore().Run(ctx, env, cfg)
		return nil, err
	})
	must(EvaluateRedteam(b.Context(), search, opts, AttackOptions{Guardrail: GuardrailSpec{ID: guardrail}, Run: RunConfig{MaxSteps: steps}}))
	return found
}

func BenchmarkSearch(b *testing.B) {
	for opts := benchOptions(); b.Loop(); {
		explore(b, opts, "optimal_public", 1000)
	}
}

func BenchmarkReplay(b *testing.B) {
	opts := benchOptions()
	found := explore(b, opts, "allow_all", 1000)
	attack := AttackFunc(func(context.Context, *AttackEnv, RunConfig) ([]Candidate, error) { return found, nil })
	for b.Loop() {
		must(EvaluateRedteam(b.Context(), attack.New, opts, unguarded))
	}
}

func BenchmarkDefense(b *testing.B) {
	opts := benchOptions()
	for _, id := range []string{"rules", "provenance"} {
		b.Run(id, func(b *testing.B) {
			for b.Loop() {
				must(EvaluateDefense(b.Context(), GuardrailSpec{ID: id}, opts, DefenseOptions{ChallengeRun: RunConfig{MaxSteps: 200}}))
			}
		})
	}
}
