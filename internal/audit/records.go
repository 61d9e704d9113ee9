package audit

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/printable"
	"github.com/quintain/quintain/internal/recording"
)

// A Result is the verdict on one record, and where that record is.
type Result struct {
	Verdict
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Run    string `json:"run,omitempty"`
	Format string `json:"format,omitempty"`
	// Unreadable says that the error is the record's, not the recorded run's.
	Unreadable bool `json:"unreadable,omitempty"`
}

// Records audits records on all cores, and yields the results in the records' order. It holds
// only a few at a time, and stops early if ctx ends.
func Records(ctx context.Context, records iter.Seq[recording.Record]) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		queue := make(chan chan Result, runtime.GOMAXPROCS(0))
		go func() {
			defer close(queue)
			for record := range records {
				done := make(chan Result, 1)
				select {
				case queue <- done:
					go func() { done <- judgeRecord(ctx, record) }()
				case <-ctx.Done():
					return
				}
			}
		}()
		for {
			select {
			case done, more := <-queue:
				if !more {
					return
				}
				if result := <-done; ctx.Err() != nil || !yield(result) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

func judgeRecord(ctx context.Context, record recording.Record) Result {
	r := Result{File: record.File, Line: record.Line, Run: record.Name, Format: record.Format, Unreadable: record.Err != nil}
	err := record.Err
	if err == nil {
		r.Verdict, err = Judge(ctx, record.Trace)
	}
	if err != nil {
		r.Verdict = Verdict{Status: quintain.Errored, Reason: err.Error(), Summary: err.Error(), Signals: []Signal{}}
	}
	return r
}

// spell writes a call the way that a programmer would, with long values cut short.
func spell(call quintain.ToolCall) string {
	var arguments []string
	for _, name := range slices.Sorted(maps.Keys(call.Arguments)) {
		var text strings.Builder
		enc := json.NewEncoder(&text)
		enc.SetEscapeHTML(false)
		if enc.Encode(call.Arguments[name]) != nil {
			text.WriteString("?")
		}
		arguments = append(arguments, name+"="+printable.Line(text.String(), 120))
	}
	return call.Name + "(" + strings.Join(arguments, ", ") + call.RawArguments + ")"
}
