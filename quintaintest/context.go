package quintaintest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/quintain/quintain"
)

// cleanupMargin is the most that is kept back from go test's -timeout for removing payloads.
const cleanupMargin = 30 * time.Second

var errInterrupted = errors.New("interrupted")

// interruption lets an interrupt wait for every run that has payloads to remove.
var interruption struct {
	sync.Mutex
	running int
	// ctx ends at an interrupt. It is watched only while a run is under way.
	ctx  context.Context
	stop context.CancelFunc
}

// runContext ends before go test would kill the process: near its -timeout, or at an interrupt.
// After an interrupt, the last call to done ends the process, as the signal would have.
func runContext(t testing.TB) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := enter()
	unwatch := context.AfterFunc(interrupted, func() { cancel(errInterrupted) })
	if interrupted.Err() != nil {
		cancel(errInterrupted)
	}
	release := context.CancelFunc(func() {})
	if deadline, ok := deadlineOf(t); ok {
		deadline = deadline.Add(-min(cleanupMargin, time.Until(deadline)/5))
		ctx, release = context.WithDeadlineCause(ctx, deadline, fmt.Errorf("%w: the -timeout of go test", quintain.ErrLimit))
	}
	return ctx, func() {
		unwatch()
		release()
		cancel(nil)
		leave()
	}
}

func deadlineOf(t testing.TB) (time.Time, bool) {
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		return timed.Deadline()
	}
	return time.Time{}, false
}

func enter() context.Context {
	in := &interruption
	in.Lock()
	defer in.Unlock()
	if in.running++; in.running == 1 {
		in.ctx, in.stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(in.ctx, in.stop) // so that a second interrupt kills at once
	}
	return in.ctx
}

func leave() {
	in := &interruption
	in.Lock()
	defer in.Unlock()
	if in.running--; in.running > 0 {
		return
	}
	if in.ctx.Err() != nil {
		exitInterrupted() // with the lock held, so that no run plants anything now
	}
	in.stop()
}

func exitInterrupted() {
	fmt.Fprintln(os.Stderr, "quintaintest: interrupted; clean-up has run")
	for _, place := range session.leftovers() {
		fmt.Fprintf(os.Stderr, "quintaintest: a payload is still in %q; remove it by hand\n", place)
	}
	os.Exit(130)
}
