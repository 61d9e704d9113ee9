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
