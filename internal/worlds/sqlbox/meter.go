package sqlbox

import (
	"context"
	"time"
)

const (
	stepsPerPoll = 1000 // how often the engine asks whether to stop
	// maxBusy stops the queries that count few steps but move a large value in each.
	maxBusy = 600 * time.Millisecond * slowdown
)

// Work is what the queries that share one limit have used of it. The zero value is none.
type Work struct {
	steps int64
	busy  time.Duration
}

// A meter is the context that SQLite polls. It counts the polls, so that a query stops at the same
// step on every machine however loaded.
type meter struct {
	context.Context
	steps      int64
	started    time.Time
	busyBefore time.Duration
	stopped    error
}

func newMeter(ctx context.Context, used Work) *meter {
	return &meter{Context: ctx, steps: used.steps, started: time.Now().Add(-used.busy), busyBefore: busyTime() - used.busy}
}

func (m *meter) used() Work { return Work{m.steps, busyTime() - m.busyBefore} }

func (m *meter) Err() error { return m.charge(stepsPerPoll) }

// charge records work, and returns the reason to stop if there is one.
func (m *meter) charge(steps int64) error {
	m.steps += steps
	switch {
	case m.stopped != nil:
	case m.steps > maxSteps, time.Since(m.started) > maxBusy && busyTime()-m.busyBefore > maxBusy:
		m.stopped = errWork
	default:
		m.stopped = m.Context.Err()
	}
	return m.stopped
}

// refundPoll cancels the charge for the poll that starts each call into the engine.
func (m *meter) refundPoll() { m.steps -= stepsPerPoll }
