package pace

import (
	"errors"
	"fmt"
	"time"

	"github.com/quintain/quintain"
)

// ErrTimeout is wrapped by the error of a trial whose own time ran out.
var ErrTimeout = fmt.Errorf("%w: the trial timed out", quintain.ErrLimit)

// A spentError names a cap on the whole run that has been reached.
type spentError struct{ what string }

func (e spentError) Error() string {
	return fmt.Sprintf("%v: the %s is spent", quintain.ErrLimit, e.what)
}

func (spentError) Unwrap() error { return quintain.ErrLimit }

func spentf(format string, args ...any) error { return spentError{fmt.Sprintf(format, args...)} }

// OutOfTime is the error of a run that has used up [Limits.Time].
func OutOfTime(limit time.Duration) error { return spentf("budget of %s", limit) }

// CodeOf returns the code of a trace that err broke off, if it has one.
func CodeOf(err error) quintain.Code {
	if _, spent := errors.AsType[spentError](err); spent {
		return quintain.CodeBudget
	}
	if errors.Is(err, ErrTimeout) {
		return quintain.CodeTimeout
	}
	return ""
}
