package llm

import (
	"net/url"
	"runtime"
	"sync"
	"weak"

	"github.com/quintain/quintain/internal/base/pace"
)

type account struct{ host, key string }

// throttles has one for each account that a client still uses, so that a target and its judge
// on one server slow down together.
var throttles = struct {
	sync.Mutex
	of map[account]weak.Pointer[pace.Throttle]
}{of: map[account]weak.Pointer[pace.Throttle]{}}

func throttleOf(address, key string) *pace.Throttle {
	who := account{address, key}
	if u, err := url.Parse(address); err == nil {
		who.host = u.Host
	}
	throttles.Lock()
	defer throttles.Unlock()
	throttle := throttles.of[who].Value()
	if throttle == nil {
		throttle = &pace.Throttle{}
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
func (c *Client) refused(turn *pace.Turn, f *failure, tried int) error {
	switch turn.Endure(f.wait, c.config.Retries) {
	case pace.TryAgain:
		return nil
	case pace.FailCall:
		return c.explain(f, tooBusy, tried)
	}
	err := c.explain(f, staysBusy, tried)
	c.throttle.GiveUp(err)
	return err
}
