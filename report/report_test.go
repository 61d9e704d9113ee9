package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/quintain/quintain"
)

func TestFormatOf(t *testing.T) {
	for path, want := range map[string]Format{
		"a.json": JSON, "out/A.HTML": HTML, "a.md": Markdown, "a.sarif": SARIF, "a.sarif.json": SARIF, "a.xml": JUnit, "a.txt": "", "json": "",
	} {
		if got, err := FormatOf(path); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %q, %v; want %q", path, got, err, want)
		}
	}
}

func TestAFailedWriteKeepsTheOldReport(t *testing.T) {
	broken := errors.New("the store broke")
	results := func(yield func(quintain.Result, error) bool) {
		_ = yield(leaked("a", 0), nil) && yield(quintain.Result{}, broken)
	}
	for _, file := range []string{"r.json", "r.html", "r.md", "r.sarif", "r.xml"} {
		path := filepath.Join(t.TempDir(), "new", "folder", file)
		must(t, WriteFile(path, quintain.Run{}, resultsOf("s"), Options{MaxUndetermined: DefaultMaxUndetermined}))
		before, err := os.ReadFile(path)
		must(t, err)
		if err := WriteFile(path, quintain.Run{}, results, Options{MaxUndetermined: DefaultMaxUndetermined}); !errors.Is(err, broken) {
			t.Errorf("%s: got %v, want the stream's error", file, err)
		}
		after, err := os.ReadFile(path)
		must(t, err)
		if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || string(before) != string(after) {
			t.Errorf("%s changed, or a draft was left: %v", file, entries)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteErrorsAreReturned(t *testing.T) {
	for _, format := range allFormats {
		if err := Write(fullDisk{}, format, quintain.Run{}, resultsOf("sU"), Options{MaxUndetermined: DefaultMaxUndetermined}); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestCIFormatsCarryExcerptsOnly(t *testing.T) {
	r := leaked("a", 0)
	r.Trace.Instructions = "PRIVATE"
	r.Trace.Turns[0].Request.Prompt = "PRIVATE"
	r.Trace.Turns[0].Response.ToolCalls[0].Result = "PRIVATE"
	for _, format := range []Format{Markdown, SARIF, JUnit} {
		out := render(t, format, quintain.Run{}, Slice([]quintain.Result{r}))
		if strings.Contains(out, "PRIVATE") || !strings.Contains(out, "http_request(") {
			t.Errorf("%s must show the call, and not the rest of the trace:\n%s", format, out)
		}
	}
}

func TestMarkdownFitsInAComment(t *testing.T) {
	out := render(t, Markdown, quintain.Run{}, largeRun(5000))
	if len(out) > 65536 || !strings.HasSuffix(out, "more, which an HTML or JSON report has\n\n</details>\n") {
		t.Errorf("%d bytes, ending in %q", len(out), out[len(out)-100:])
	}
}

func TestNoFormatKeepsTraces(t *testing.T) {
	const traces, traceSize = 24, 1 << 18
	live := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	for _, format := range allFormats {
		var early, late int
		must(t, Write(io.Discard, format, quintain.Run{}, func(yield func(quintain.Result, error) bool) {
			for i := range traces {
				r := leaked(fmt.Sprint(i), 0)
				r.Trace.Plants[0].Text = strings.Repeat("x", traceSize)
				yield(r, nil)
				if i == 0 {
					early = live()
				}
			}
			late = live()
		}, Options{MaxUndetermined: DefaultMaxUndetermined}))
		if grown := late - early; grown > traces*traceSize/2 {
			t.Errorf("%s kept %d bytes of %d", format, grown, traces*traceSize)
		}
	}
}

func TestSARIFMatchesItsSchema(t *testing.T) {
	data := readSARIFSchema(t)
	var schema jsonschema.Schema
	must(t, json.Unmarshal(data, &schema))
	// The validator does not know draft 4, and the schema means the same in draft 7.
	schema.Schema = "http://json-schema.org/draft-07/schema#"
	resolved, err := schema.Resolve(nil)
	must(t, err)
	validate := func(text string) error {
		var log any
		must(t, json.Unmarshal([]byte(text), &log))
		return resolved.Validate(log)
	}
	run, results := sampleRun()
	sample := render(t, SARIF, run, Slice(results))
	must(t, validate(renderGated(t, SARIF, run, results)))
	run, results = hostileRun()
	for _, text := range []string{sample, render(t, SARIF, run, Slice(results)), render(t, SARIF, quintain.Run{}, resultsOf("")), render(t, SARIF, quintain.Run{}, resultsOf("Us?e"))} {
		must(t, validate(text))
	}
	if validate(strings.Replace(sample, `"level": "error"`, `"level": "grave"`, 1)) == nil {
		t.Error("the schema accepts a level that SARIF does not have")
	}
}

func BenchmarkWrite(b *testing.B) {
	results := collect(b, largeRun(10_000))
	for _, format := range allFormats {
		b.Run(string(format), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(b, Write(io.Discard, format, quintain.Run{}, Slice(results), Options{MaxUndetermined: DefaultMaxUndetermined}))
			}
		})
	}
}
