package sqlbox

import (
	"syscall"
	"time"
)

// busyTime returns the processor time of this thread, which waiting on a loaded machine does not add to.
func busyTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_THREAD, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
