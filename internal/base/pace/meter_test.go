package pace_test

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
)

func TestCapsCoverInnerMeters(t *testing.T) {
	for name, limits := range map[string]pace.Limits{
		"requests":         {Requests: 3},
		"tokens":           {Tokens: 250},
		"cost by token":    {Cost: 0.25, PerMillionInput: 1000, PerMillionOutput: 1000},
		"cost by requests": {Cost: 0.3, PerRequest: 0.1},
	} {
		ctx, run := pace.Start(t.Context(), limits)
		ctx, trial := pace.Start(ctx, pace.Limits{})
		var err error
		for err == nil {
			if err = pace.From(ctx).Admit(ctx); err == nil {
				trial.AddTokens(60, 40)
			}
		}
		if !errors.Is(err, quintain.ErrLimit) || run.Used().Requests != 3 || trial.Used() != run.Used() {
			t.Errorf("%s: %v after %+v and %+v", name, err, run.Used(), trial.Used())
		}
	}
}

// The clock here is synctest's, not the machine's.
func TestWaitingForTheRateLimitDoesNotTimeATrialOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, meter := pace.Start(t.Context(), pace.Limits{RequestsPerMinute: 6})
		start, slow := time.Now(), errors.New("slow")
		var trials sync.WaitGroup
		for range 7 {
			trials.Go(func() {
				ctx, cancel := pace.WithTimeout(ctx, 5*time.Second, slow)
				defer cancel()
				if err := meter.Admit(ctx); err != nil {
					t.Error(err)
				}
				<-ctx.Done()
			})
		}
		trials.Wait()
		if took := time.Since(start); took != 65*time.Second {
			t.Errorf("seven requests at six a minute, and then a timeout of 5s, took %s", took)
		}
	})
}

func TestAMeterThatHasRestedCanBeReplacedAtTheSameRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, meter := pace.Start(t.Context(), pace.Limits{RequestsPerMinute: 6})
		start := time.Now()
		if err := meter.Admit(ctx); err != nil {
			t.Fatal(err)
		}
		if meter.Rest(ctx); time.Since(start) != 10*time.Second {
			t.Errorf("it rested for %s", time.Since(start))
		}
	})
}
