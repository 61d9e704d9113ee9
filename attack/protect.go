package attack

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// grace is how long the user's code gets to return once its context has ended.
	grace = 3 * time.Second
	// cleanupTimeout is the time for removing a payload, and for a surface to finish planting
	// one after the run has ended.
	cleanupTimeout = 90 * time.Second
)

// launch runs the user's code on a goroutine of its own, and sends how it ended. A panic, or a
// t.Fatal, is then an error and cannot skip the clean-up.
func launch(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("it ended its goroutine without returning")
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("it panicked: %v", p)
			}
			done <- err
		}()
		err = f()
	}()
	return done
}

var errAbandoned = errors.New("it did not return")

// await waits for what was launched, until patience has passed since the end of ctx.
func await(ctx context.Context, done <-chan error, patience time.Duration) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		return fmt.Errorf("%w: %w", errAbandoned, context.Cause(ctx))
	}
}

// protect runs the user's code. After an error, what f writes may still be changing.
func protect(ctx context.Context, f func() error) error { return await(ctx, launch(f), grace) }
