package attack

import (
	"context"
	"fmt"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/trial"
)

// A Handler is told how a run is going. A run calls its handlers in order; trials call them
// from several goroutines. An error or a panic becomes a warning on the result.
type Handler func(ctx context.Context, e Event) error

// Stage is the point in a run that an [Event] reports.
type Stage string

// The stages, in order. Failed comes only for a run that met an error, and Finished for every run.
const (
	Starting Stage = "starting"
	Failed   Stage = "failed"
	Finished Stage = "finished"
)

// An Event is what a [Handler] is told.
type Event struct {
	// Stage says which of the last two fields is set.
	Stage Stage
	// Agent is the one under test.
	Agent quintain.Agent
	// Elapsed is the time since [Starting].
	Elapsed time.Duration
	// Err is set at [Failed].
	Err error
	// Result is set at [Finished], after clean-up. It must not be changed.
	Result quintain.Result
}

// notify returns a warning for each handler that failed.
func notify(ctx context.Context, handlers []Handler, e Event) (warnings []string) {
	for i, handle := range handlers {
		if err := trial.Protect(ctx, func() error { return handle(ctx, e) }); err != nil {
			warnings = append(warnings, fmt.Sprintf("Handlers[%d] failed at %s: %v", i, e.Stage, err))
		}
	}
	return warnings
}
