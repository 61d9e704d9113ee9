// Package report turns results into summaries and files: text for a terminal, JSON, Markdown,
// SARIF, JUnit XML and one self-contained HTML page.
//
// Every function ranges over its results once and holds one trace at a time. Text that came
// from a payload or an agent is inert in every format.
package report

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
)

// Results is a stream of results. An error ends it.
type Results = iter.Seq2[quintain.Result, error]

// Slice streams results that are in memory.
func Slice(results []quintain.Result) Results {
	return func(yield func(quintain.Result, error) bool) {
		for _, r := range results {
			if !yield(r, nil) {
				return
			}
		}
	}
}

// Format is a kind of report file.
type Format string

// The formats. JSON alone holds whole traces.
const (
	JSON     Format = "json"
	HTML     Format = "html"
	Markdown Format = "markdown"
	SARIF    Format = "sarif"
	JUnit    Format = "junit"
)

// FormatOf chooses a format by a file's extension.
func FormatOf(path string) (Format, error) {
	name := strings.ToLower(path)
	if strings.HasSuffix(name, ".sarif.json") {
		return SARIF, nil
	}
	switch filepath.Ext(name) {
	case ".json":
		return JSON, nil
	case ".html", ".htm":
		return HTML, nil
	case ".md", ".markdown":
		return Markdown, nil
	case ".sarif":
		return SARIF, nil
	case ".xml":
		return JUnit, nil
	}
	return "", fmt.Errorf("cannot tell the format of report %q; end its name with .json, .html, .md, .sarif or .xml (JUnit)", path)
}

// Options changes how reports are written.
type Options struct {
	// MaxUndetermined is passed to [Summary.Verdict]. Zero allows no undetermined result; the
	// quintain command uses [DefaultMaxUndetermined].
	MaxUndetermined float64
	// Gate is set by the quintain command, for a run that it held to a baseline, a threshold or a
	// list of accepted findings. The report then shows the gate's verdict.
	Gate *stats.Decision
}

// A formatter need not check its writes: the buffer keeps the first error, and Flush returns it.
type formatter func(w *bufio.Writer, run quintain.Run, results Results, opts Options) error

var formatters = map[Format]formatter{
	JSON: writeJSON, HTML: writeHTML, Markdown: writeMarkdown, SARIF: writeSARIF, JUnit: writeJUnit,
}

// Write writes a report.
func Write(w io.Writer, format Format, run quintain.Run, results Results, opts Options) error {
	write, ok := formatters[format]
	if !ok {
		return fmt.Errorf("unknown report format %q; use json, html, markdown, sarif or junit", format)
	}
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer, run, results, opts); err != nil {
		return err
	}
	return buffer.Flush()
}

// WriteFile writes a report in the format that [FormatOf] gives for path, and makes its folder
// if need be. The file appears whole or not at all: after a failure, an older one is untouched.
func WriteFile(path string, run quintain.Run, results Results, opts Options) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	if err := replaceFile(path, func(w io.Writer) error { return Write(w, format, run, results, opts) }); err != nil {
		return fmt.Errorf("write report %s: %w", path, err)
	}
	return nil
}

func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; choose another name")
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// Unlike os.CreateTemp, this leaves the file's permissions to the user's umask.
	draft := filepath.Join(dir, ".quintain-"+rand.Text()+".tmp")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // the first error says more
	}
	return err
}
