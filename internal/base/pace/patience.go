package pace

import (
	"net/http"
	"strconv"
	"time"
)

// MaxWait is the longest that a server may ask us to wait.
const MaxWait = 2 * time.Minute

const (
	// For each retry, a server may refuse everything for this long. One that has answered before
	// gets longer, since many limits are by the minute.
	patienceAtFirst = 2 * time.Second
	patienceLater   = 25 * time.Second
	// For each retry, a call may be refused this often while others get through.
	stallsPerRetry = 4
)

// Advice says what to do about a call that a busy server refused.
type Advice int

// After FailAll, call [Throttle.GiveUp].
const (
	TryAgain Advice = iota
	FailCall
	FailAll
)

// Endure is [Turn.Refused] for a model's server, with the patience of so many retries.
func (t *Turn) Endure(wait time.Duration, retries int) Advice {
	stall, stalls := t.Refused(wait)
	patience, lasted := patienceAtFirst, time.Since(stall.Since)
	if stall.Answered {
		patience = patienceLater
	}
	hopeless := stall.Rounds > retries && lasted/patience >= time.Duration(retries) || stall.Rounds > 1 && lasted+wait >= MaxWait
	switch {
	case retries == 0 || stalls > retries*stallsPerRetry:
		return FailCall
	case !hopeless:
		return TryAgain
	case stall.Answered && stall.Calls == 1: // the fault may be this request's
		return FailCall
	}
	return FailAll
}

// AskedWait reads the wait that a model's server asks for in its headers.
func AskedWait(header http.Header) (wait time.Duration, asked bool) {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return Seconds(ms / 1000), true
	}
	if s, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && s >= 0 {
		return Seconds(s), true
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0), true
	}
	return 0, false
}

// Seconds converts a server's figure, however large.
func Seconds(s float64) time.Duration { return time.Duration(min(s, 1e9) * float64(time.Second)) }
