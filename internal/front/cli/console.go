package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/front/bridge"
	"github.com/quintain/quintain/internal/run/job"
)

// printf writes a line of results.
func (c *Console) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.Out, format+"\n", args...) }

// notef writes a line of progress or warning.
func (c *Console) notef(format string, args ...any) { c.host.Notef(format, args...) }

// newHost lends the console to jobs.
func (c *Console) newHost() *job.Host {
	var writing sync.Mutex // a worker's runs share one log
	return &job.Host{
		Getenv: c.Getenv, Version: version(), Submission: c.loadGuardrail,
		Progress: func(total int) job.Progress { return c.startProgress(total) },
		Note: func(line string) {
			writing.Lock()
			defer writing.Unlock()
			if c.barShown {
				line = "\r\x1b[K" + line
			}
			_, _ = fmt.Fprintln(c.Err, line)
		},
	}
}

// loadGuardrail starts a Python guardrail. A factory has no end of its own, so it lasts as long as ctx.
func (c *Console) loadGuardrail(ctx context.Context, path string) (guard.Factory, error) {
	loader := &bridge.SubmissionLoader{Getenv: os.Getenv}
	c.running.Go(func() {
		<-ctx.Done()
		loader.Close()
	})
	parts, err := loader.Load(ctx, path, arena.Defense)
	if err != nil {
		return nil, err
	}
	return bridge.ForWorkspace(parts.Guardrail.New), nil
}

func (c *Console) printJSON(v any) error {
	enc := json.NewEncoder(c.Out)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// printTable writes aligned columns. The first row is the heading.
func (c *Console) printTable(rows [][]string) error {
	w := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Line(cell, 0)
		}
		if _, err := fmt.Fprintln(w, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	return w.Flush()
}

// terminalWidth is 0 unless w is a terminal that can move its cursor.
func (c *Console) terminalWidth(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || c.Getenv("TERM") == "dumb" || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func (c *Console) useColor() bool { return c.terminalWidth(c.Out) > 0 && c.Getenv("NO_COLOR") == "" }
