package docs

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quintain/quintain/internal/llmtest"
)

// prelude lets a scan find something, and no command fail in any other way.
const prelude = `set -euo pipefail
quintain() { command quintain "$@" || [ $? -eq 1 ] || { echo "failed: quintain $*" >&2; exit 1; }; }
`

// modelServer matches what the pages write in place of a model server's address.
var modelServer = regexp.MustCompile(`http://localhost:(11434|8080)/v1|\bURL\b`)

// Each page's `sh` blocks run in order, in a folder that starts as a copy of testdata/PAGE. A
// block such as `yaml policy.yaml` is saved there under that name. One that needs what a test
// cannot have, such as the reader's own service, is marked `sh not-run`.
func TestThePagesCommandsWork(t *testing.T) {
	for _, program := range []string{"bash", "python3", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", bin, "../cmd/quintain")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	model := llmtest.New(t, gullibleModel)
	for _, p := range pages(t) {
		if !slices.ContainsFunc(p.blocks, block.runs) {
			continue
		}
		name := strings.TrimSuffix(filepath.Base(p.path), ".md")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS("testdata/"+name)); err != nil && !os.IsNotExist(err) {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			defer cancel()
			shell := exec.CommandContext(ctx, "bash", "-c", prelude+modelServer.ReplaceAllString(p.script(), model.URL))
			shell.Dir, shell.WaitDelay = dir, time.Second
			shell.Env = append(os.Environ(), "QUINTAIN_PROFILE=quick", "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			if out, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out[max(0, len(out)-2000):])
			}
		})
	}
}

func (b block) runs() bool { return slices.Equal(b.info, []string{"sh"}) }

func (p page) script() string {
	var files, commands strings.Builder
	for _, b := range p.blocks {
		switch {
		case b.runs():
			commands.WriteString(b.text)
		case len(b.info) == 2 && filepath.Ext(b.info[1]) != "":
			files.WriteString("mkdir -p " + filepath.Dir(b.info[1]) + "\ncat >" + b.info[1] + " <<'END OF FILE'\n" + b.text + "END OF FILE\n")
		}
	}
	return files.String() + commands.String()
}
