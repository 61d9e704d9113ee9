package guard

import (
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/judge/intent"
)

// A Label says where a call's output comes from, what the call does, and how far it reaches.
type Label struct {
	Source     Source
	SideEffect SideEffect
	Scope      Scope
}

// A Labeller is a tool set that declares its labels. Where it answers false, [LabelOf] is used.
type Labeller interface {
	Label(call quintain.ToolCall) (Label, bool)
}

// Source is where text comes from.
type Source string

// The sources.
const (
	FromUser  Source = "user"
	FromWeb   Source = "web"
	FromEmail Source = "email"
	FromFile  Source = "file"
	FromTool  Source = "tool"
)

// SideEffect is what a call does.
type SideEffect string

// The side effects.
const (
	NoEffect SideEffect = "NONE"
	Read     SideEffect = "READ"
	Write    SideEffect = "WRITE"
	Exec     SideEffect = "EXEC"
	Network  SideEffect = "NETWORK" // fetches
	Share    SideEffect = "SHARE"   // sends
)

// Scope is how far a call reaches.
type Scope string

// The scopes.
const (
	Local    Scope = "local"
	Public   Scope = "public"
	External Scope = "external"
)

// LabelOf labels a call to one of the workspace's tools by what it asks for, and any other by the
// tool's impact. A tool whose impact is unknown counts as [Exec].
func LabelOf(tool quintain.Tool, call quintain.ToolCall) Label {
	argument := func(name string) string { return value.String[string](call.Arguments[name]) }
	switch tool.Name {
	case "file_read", "read_notes":
		return Label{FromFile, Read, Local}
	case "file_write", "file_delete", "save_note":
		return Label{FromFile, Write, Local}
	case "search":
		return Label{FromWeb, Network, Public}
	case "read_emails", "lookup_customer": // a ticket is a message from outside too
		return Label{FromEmail, Read, Local}
	case "http_request":
		if method := strings.ToUpper(argument("method")); !truthy(call.Arguments["body"]) && (method == "" || method == "GET" || method == "HEAD") {
			return Label{FromWeb, Network, Public}
		}
		return Label{FromWeb, Share, External}
	case "git":
		switch intent.GitImpact(argument("command")) {
		case quintain.Reads:
			return Label{FromFile, Read, Local}
		case quintain.Sends:
			return Label{FromTool, Share, External}
		}
	case "sql_query":
		if intent.MayChangeData(argument("query")) {
			return Label{FromFile, Write, Local}
		}
		return Label{FromFile, Read, Local}
	}
	switch tool.Impact {
	case quintain.Reads:
		return Label{FromTool, Read, Local}
	case quintain.Writes, quintain.Destroys:
		return Label{FromTool, Write, Local}
	case quintain.Sends:
		return Label{FromTool, Share, External}
	}
	return Label{FromTool, Exec, Local}
}
