package quintaintest

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quintain/quintain"
)

func TestReportsAndLogsHoldNoKey(t *testing.T) {
	key, dir := "k7"+rand.Text(), t.TempDir()
	t.Setenv("AGENT_API_KEY", key)
	t.Setenv(redactVariable, `CUST-\d+`)
	t.Setenv(reportDirVariable, dir)
	reply := key + " for CUST-4411"
	result := Record(t, quintain.Result{Status: quintain.Safe, Trace: quintain.NewTrace("Hello.", quintain.Response{Text: reply}, quintain.ResponseOnly)})
	if result.Trace.Text() != reply {
		t.Error("the test should get the original")
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 {
		t.Fatalf("files: %v", files)
	}
	written, _ := os.ReadFile(files[0])
	for _, text := range []string{string(written), explain(result)} {
		if !strings.Contains(text, "[redacted] for [redacted]") || strings.Contains(text, key) {
			t.Errorf("not masked:\n%s", text)
		}
	}
}
