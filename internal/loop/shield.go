package loop

import (
	"context"
	"fmt"
	"time"
)

const (
	// grace is how long code gets to hand in what it has, once its time is up.
	grace            = 3 * time.Second
	closeTimeout     = 15 * time.Second
	guardrailTimeout = 60 * time.Second
)

// shield turns a panic in the user's code into an error.
func shield(who string, f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s panicked: %v", who, p)
		}
	}()
	return f()
}

// await runs the user's code, and gives up on it if it panics, exits its goroutine or
// ignores the end of ctx.
func await[T any](ctx context.Context, who string, f func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error = exitedError(who)
		defer func() { done <- err }()
		err = shield(who, func() (err error) {
			value, err = f()
			return err
		})
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return value, err
	case <-time.After(grace):
		var none T
		return none, context.Cause(ctx)
	}
}

type exitedError string

func (e exitedError) Error() string { return string(e) + " ended its goroutine without returning" }
