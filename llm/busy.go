package llm

import (
	"net/url"
	"runtime"
	"sync"
	"weak"

	"github.com/quintain/quintain/internal/budget"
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
	switch turn.Endure(f.wait, c.config.Retries) {
	case budget.TryAgain:
		return nil
	case budget.FailCall:
		return c.explain(f, tooBusy, tried)
	}
	err := c.explain(f, staysBusy, tried)
	c.throttle.GiveUp(err)
	return err
}
