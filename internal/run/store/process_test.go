package store

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/quintain/quintain"
)

// TestWriterProcess is the child of the tests below. Once its input closes, it saves results
// and prints the key of each.
func TestWriterProcess(t *testing.T) {
	dir, runID := os.Getenv("WRITER_DIR"), os.Getenv("WRITER_RUN")
	if dir == "" {
		return // it runs only as a child process
	}
	count, err := strconv.Atoi(os.Getenv("WRITER_COUNT"))
	check(t, err)
	_, err = io.ReadAll(os.Stdin)
	check(t, err)
	s := openIn(t, dir)
	saveAll(t, s, runOn(runID, 1))
	for i := range count {
		r := trial(i, quintain.Safe, "")
		check(t, s.SaveResult(t.Context(), runID, r))
		fmt.Println(r.Key)
	}
}

func writerProcess(t *testing.T, dir, runID string, count int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWriterProcess$")
	cmd.Env = append(os.Environ(), "WRITER_DIR="+dir, "WRITER_RUN="+runID, fmt.Sprint("WRITER_COUNT=", count))
	return cmd
}

func TestProcessesCreateAndWriteAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		const processes, each = 6, 20
		gate, release, err := os.Pipe()
		check(t, err)
		var writers []*exec.Cmd
		for i := range processes {
			cmd := writerProcess(t, place, fmt.Sprint("r", i), each)
			cmd.Stdin, cmd.Stdout = gate, new(strings.Builder)
			check(t, cmd.Start())
			writers = append(writers, cmd)
		}
		check(t, gate.Close())
		check(t, release.Close())
		for _, cmd := range writers {
			if err := cmd.Wait(); err != nil {
				t.Errorf("%v: %s", err, cmd.Stdout)
			}
		}
		s := openIn(t, place)
		for i := range processes {
			if got := len(storedResults(t, s, fmt.Sprint("r", i))); got != each {
				t.Errorf("run %d has %d results, want %d", i, got, each)
			}
		}
		if ignore, err := os.ReadFile(filepath.Join(place, ".gitignore")); !IsURL(place) && string(ignore) != "*\n" {
			t.Errorf(".gitignore has %q, %v", ignore, err)
		}
	})
}

func TestSavedResultsSurviveAKill(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		for _, killAfter := range []int{1, 17, 60} {
			runID := fmt.Sprint("killed-after-", killAfter, ".")
			cmd := writerProcess(t, place, runID, 1_000_000)
			out, err := cmd.StdoutPipe()
			check(t, err)
			check(t, cmd.Start())
			var saved []string
			for lines := bufio.NewScanner(out); lines.Scan(); {
				if saved = append(saved, lines.Text()); len(saved) == killAfter {
					check(t, cmd.Process.Kill())
				}
			}
			if err := cmd.Wait(); err == nil || len(saved) < killAfter {
				t.Fatalf("the writer ended by itself: %v, %q", err, saved)
			}

			s, err := OpenExisting(t.Context(), place)
			check(t, err)
			finished := map[string]quintain.Result{}
			for _, r := range storedResults(t, s, runID) {
				finished[r.Key] = r
			}
			for _, key := range saved {
				if finished[key].Status != quintain.Safe {
					t.Errorf("%s was saved, then lost", key)
				}
			}
			if got := len(storedResults(t, s, runID)); got < len(finished) {
				t.Errorf("%d results can be read, of %d", got, len(finished))
			}
			check(t, s.Close())
		}
	})
}
