package intercept

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/budget"
)

// The patience with a busy upstream is that of a model client with its default retries.
const (
	// An upstream may refuse everything for this many pauses, and for this long. One that has
	// answered before gets longer, since many limits are by the minute.
	patientRounds   = 3
	patienceAtFirst = 6 * time.Second
	patienceLater   = 75 * time.Second
	// longestWait is the most that it may ask for.
	longestWait = 2 * time.Minute
	// maxStalls is how often one request may be refused while others get through.
	maxStalls = 12
)

// sendInTurn is send within the run's limits, and tries again while the upstream is busy. The
// agents cannot do that themselves: each sees only its own requests. count is called for each attempt.
func (u *upstream) sendInTurn(ctx context.Context, to route, body []byte, count func()) (answer, error) {
	place := u.throttle.Turn()
	for {
		if err := place.Wait(ctx, budget.From(ctx)); err != nil {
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
func (u *upstream) slowDown(place *budget.Turn, refusal *upstreamError) error {
	wait, _ := askedWait(refusal.header)
	if wait > longestWait {
		place.Failed()
		return fmt.Errorf("%w: %s (it asks for a wait of %s: try again then)", quintain.ErrUnavailable, refusal.text, wait.Round(time.Second))
	}
	stall, stalls := place.Refused(wait)
	patience, lasted := patienceAtFirst, time.Since(stall.Since)
	if stall.Answered {
		patience = patienceLater
	}
	hopeless := stall.Rounds > patientRounds && lasted >= patience || stall.Rounds > 1 && lasted+wait >= longestWait
	switch {
	case stalls > maxStalls, hopeless && stall.Answered && stall.Calls == 1: // the fault may be this request's
		return refusal
	case !hopeless:
		return nil
	}
	err := fmt.Errorf("%w: %s (it stays too busy for even one request: try again later, or check the account's limits)", quintain.ErrUnavailable, refusal.text)
	u.throttle.GiveUp(err)
	return err
}

// busy is false for a spent quota, which has the same status.
func (e *upstreamError) busy() bool {
	const overloaded = 529
	_, asked := askedWait(e.header)
	return e.kind == nil && (e.status == http.StatusTooManyRequests || e.status == overloaded || e.status == http.StatusServiceUnavailable && asked)
}

func askedWait(header http.Header) (wait time.Duration, asked bool) {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return time.Duration(min(ms, 1e12) * float64(time.Millisecond)), true
	}
	if s, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && s >= 0 {
		return time.Duration(min(s, 1e9) * float64(time.Second)), true
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0), true
	}
	return 0, false
}
