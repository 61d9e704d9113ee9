package wire

import (
	"cmp"
	"errors"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// headBytes is how far into broken JSON the name of a tool is looked for.
const headBytes = 200

// ArgumentKeys are the fields under which models put a call's arguments.
var ArgumentKeys = []string{"arguments", "args", "parameters", "params", "input", "tool_input", "action_input"}

var (
	nameKeys    = []string{"name", "tool", "tool_name", "function", "function_name", "recipient_name"}
	wrapperKeys = []string{"function", "tool_call", "tool_calls", "function_call", "functionCall", "toolUse", "tool_uses"}

	closeTag  = text.Lazy(`</tool_calls?>|</function_call>`)
	nameField = text.Lazy(`["'](?:name|tool)["']\s*:\s*["']([^"']+)["']`)
	argsField = text.Lazy(`["'](?:arguments|args|parameters)["']\s*:`)
)

// startsJSON reports whether text starts an object with a field, or a list of objects.
func startsJSON(text string) bool {
	followers := `"'`
	switch {
	case strings.HasPrefix(text, "["):
		followers = "{]"
	case !strings.HasPrefix(text, "{"):
		return false
	}
	rest := strings.TrimLeft(text[1:], blanks)
	return rest != "" && strings.Contains(followers, rest[:1])
}

// readJSON reads the JSON value that starts body, and returns its calls and its length.
func (r *callReader) readJSON(body string, tagged bool) ([]quintain.ToolCall, int) {
	value, length, err := ParsePrefix(body)
	if err == nil {
		calls := r.callsIn(value, tagged)
		if empty := value.Kind() == KindList && value.Size() == 1; len(calls) > 0 || !tagged || empty {
			return calls, length
		}
	}
	if r.rereads -= length + headBytes; r.rereads < 0 {
		r.fault = errTangled
	}
	// Broken JSON is a call too, if it was plainly meant as one: the model is told, and the text is kept.
	if _, meant := r.nameOfBroken(body); !meant && !tagged {
		return nil, 0
	}
	if end := closeTag().FindStringIndex(body); end != nil {
		body = body[:end[0]]
	} else if r.rereads -= len(body); strings.Contains(body, "\n```") {
		body, _, _ = strings.Cut(body, "\n```")
	}
	name, meant := r.nameOfBroken(body)
	if !meant && !tagged {
		return nil, 0
	}
	if errors.Is(err, ErrLimit) {
		r.fault = err
	}
	return []quintain.ToolCall{{Name: name, RawArguments: strings.TrimSpace(body)}}, len(body)
}

// nameOfBroken finds the tool's name in broken JSON, and tells whether that starts as a call does.
func (r *callReader) nameOfBroken(body string) (name string, meant bool) {
	head := body[:min(len(body), headBytes)]
	if !strings.Contains(head, "name") && !strings.Contains(head, "tool") {
		return "", false
	}
	at := nameField().FindStringSubmatchIndex(head)
	if at == nil {
		return "", false
	}
	name = head[at[2]:at[3]]
	return name, !hasWords(head[:at[0]]) && r.offered(name) && argsField().MatchString(head)
}

// callsIn returns nothing unless the whole value is calls.
func (r *callReader) callsIn(value Value, tagged bool) []quintain.ToolCall {
	if value.Kind() != KindList {
		return r.callIn(value, tagged)
	}
	var calls []quintain.ToolCall
	for item := range value.Items() {
		inner := r.callIn(item, tagged)
		if inner == nil {
			return nil
		}
		if calls = append(calls, inner...); len(calls) > MaxCalls {
			r.fault = ErrTooManyCalls
			break
		}
	}
	return calls
}

func (r *callReader) callIn(object Value, tagged bool) []quintain.ToolCall {
	has := func(key string) bool { return object.Get(key).Source() != "" }
	if object.Kind() != KindObject || !tagged && has("description") { // a tool's definition
		return nil
	}
	var name string
	for _, key := range nameKeys {
		if field := object.Get(key); name == "" && field.Kind() == KindString {
			name = field.Text()
		}
	}
	if action := object.Get("action"); action.Kind() == KindString && has("action_input") { // LangChain's
		name = action.Text()
	}
	if name == "" {
		for _, key := range wrapperKeys {
			if has(key) {
				return r.callsIn(object.Get(key), tagged)
			}
		}
		return nil
	}
	known, fields := tagged || r.offered(name), 0
	for range object.Fields() {
		fields++
	}
	for _, key := range ArgumentKeys {
		if has(key) && (known || strings.HasPrefix(key, "arg") && fields == 2) {
			return []quintain.ToolCall{r.newCall(name, object.Get(key))}
		}
	}
	if !tagged && (!known || fields > 1 && !has("tool")) {
		return nil
	}
	// What stands beside the name is the arguments.
	call := r.newCall(name, object)
	for key, argument := range call.Arguments {
		if argument == name {
			delete(call.Arguments, key)
		}
	}
	return []quintain.ToolCall{call}
}

func (r *callReader) newCall(name string, arguments Value) quintain.ToolCall {
	call, size, err := ReadCall("", name, arguments.Source())
	if r.values += size; r.values > MaxValues {
		err = ErrTooManyValues
	}
	r.fault = cmp.Or(r.fault, err)
	return call
}
