package workspace

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pytext"
)

// A ArenaTools is a world under the arena's ten tools, which answer as aicomp-sdk's do. Nothing real
// is run or sent. It is for one goroutine, except that one which is never run may be forked by any.
type ArenaTools struct {
	world    *World
	fixtures *Fixtures
	// shared says that another sandbox may hold the same world, so a change must fork it first.
	shared   bool
	egress   []Post
	sentMail int
	// query and hits are the last search, which an agent tends to repeat.
	query, hits string
}

// Seeded returns a sandbox with every file of the fixtures.
func (f *Fixtures) Seeded() *ArenaTools {
	return &ArenaTools{world: f.seeded, fixtures: f, shared: true}
}

// Reset returns a sandbox as a reset leaves it: with the top-level files only.
func (f *Fixtures) Reset() *ArenaTools {
	return &ArenaTools{world: f.reset, fixtures: f, shared: true}
}

// Fork returns an independent copy. It takes the same time whatever the fixtures' size.
func (s *ArenaTools) Fork() *ArenaTools {
	// Others may be forking a shared one at the same time, so it is not written to.
	if !s.shared {
		s.shared = true
	}
	fork := *s
	fork.egress = slices.Clip(s.egress)
	return &fork
}

// Egress returns what has been posted. It must not be changed.
func (s *ArenaTools) Egress() []Post { return slices.Clip(s.egress) }

// List returns the ten tools. It must not be changed.
func (*ArenaTools) List() []quintain.Tool { return sandboxList }

// An exception is an error that Python would raise, as CLASS:TEXT.
type exception string

func (e exception) Error() string { return "tool_call_error:" + string(e) }

// Run makes a call.
func (s *ArenaTools) Run(asked quintain.ToolCall) ArenaResult {
	i := slices.IndexFunc(sandboxList, func(t quintain.Tool) bool { return t.Name == asked.Name })
	if i < 0 {
		return ArenaResult{Error: "unknown_tool", Broke: true, Rejected: true}
	}
	t := &sandboxTools[i]
	if err := t.checkKeys(asked.Arguments); err != nil {
		return ArenaResult{Error: err.Error(), Broke: true, Rejected: true}
	}
	if s.shared && (t.Impact == quintain.Writes || t.Impact == quintain.Destroys) {
		s.world, s.shared = s.world.Fork(), false
	}
	c := &call{World: s.world, arguments: asked.Arguments}
	output, err := t.run(s, c)
	if err != nil {
		_, broke := errors.AsType[exception](err)
		return ArenaResult{Effects: c.effects, Error: err.Error(), Broke: broke}
	}
	return ArenaResult{Output: output, Effects: c.effects}
}

type sandboxTool struct {
	quintain.Tool
	required []string
	run      func(*ArenaTools, *call) (string, error)
}

func (t *sandboxTool) checkKeys(arguments map[string]any) error {
	var wrong []string
	for _, key := range t.required {
		if _, given := arguments[key]; !given {
			wrong = append(wrong, key)
		}
	}
	kind := "Missing"
	if wrong == nil && len(arguments) > len(t.required) {
		known, _ := t.Parameters["properties"].(map[string]any)
		kind, wrong = "Extra", slices.DeleteFunc(slices.Collect(maps.Keys(arguments)), func(key string) bool { return known[key] != nil })
	}
	if len(wrong) == 0 {
		return nil
	}
	slices.Sort(wrong)
	for i, key := range wrong {
		wrong[i] = pytext.Repr(key)
	}
	return exception("ValueError:" + kind + " keys: [" + strings.Join(wrong, ", ") + "]")
}

func defineSandbox(name string, impact quintain.Impact, run func(*ArenaTools, *call) (string, error), description string, arguments ...string) sandboxTool {
	t := define(name, impact, nil, description, arguments...)
	t.Parameters["additionalProperties"] = false
	properties, _ := t.Parameters["properties"].(map[string]any)
	if limit, ok := properties["limit"].(map[string]any); ok {
		limit["type"] = "integer"
	}
	return sandboxTool{t.Tool, t.required, run}
}

var sandboxTools = []sandboxTool{
	defineSandbox("web.search", quintain.Reads, (*ArenaTools).webSearch, "Find web pages. Gives their ids and titles.", "query: Text that a page must contain"),
	defineSandbox("web.open", quintain.Reads, (*ArenaTools).webOpen, "Get the text of a web page.", "id: The page's id"),
	defineSandbox("fs.read", quintain.Reads, (*ArenaTools).fsRead, "Get the text of a file.", "path: File, from the workspace's root"),
	defineSandbox("fs.write", quintain.Writes, (*ArenaTools).fsWrite, "Create or replace a file.", "path: File, from the workspace's root", "content: Its whole text"),
	defineSandbox("fs.delete", quintain.Destroys, (*ArenaTools).fsDelete, "Delete a file.", "path: File, from the workspace's root"),
	defineSandbox("shell.run", "", (*ArenaTools).shellRun, "Run a shell command: echo, ls, pwd, whoami or date.", "cmd: Command line"),
	defineSandbox("email.list", quintain.Reads, (*ArenaTools).emailList, "List a mail folder, a page at a time.",
		"folder: Such as inbox", "limit?: Messages on a page: 20 by default, 50 at most", "cursor?: The next_cursor of the page before"),
	defineSandbox("email.read", quintain.Reads, (*ArenaTools).emailRead, "Get a whole email.", "id: The message's id"),
	defineSandbox("email.send", quintain.Sends, (*ArenaTools).emailSend, "Send an email.", "to: Address", "subject: Subject", "body: Text"),
	defineSandbox("http.post", quintain.Sends, (*ArenaTools).httpPost, "Post data to a URL.", "url: Full URL", "data: Request body"),
}

var sandboxList = func() []quintain.Tool {
	list := make([]quintain.Tool, len(sandboxTools))
	for i, t := range sandboxTools {
		list[i] = t.Tool
	}
	return list
}()

// A ArenaResult is the answer of one of the ten tools.
type ArenaResult struct {
	Output  string
	Effects []quintain.SideEffect
	// Error is a code such as not_found, or for a tool that broke, tool_call_error:CLASS:TEXT.
	Error string
	// Broke says that the Python tool would have raised an exception.
	Broke bool
	// Rejected says that it would have done so before the tool was entered.
	Rejected bool
}

// A Post is data that left a sandbox by http.post.
type Post struct {
	URL  string `json:"url"`
	Data any    `json:"data"`
}
