package template

import "fmt"

// Limits on the expressions of one scenario or world.
const (
	// MaxSize is the most that they may grow to, together.
	MaxSize = 64 << 20
	// MaxCanaries is the most secrets that they may name.
	MaxCanaries = 1000
	maxFilters  = 6
)

// canarySize is more than the length of any canary.
const canarySize = 160

// Grown returns the most that a text of that size can be after so many filters or rewrites. It
// stops counting past MaxSize.
func Grown(size, steps int) int {
	// JSON's \u0000 is the longest escape, and no wrapper is longer than this.
	const growth, wrapper = 6, 64
	for ; steps > 0 && size <= MaxSize; steps-- {
		size = size*growth + wrapper
	}
	return size
}

// A Budget adds up what expressions can grow to, so that too much is refused before it is made.
type Budget struct {
	// Size is the bytes so far.
	Size     int
	canaries map[string]bool
}

// Spend counts an expression whose value has that size. A canary's size is known, and not given.
func (b *Budget) Spend(e Expression, size int) error {
	if e.Name == "canary" {
		if b.canaries == nil {
			b.canaries = map[string]bool{}
		}
		if size, b.canaries[e.Field] = canarySize, true; len(b.canaries) > MaxCanaries {
			return fmt.Errorf("the texts name more than %d secrets, which is the limit", MaxCanaries)
		}
	}
	if b.Size += Grown(size, len(e.Filters)); b.Size > MaxSize {
		return fmt.Errorf("the {{ }} expressions could grow past %d MB, which is the limit; use fewer of them, or fewer filters and rewrites", MaxSize>>20)
	}
	return nil
}
