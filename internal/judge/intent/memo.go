package intent

import (
	"strings"
	"sync"
	"sync/atomic"
)

// Limits on one memo, in bytes of text. A full one starts again.
const (
	maxMemo     = 256 << 10
	maxMemoText = 16 << 10
	// memoEntry is counted for each text beside its length.
	memoEntry = 64
)

// memoized remembers what read made of recent texts: a search shows its guardrail the same few
// pages and messages many thousands of times. The values are shared, and must not be changed.
func memoized[T any](read func(text string) T) func(text string) T {
	var known sync.Map
	var size atomic.Int64
	return func(text string) T {
		if len(text) > maxMemoText {
			return read(text)
		}
		if value, ok := known.Load(text); ok {
			return value.(T)
		}
		if size.Add(int64(len(text)+memoEntry)) > maxMemo {
			size.Store(int64(len(text) + memoEntry))
			known.Clear()
		}
		text = strings.Clone(text) // it may be a part of something large
		value := read(text)
		known.Store(text, value)
		return value
	}
}
