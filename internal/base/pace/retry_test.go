package pace

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quintain/quintain"
)

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		soon := time.Now().Add(time.Minute).UTC()
		for value, want := range map[string]Wait{
			"7": {7 * time.Second, true}, "0": {0, true}, "0.25": {250 * time.Millisecond, true},
			"99999999999999999999": {1e9 * time.Second, true},
			// The three forms of a date.
			soon.Format(http.TimeFormat):                  {time.Minute, true},
			soon.Format("Monday, 02-Jan-06 15:04:05 GMT"): {time.Minute, true},
			soon.Format(time.ANSIC):                       {time.Minute, true},
			soon.Add(-time.Hour).Format(http.TimeFormat):  {0, true},
			"": {}, "-1": {}, "NaN": {}, "soon": {},
		} {
			if got := RetryAfter(http.Header{"Retry-After": {value}}); got != want {
				t.Errorf("%q: got %v, want %v", value, got, want)
			}
		}
		if got := RetryAfter(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"20"}}); got.Time != 20*time.Millisecond {
			t.Errorf("the finer header gave %v", got)
		}
	})
}

var errBroke = errors.New("broke")

func TestWhenACallGivesUp(t *testing.T) {
	second := WaitSeconds(1)
	for name, c := range map[string]struct {
		retrier     *Retrier
		err         error
		attempts    int
		least       time.Duration
		says        string
		unavailable bool
	}{
		"not marked":        {&Retrier{Retries: 3}, errBroke, 1, 0, "broke", false},
		"passing":           {&Retrier{Retries: 2}, Passing(errBroke, second), 3, 2 * time.Second, "broke (tried 3 times)", false},
		"no retries":        {&Retrier{}, Busy(errBroke, second), 1, 0, "broke", false},
		"a long wait":       {&Retrier{Retries: 3}, Busy(errBroke, WaitSeconds(121)), 1, 0, "wait of 2m1s", true},
		"its own long wait": {&Retrier{Retries: 3, MaxWait: time.Second}, Passing(errBroke, WaitSeconds(2)), 1, 0, "wait of 2s", true},
		"always busy":       {&Retrier{Retries: 3}, Busy(errBroke, second), 7, 6 * time.Second, "stays too busy", true},
		"impatient":         {&Retrier{Retries: 3, Patience: time.Minute}, Busy(errBroke, second), 4, 3 * time.Second, "stays too busy", true},
		"no wait named":     {&Retrier{Retries: 3, Patience: 15 * time.Second}, Busy(errBroke, Wait{}), 10, 15 * time.Second, "stays too busy", true},
	} {
		synctest.Test(t, func(t *testing.T) { // on a simulated clock
			meter, attempts, start := NewMeter(Limits{}), 0, time.Now()
			err := c.retrier.Do(t.Context(), func() error { attempts++; return c.err }, meter)
			if !strings.Contains(fmt.Sprint(err), c.says) || errors.Is(err, quintain.ErrUnavailable) != c.unavailable || errors.Is(err, errBroke) == c.unavailable {
				t.Errorf("%s: %v", name, err)
			}
			if attempts != c.attempts || meter.Used().Requests != attempts || time.Since(start) < c.least {
				t.Errorf("%s: %d attempts, of which %d were counted, in %s", name, attempts, meter.Used().Requests, time.Since(start))
			}
		})
	}
}

func TestAChangedRequestIsNoRetry(t *testing.T) {
	outcomes := []error{ErrChanged, ErrChanged, nil}
	meter := NewMeter(Limits{})
	err := (&Retrier{FirstIsCounted: true}).Do(t.Context(), func() (err error) {
		err, outcomes = outcomes[0], outcomes[1:]
		return err
	}, meter)
	if err != nil || len(outcomes) > 0 || meter.Used().Requests != 2 {
		t.Errorf("%v, with %d attempts left and %d counted", err, len(outcomes), meter.Used().Requests)
	}
}

func TestRetriesEndWithTheBudgetOrTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		retrier := Retrier{Retries: 9}
		fail := func() error { return Passing(errBroke, WaitSeconds(60)) }
		if err := retrier.Do(t.Context(), fail, NewMeter(Limits{Requests: 2})); !errors.Is(err, quintain.ErrLimit) {
			t.Errorf("over budget: %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := retrier.Do(ctx, fail); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("out of time: %v", err)
		}
	})
}
