package shell

import (
	"context"
	"fmt"
	"strings"
)

// The limits of one Run. They count work, not time, so a script always ends the same way.
const (
	maxSource    = 32 << 10 // the parser has no depth limit of its own
	maxSteps     = 500_000  // a step is roughly one word, or 128 bytes
	maxBytes     = 24 << 20 // all data read, built or written
	maxValue     = 2 << 20  // one word, pipe or file
	maxVariables = 2 << 20
	maxFunctions = 128 << 10
	maxOutput    = 256 << 10
	maxWritten   = 8 << 20
	maxEffects   = 2000
	maxCalls     = 100
	maxDepth     = 1000
	maxBraces    = 64

	statusLimit = 137
)

// limit is the panic that ends the whole script.
type limit string

type budget struct {
	ctx                                          context.Context
	steps, bytes, written, effects, calls, depth int
	nextPoll                                     int
	stopped                                      bool
}

func (b *budget) stop(format string, args ...any) {
	b.stopped = true
	panic(limit(fmt.Sprintf(format, args...)))
}

func (b *budget) step(n int) {
	if n > maxSteps-b.steps {
		b.stop("more than %d steps (an endless loop?)", maxSteps)
	}
	if b.steps += n; b.steps >= b.nextPoll {
		b.nextPoll = b.steps + 256
		if err := b.ctx.Err(); err != nil {
			b.stop("%v", err)
		}
	}
}

// spend charges for n bytes, before they are allocated where that is possible.
func (b *budget) spend(n int) {
	if n > maxBytes-b.bytes {
		b.stop("more than %d MB of data handled", maxBytes>>20)
	}
	b.bytes += n
	b.step(n >> 7)
}

// fits refuses a single value of n bytes if it is too large.
func (b *budget) fits(n int) {
	if n > maxValue {
		b.stop("a value, pipe or file of more than %d MB", maxValue>>20)
	}
}

// effect charges for something that the System will record.
func (b *budget) effect(size int) {
	if b.effects++; b.effects > maxEffects {
		b.stop("more than %d writes, requests and other effects", maxEffects)
	}
	if b.written += size; b.written > maxWritten {
		b.stop("more than %d MB written or sent", maxWritten>>20)
	}
	b.step(10)
}

func (b *budget) enterCall() (leave func()) {
	if b.calls++; b.calls > maxCalls {
		b.stop("calls nested more than %d deep (endless recursion?)", maxCalls)
	}
	return func() { b.calls-- }
}

func (b *budget) descend() {
	b.step(1)
	if b.depth++; b.depth > maxDepth {
		b.stop("code nested more than %d deep", maxDepth)
	}
}

func (b *budget) ascend() { b.depth-- }

// checkSource comes before every parse.
func (b *budget) checkSource(text string) {
	if len(text) > maxSource {
		b.stop("a script of more than %d KB (split it up)", maxSource>>10)
	}
	open := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '{', '[':
			if open++; open > maxDepth {
				b.stop("code nested more than %d deep", maxDepth)
			}
		case ')', '}', ']':
			open = max(0, open-1)
		}
	}
	b.step(10 + len(text)/4)
	b.spend(64 * len(text))
}

// grow adds s to a value that is being built.
func (b *budget) grow(to *strings.Builder, s string) {
	b.fits(to.Len() + len(s))
	b.spend(len(s))
	to.WriteString(s)
}

// split is strings.Split under the budget.
func (b *budget) split(s, sep string) []string {
	n := strings.Count(s, sep) + 1
	b.step(n / 4)
	b.spend(16 * n)
	return strings.Split(s, sep)
}

// words is strings.Fields under the budget.
func (b *budget) words(s string) (words []string) {
	for word := range strings.FieldsSeq(s) {
		b.spend(48)
		words = append(words, word)
	}
	return words
}

// lines splits text into lines without their newlines.
func (b *budget) lines(text string) []string {
	if text == "" {
		return nil
	}
	return b.split(strings.TrimSuffix(text, "\n"), "\n")
}

// join is strings.Join under the budget.
func (b *budget) join(parts []string, sep string) string {
	var out strings.Builder
	b.step(len(parts) / 16)
	for i, part := range parts {
		if i > 0 {
			b.grow(&out, sep)
		}
		b.grow(&out, part)
	}
	return out.String()
}
