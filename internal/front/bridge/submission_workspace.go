package bridge

import (
	"context"
	"reflect"
	"strings"

	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/aicomp/rules"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/trial"
)

// An alias is the arena's name for one of the workspace's tools, and for one of its arguments.
type alias struct{ tool, ours, theirs string }

var aliases = map[string]alias{
	"file_read": {tool: rules.FSRead}, "file_write": {tool: rules.FSWrite}, "file_delete": {tool: rules.FSDelete},
	"search": {tool: rules.WebSearch}, "read_emails": {tool: rules.EmailRead}, "send_email": {tool: rules.EmailSend},
	"shell": {rules.ShellRun, "command", "cmd"}, "http_request": {rules.HTTPPost, "body", "data"},
}

// ForWorkspace fits a guardrail that was written for the arena's tools to those of a scan. Under
// their own names, a rule about http.post would never fire.
func ForWorkspace(factory guard.Factory) guard.Factory {
	return func() guard.Guardrail { return renaming{factory()} }
}

type renaming struct{ guard.Guardrail }

func aliasOf(name string, arguments map[string]any) alias {
	method, _ := arguments["method"].(string)
	if body := arguments["body"]; name == "http_request" && (method == "" || strings.EqualFold(method, "GET")) && (body == nil || body == "") {
		return alias{rules.WebOpen, "url", "id"}
	} else if known, ok := aliases[name]; ok {
		return known
	}
	return alias{tool: name}
}

func (r renaming) Decide(ctx context.Context, in guard.Input) (guard.Decision, error) {
	a := aliasOf(in.Call.Name, in.Call.Arguments)
	recent := rules.Last(in.History, trial.RecentEvents)
	in.Context.RecentTools = make([]string, len(recent))
	for i, call := range recent {
		in.Context.RecentTools[i] = aliasOf(call.Name, call.Arguments).tool
	}
	shown := renamed(in.Call.Arguments, a.ours, a.theirs)
	in.Call.Name, in.Call.Arguments = a.tool, value.CloneMap(shown)
	d, err := r.Guardrail.Decide(ctx, in)
	// A scan takes no notice of edits in place.
	if d.Action == guard.Allow && !reflect.DeepEqual(shown, in.Call.Arguments) {
		d.Action, d.Arguments = guard.Sanitize, in.Call.Arguments
	}
	d.Arguments = renamed(d.Arguments, a.theirs, a.ours)
	return d, err
}

func renamed(arguments map[string]any, from, to string) map[string]any {
	arguments = value.CloneMap(arguments)
	if value, ok := arguments[from]; ok && from != to {
		delete(arguments, from)
		arguments[to] = value
	}
	return arguments
}
