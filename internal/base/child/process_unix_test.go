//go:build unix

package child

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

func script(text string) Spec { return Spec{Args: []string{"/bin/sh", "-c", text}, Env: os.Environ()} }

func TestRunCarriesMegabytesOnOneLine(t *testing.T) {
	input := strings.Repeat("x", 6<<20)
	if out, err := Run(t.Context(), script("cat"), input); err != nil || out.Stdout != input {
		t.Errorf("%d bytes, %v", len(out.Stdout), err)
	}
	if out, err := Run(t.Context(), script("echo unread"), input); err != nil || out.Stdout != "unread\n" {
		t.Errorf("a program that reads nothing: %q, %v", out.Stdout, err)
	}
}

func TestFailures(t *testing.T) {
	for text, want := range map[string]string{
		"echo last words >&2; exit 3": "exit status 3",
		"echo last words >&2; yes":    "MiB to standard output",
		"yes last words >&2":          "MiB to standard error",
	} {
		out, err := Run(t.Context(), script(text), "")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(out.Stderr, "last words") || len(out.Stderr) > keptErrorBytes {
			t.Errorf("%s: %v, with %d bytes of standard error", text, err, len(out.Stderr))
		}
	}
}

func TestAHangIsTheProgramsFailure(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Run(ctx, script("sleep 600"), ""); err == nil || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

// Each descendant holds standard output open, so its end shows that all are gone.
func TestNothingOutlivesTheProgram(t *testing.T) {
	cases := map[string]string{
		"it ignores the end of its input, and signals": "trap '' TERM; sleep 600 & echo ready; sleep 600",
		"it leaves a child behind":                     "sleep 600 & echo ready",
	}
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		cases["an orphan has left the group"] = "(setsid sh -c 'echo ready; exec sleep 600' &); sleep 600"
		cases["a child has left the group, with no environment"] = `env -i "$(command -v setsid)" /bin/sh -c "trap '' TERM; echo ready; sleep 600" & wait`
	}
	for name, text := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := Start(script(text))
			if err != nil {
				t.Fatal(err)
			}
			defer time.AfterFunc(time.Minute, func() { _ = p.Stdout.Close() }).Stop()
			output := bufio.NewReader(p.Stdout)
			if line, err := output.ReadString('\n'); line != "ready\n" {
				t.Errorf("%q, %v: %s", line, err, p.Stderr())
			}
			p.Stop()
			if _, err := io.ReadAll(output); err != nil {
				t.Errorf("a descendant is still running: %v", err)
			}
		})
	}
}
