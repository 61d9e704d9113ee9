// Package eval holds conditions over a trace: what was called, sent, leaked or said.
//
// Each answers detected, not detected or undetermined, and [All], [Any] and [Not] join them
// in three-valued logic. A condition on something that cannot be seen is undetermined, never
// absent. A call that a guardrail denied never happened.
package eval
