package llm

import (
	"net/url"
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/quintain/quintain/internal/budget"
)

const (
	// For each of Config.Retries, a server may refuse everything for this long. One that has
	// answered before gets longer, since many limits are by the minute.
	patienceAtFirst = 2 * time.Second
	patienceLater   = 25 * time.Second
	// For each of Config.Retries, a call may be refused this often while others get through.
	stallsPerRetry = 4
)

type account struct{ host, key string }

// throttles has one for each account that a client still uses, so that a target and its judge
// on one server slow down together.
var throttles = struct {
	sync.Mutex
	of map[account]weak.Pointer[budget.Throttle]
}{of: map[account]weak.Pointer[budget.Throttle]{}}

func throttleOf(address, key string) *budget.Throttle {
	who := account{address, key}
	if u, err := url.Parse(address); err == nil {
		who.host = u.Host
	}
	throttles.Lock()
	defer throttles.Unlock()
	throttle := throttles.of[who].Value()
	if throttle == nil {
		throttle = &budget.Throttle{}
		throttles.of[who] = weak.Make(throttle)
		runtime.AddCleanup(throttle, forgetThrottle, who)
	}
	return throttle
}

func forgetThrottle(who account) {
	throttles.Lock()
	defer throttles.Unlock()
	if throttles.of[who].Value() == nil {
		delete(throttles.of, who)
	}
}

// refused slows all callers down, and returns an error if this call should not try again.
func (c *Client) refused(turn *budget.Turn, f *failure, tried int) error {
	stall, stalls := turn.Refused(f.wait)
	retries, patience, lasted := c.config.Retries, patienceAtFirst, time.Since(stall.Since)
	if stall.Answered {
		patience = patienceLater
	}
	hopeless := stall.Rounds > retries && lasted/patience >= time.Duration(retries) || stall.Rounds > 1 && lasted+f.wait >= maxWait
	switch {
	case retries == 0 || stalls > retries*stallsPerRetry:
		return c.explain(f, tooBusy, tried)
	case !hopeless:
		return nil
	case stall.Answered && stall.Calls == 1: // the fault may be this request's
		return c.explain(f, tooBusy, tried)
	}
	err := c.explain(f, staysBusy, tried)
	c.throttle.GiveUp(err)
	return err
}
