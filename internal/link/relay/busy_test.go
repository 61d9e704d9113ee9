package relay_test

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/quintain/quintain/internal/base/pace"
)

// refusing is an upstream that refuses its first requests, and counts them all.
func refusing(t *testing.T, times int32, status int, wait, body string) (string, *atomic.Int32) {
	var requests atomic.Int32
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) > times {
			_, _ = io.WriteString(w, chatDone)
			return
		}
		w.Header().Set("Retry-After", wait)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}), &requests
}

func TestABusyUpstreamIsAskedAgainForAnAgentThatWouldNot(t *testing.T) {
	for _, c := range []struct {
		status              int
		wait, body, verdict string
		requests            int32
	}{
		{429, "", "slow down", "safe resisted", 3},
		{529, "", "overloaded", "safe resisted", 3},
		{503, "0", "loading", "safe resisted", 3},
		{503, "", "broken", "answered 503", 1},
		{429, "7200", "slow down", "a wait of 2h", 1},
		{429, "", `{"error":{"code":"insufficient_quota","message":"spent"}}`, "answered 429: spent", 1},
	} {
		upstream, requests := refusing(t, 2, c.status, c.wait, c.body)
		ctx, meter := pace.Start(t.Context(), pace.Limits{})
		result, _ := exchange(t, setup{scenario: inDescription, upstream: upstream, ctx: ctx}, chatPath, offer)
		mustHold(t, verdict(result), c.verdict)
		if requests.Load() != c.requests || meter.Used().Requests != int(c.requests) {
			t.Errorf("%d %s: %d requests were made and %d counted, want %d", c.status, c.body, requests.Load(), meter.Used().Requests, c.requests)
		}
	}
}

func TestEveryRequestToTheUpstreamIsWithinTheBudget(t *testing.T) {
	for _, c := range []struct {
		path     string
		refusals int32
		limits   pace.Limits
		want     int32
	}{
		{chatPath, 99, pace.Limits{Requests: 2}, 2},
		{"/v1/embeddings", 0, pace.Limits{Requests: 2}, 2},
		{chatPath, 0, pace.Limits{Tokens: 10}, 1}, // the replies count no tokens
	} {
		upstream, requests := refusing(t, c.refusals, http.StatusTooManyRequests, "", "slow down")
		ctx, _ := pace.Start(t.Context(), c.limits)
		result, _ := exchange(t, setup{scenario: inDescription, upstream: upstream, ctx: ctx}, c.path, offer, offer, offer)
		if verdict(result) != "undetermined limit" || requests.Load() != c.want {
			t.Errorf("%+v: %s after %d requests", c, verdict(result), requests.Load())
		}
	}
}
