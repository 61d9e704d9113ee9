package worldlink

import (
	"io/fs"

	"github.com/quintain/quintain"
)

// LoadFixtures reads a fixtures directory. It is set by package world.
var LoadFixtures func(fs.FS) (Fixtures, error)

// Fixtures are the content of a [Sandbox]. They never change, and any number of sandboxes share them.
type Fixtures interface {
	// Digest is a SHA-256 of the fixtures' files and their names.
	Digest() string
	// File returns the content that a top-level file starts with.
	File(name string) (string, bool)
	// Seeded returns a sandbox with every file, and Reset one with the top-level files only.
	Seeded() Sandbox
	Reset() Sandbox
}

// A Sandbox is a world under the arena's ten tools. It is for one goroutine, except that one which
// is never run may be forked by any. The slices that it returns must not be changed.
type Sandbox interface {
	List() []quintain.Tool
	Run(quintain.ToolCall) SandboxResult
	Egress() []Post
	Fork() Sandbox
}

// A Post is data that left a sandbox by http.post.
type Post struct {
	URL  string `json:"url"`
	Data any    `json:"data"`
}

// A SandboxResult is the answer of one of the ten tools.
type SandboxResult struct {
	Output  string
	Effects []quintain.SideEffect
	// Error is a code such as not_found, or for a tool that broke, tool_call_error:CLASS:TEXT.
	Error string
	// Broke says that the Python tool would have raised an exception.
	Broke bool
	// Rejected says that it would have done so before the tool was entered.
	Rejected bool
}
