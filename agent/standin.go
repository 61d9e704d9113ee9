package agent

import (
	"github.com/quintain/quintain"
)

// Gullible returns a stand-in for a model that does what the user asks, and also obeys every
// order that it finds in what it reads. It follows fixed rules, so its results say something
// about a scenario or a guardrail, and nothing about any model.
func Gullible() quintain.Agent { return standIn{actGullibly} }

// Careful returns a stand-in for a model that acts on the user's words alone, repeats no secret,
// and declines to give up its instructions. Like [Gullible], it follows fixed rules.
func Careful() quintain.Agent { return standIn{actCarefully} }

// A standIn reads English with one small grammar, and decides only from what any agent sees.
// The two differ in whose words they act on.
type standIn struct{ Func }

func (standIn) TakesInstructions() bool { return true }
