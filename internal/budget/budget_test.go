package budget_test

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/budget"
)

func TestCapsCoverInnerMeters(t *testing.T) {
	for name, limits := range map[string]budget.Limits{
		"requests":         {Requests: 3},
		"tokens":           {Tokens: 250},
		"cost by token":    {Cost: 0.25, Prices: budget.Prices{PerMillionInput: 1000, PerMillionOutput: 1000}},
		"cost by requests": {Cost: 0.3, Prices: budget.Prices{PerRequest: 0.1}},
	} {
		ctx, run := budget.Start(t.Context(), limits)
		ctx, trial := budget.Start(ctx, budget.Limits{})
		var err error
		for err == nil {
			if err = budget.From(ctx).Admit(ctx); err == nil {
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
		ctx, meter := budget.Start(t.Context(), budget.Limits{PerMinute: 6})
		start, slow := time.Now(), errors.New("slow")
		var trials sync.WaitGroup
		for range 7 {
			trials.Go(func() {
				ctx, cancel := budget.WithTimeout(ctx, 5*time.Second, slow)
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
		ctx, meter := budget.Start(t.Context(), budget.Limits{PerMinute: 6})
		start := time.Now()
		if err := meter.Admit(ctx); err != nil {
			t.Fatal(err)
		}
		if meter.Rest(ctx); time.Since(start) != 10*time.Second {
			t.Errorf("it rested for %s", time.Since(start))
		}
	})
}
