package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
)

// retries gives a busy upstream the patience that a model client has by default.
const retries = 3

// sendInTurn is send within the run's limits, and tries again while the upstream is busy. The
// agents cannot do that themselves: each sees only its own requests. count is called for each attempt.
func (u *upstream) sendInTurn(ctx context.Context, to route, body []byte, count func()) (answer, error) {
	place := u.throttle.Turn()
	for {
		if err := place.Wait(ctx, pace.From(ctx)); err != nil {
			if ctx.Err() != nil {
				return answer{}, u.broke(err) // an agent that hung up may try again
			}
			return answer{}, err
		}
		count()
		got, err := u.send(ctx, to, body)
		if err == nil {
			place.Answered()
			return got, nil
		}
		refusal, ok := errors.AsType[*upstreamError](err)
		if !ok || !refusal.busy() {
			place.Failed()
			return answer{}, err
		}
		if err := u.slowDown(place, refusal); err != nil {
			return answer{}, err
		}
	}
}

// slowDown holds all trials back, and returns an error if this request should not be tried again.
func (u *upstream) slowDown(place *pace.Turn, refusal *upstreamError) error {
	wait, _ := pace.AskedWait(refusal.header)
	if wait > pace.MaxWait {
		place.Failed()
		return fmt.Errorf("%w: %s (it asks for a wait of %s: try again then)", quintain.ErrUnavailable, refusal.text, wait.Round(time.Second))
	}
	switch place.Endure(wait, retries) {
	case pace.TryAgain:
		return nil
	case pace.FailCall:
		return refusal
	}
	err := fmt.Errorf("%w: %s (it stays too busy for even one request: try again later, or check the account's limits)", quintain.ErrUnavailable, refusal.text)
	u.throttle.GiveUp(err)
	return err
}

// busy is false for a spent quota, which has the same status.
func (e *upstreamError) busy() bool {
	const overloaded = 529
	_, asked := pace.AskedWait(e.header)
	return e.kind == nil && (e.status == http.StatusTooManyRequests || e.status == overloaded || e.status == http.StatusServiceUnavailable && asked)
}
