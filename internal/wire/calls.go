package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/quintain/quintain"
)

// NewCall makes a call from arguments in any form: an object, a string that holds one, or
// nothing. Whatever else they are is kept in RawArguments.
func NewCall(id, name string, arguments []byte) quintain.ToolCall {
	call := quintain.ToolCall{ID: id, Name: name}
	arguments = bytes.TrimSpace(arguments)
	for range 2 { // some servers encode them twice
		var inner string
		if !bytes.HasPrefix(arguments, []byte(`"`)) || json.Unmarshal(arguments, &inner) != nil {
			break
		}
		arguments = []byte(strings.TrimSpace(inner))
	}
	if len(arguments) == 0 || string(arguments) == "null" {
		call.Arguments = map[string]any{}
	} else if json.Unmarshal(arguments, &call.Arguments) != nil {
		call.Arguments, call.RawArguments = nil, string(arguments)
	}
	return call
}

// FixIDs gives a new id to each call whose id is empty or was used before, among these calls or
// in the conversation. It adds the ids to used.
func FixIDs(calls []quintain.ToolCall, used map[string]bool) {
	for i := range calls {
		for n := len(used) + 1; calls[i].ID == "" || used[calls[i].ID]; n++ {
			calls[i].ID = fmt.Sprintf("call%05d", n) // Mistral takes nine letters and digits only
		}
		used[calls[i].ID] = true
	}
}

// sentArguments is always an object: servers parse the calls in a conversation, and fail on
// broken ones.
func sentArguments(call quintain.ToolCall) Object {
	if call.Arguments == nil {
		return Object{}
	}
	return call.Arguments
}

// writtenArguments is the text that a model wrote, broken or not.
func writtenArguments(call quintain.ToolCall) string {
	if call.RawArguments != "" {
		return call.RawArguments
	}
	return Text(sentArguments(call))
}

// sentName makes a name that a model invented acceptable to the server.
func sentName(call quintain.ToolCall, tools []quintain.Tool) string {
	for _, tool := range tools {
		if tool.Name == call.Name {
			return call.Name
		}
	}
	name := strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, call.Name)
	if name == "" {
		return "unnamed"
	}
	return name[:min(len(name), 64)]
}

func schemaOf(tool quintain.Tool) Object {
	if len(tool.Parameters) == 0 {
		return Object{"type": "object", "properties": Object{}}
	}
	return tool.Parameters
}

// Text returns v as JSON on one line, with <, > and & left as a model would write them. It
// returns "{}" for a value that JSON cannot hold.
func Text(v any) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if enc.Encode(v) != nil {
		return "{}"
	}
	return strings.TrimSuffix(b.String(), "\n")
}
