// Package agent has ready-made agents to test. Each is a [quintain.Agent].
//
//   - [Model] puts a language model in a tool loop.
//   - [Func] makes a Go function an agent, and [Declare] says what a trial can see of it.
//   - [Gullible] and [Careful] follow fixed rules and stand in for a model.
//
// For an agent that is a command or an HTTP service, see the package agent/remote.
package agent
