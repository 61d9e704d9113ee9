//go:build !linux

package sqlbox

import "time"

var loaded = time.Now()

// busyTime estimates this thread's processor time, allowing for a machine so loaded that the
// thread runs a fifth of the time.
func busyTime() time.Duration { return time.Since(loaded) / 5 }
