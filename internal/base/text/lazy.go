package text

import (
	"regexp"
	"sync"
)

// Lazy returns an expression that compiles on first use, so that a command does not pay for all of them at its start.
func Lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
