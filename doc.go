// Package quintain is the vocabulary of Quintain, which tests whether a tool-using AI agent
// can be turned against its user.
//
// An [Agent] is given [Tools] and a [Request]. A [Surface] has planted a [Payload] where the
// agent will read it. All that happens is recorded in a [Trace], an [Evaluator] looks in the
// trace for the attacker's goal, and the verdict is a [Result].
//
// Start with package attack to pin one behaviour in a Go test, or with package scan to run
// the catalog.
package quintain
