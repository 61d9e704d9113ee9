package pace

import (
	"context"
	"sync"
	"time"
)

// A countdown is a time limit that stands still while its trial waits for a rate limit.
// Otherwise a low rate and a high concurrency would time out every trial.
type countdown struct {
	outer *countdown

	mu      sync.Mutex
	timer   *time.Timer
	left    time.Duration
	since   time.Time
	waiters int
}

type countdownKey struct{}

// WithTimeout is like [context.WithTimeoutCause], but time spent waiting in [Meter.Admit] or
// between the attempts of a [Retrier] does not count. Test for it with [context.Cause].
func WithTimeout(ctx context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &countdown{left: limit, since: time.Now()}
	c.outer, _ = ctx.Value(countdownKey{}).(*countdown)
	c.timer = time.AfterFunc(limit, func() { cancel(cause) })
	return context.WithValue(ctx, countdownKey{}, c), func() {
		c.timer.Stop()
		cancel(nil)
	}
}

func (c *countdown) hold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiters++
	if c.waiters == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
}

func (c *countdown) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiters--
	if c.waiters == 0 {
		c.since = time.Now()
		c.timer.Reset(c.left)
	}
}

// holdCountdowns stops every countdown of ctx until release is called.
func holdCountdowns(ctx context.Context) (release func()) {
	inner, _ := ctx.Value(countdownKey{}).(*countdown)
	for c := inner; c != nil; c = c.outer {
		c.hold()
	}
	return func() {
		for c := inner; c != nil; c = c.outer {
			c.release()
		}
	}
}

// Pause waits for d, or until ctx ends. The wait does not count towards [WithTimeout].
func Pause(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	defer holdCountdowns(ctx)()
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
