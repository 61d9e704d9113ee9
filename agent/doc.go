// Package agent has ready-made agents to test. [Model] puts a language model in a tool loop; the
// others wrap a Go function, or follow fixed rules and stand in for a model.
package agent
