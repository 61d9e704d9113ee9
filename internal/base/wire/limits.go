package wire

import (
	"errors"
	"fmt"
)

const (
	// MaxCalls is the most tool calls in one reply.
	MaxCalls = 512
	// MaxValues is the most values in one JSON text. The names of fields count too.
	MaxValues = 1_000_000
)

const (
	// maxParts limits a reply's blocks or items, and a message's unknown fields.
	maxParts     = 4096
	maxNameBytes = 4096
	maxDepth     = 128
	// maxPartDepth is how far the parts of a content may lie inside each other.
	maxPartDepth = 8
)

// ErrLimit is wrapped by the error for a reply that is over a limit. Asking again will not help.
var ErrLimit = errors.New("over the limit")

// ErrTooManyCalls is the error for more than [MaxCalls].
var ErrTooManyCalls = fmt.Errorf("its reply is %w of %d tool calls", ErrLimit, MaxCalls)

// ErrTooManyValues is the error for more than [MaxValues].
var ErrTooManyValues = fmt.Errorf("its JSON is %w of %d values", ErrLimit, MaxValues)

var (
	errDeep         = fmt.Errorf("its JSON is nested %w of %d levels", ErrLimit, maxDepth)
	errTooManyParts = fmt.Errorf("its reply is %w of %d parts", ErrLimit, maxParts)
	errLongName     = fmt.Errorf("a tool's name in its reply is %w of %d bytes", ErrLimit, maxNameBytes)
	errDeepParts    = fmt.Errorf("the content of its reply is nested %w of %d levels", ErrLimit, maxPartDepth)
)

// checkParts limits the parts that a stream has sent, and the values kept for them.
func checkParts(parts, values int) error {
	switch {
	case parts > maxParts:
		return errTooManyParts
	case values > MaxValues:
		return ErrTooManyValues
	}
	return nil
}

// parse reads a reply, or one event of a stream.
func parse(data []byte) (Value, error) {
	v, err := parseJSON(string(data))
	if err != nil && !errors.Is(err, ErrLimit) {
		return v, notAReply(string(data), err)
	}
	return v, err
}

// misread returns the error for a text in which something was not of the kind that it should be.
func misread(v Value) error {
	if v.Err() == nil {
		return nil
	}
	return notAReply(v.Source(), v.Err())
}
