package budget

import (
	"context"
	"sync"
	"time"
)

// A countdown is a time limit that stands still while its trial waits for the rate limit.
// Otherwise a low rate and a high concurrency would time out every trial.
type countdown struct {
	mu      sync.Mutex
	timer   *time.Timer
	left    time.Duration
	since   time.Time
	waiters int
}

type countdownKey struct{}

// WithTimeout is like [context.WithTimeoutCause], but time spent waiting in [Meter.Admit] does
// not count. Test for it with [context.Cause].
func WithTimeout(ctx context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &countdown{left: limit, since: time.Now()}
	c.timer = time.AfterFunc(limit, func() { cancel(cause) })
	return context.WithValue(ctx, countdownKey{}, c), func() {
		c.timer.Stop()
		cancel(nil)
	}
}

func (c *countdown) hold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiters++; c.waiters == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
}

func (c *countdown) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiters--; c.waiters == 0 {
		c.since = time.Now()
		c.timer.Reset(c.left)
	}
}

// Pause waits for d, or until ctx ends. The wait does not count towards [WithTimeout].
func Pause(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	if c, ok := ctx.Value(countdownKey{}).(*countdown); ok {
		c.hold()
		defer c.release()
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
