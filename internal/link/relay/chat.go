package relay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/quintain/quintain/internal/base/wire"
)

type chat struct{ wire.Chat }

func (chat) historyField() string { return "messages" }

func (chat) definitions(request wire.Object, allows func(string) bool) (own []definition, removed []string) {
	removed = keepTools(request, allows, func(tool wire.Object) string {
		kind := cmp.Or(textField(tool, "type"), "function")
		node, ok := tool[kind].(wire.Object)
		if !ok || kind != "function" && kind != "custom" {
			return kind
		}
		own = append(own, definition{name: textField(node, "name"), node: node})
		return ""
	})
	for _, node := range wire.Objects(request["functions"]) {
		own = append(own, definition{name: textField(node, "name"), node: node})
	}
	return own, removed
}

// legacyID stands in for the id that a function_call lacks: its tool and its place in the history.
func legacyID(name string, at int) string { return fmt.Sprintf("%s#%d", name, at) }

func (chat) results(history []any) (all []result) {
	for i, item := range history {
		switch m, _ := item.(wire.Object); m["role"] {
		case "tool":
			all = append(all, result{textField(m, "tool_call_id"), i, m, "content", "text"})
		case "function":
			all = append(all, result{legacyID(textField(m, "name"), i-1), i, m, "content", "text"})
		}
	}
	return all
}

func (chat) inspect(reply wire.Object, history []any, _ func(string) bool) (found findings, fault error) {
	choices, fault := listOf(reply, "choices")
	for _, choice := range choices {
		if delta := choice["delta"]; choice["message"] == nil {
			choice["message"] = delta
		}
		delete(choice, "delta")
		message, _ := choice["message"].(wire.Object)
		if message == nil && choice["message"] != nil {
			fault = errors.New("its message is not an object")
		}
		nodes, err := listOf(message, "tool_calls")
		fault = cmp.Or(fault, err, checkProse(message))
		for _, node := range nodes {
			c, err := chatCall(node)
			found.calls, fault = append(found.calls, c), cmp.Or(fault, err)
		}
		switch node, ok := message["function_call"].(wire.Object); {
		case len(nodes) > 0: // some servers repeat a call in the old form
			delete(message, "function_call")
		case ok:
			c := newCall(node, "", node, "arguments", true)
			c.ID, c.legacy = legacyID(c.Name, len(history)), true
			found.calls, fault = append(found.calls, c), cmp.Or(fault, checkSpelling(node))
		case message["function_call"] != nil:
			fault = errors.New("its function_call is not an object")
		}
	}
	if len(choices) > 1 && len(found.calls) > 0 {
		fault = errors.New("it has several choices with calls among them, " +
			"and only one conversation can be followed; set the agent's n to 1")
	}
	return found, fault
}

func chatCall(node wire.Object) (*call, error) {
	function, _ := node["function"].(wire.Object)
	custom, _ := node["custom"].(wire.Object)
	c := newCall(node, "id", node, "arguments", true)
	if function != nil {
		c = newCall(node, "id", function, "arguments", true)
	} else if custom != nil {
		c = newCustomCall(node, "id", custom)
	}
	if kind := textField(node, "type"); kind != "" && kind != "function" && kind != "custom" {
		return c, unknownPart(kind)
	}
	if node["function"] != nil && node["custom"] != nil || node["name"] != nil && textField(node, "name") != c.Name {
		return c, errors.New("one of its calls names two tools")
	}
	return c, checkSpelling(function, custom)
}

func firstMessage(reply wire.Object) (message wire.Object) {
	if choices := wire.Objects(reply["choices"]); len(choices) > 0 {
		message, _ = choices[0]["message"].(wire.Object)
	}
	return message
}

func (chat) said(reply, _ wire.Object) []any {
	message := wire.Object{"role": "assistant", "content": nil}
	for field, value := range clone(firstMessage(reply)) {
		if value != nil && field != "annotations" {
			message[field] = value
		}
	}
	for _, node := range wire.Objects(message["tool_calls"]) {
		maps.DeleteFunc(node, func(field string, value any) bool { return field == "index" || value == nil })
	}
	return []any{message}
}

func (chat) remove(reply wire.Object, withheld func(wire.Object) bool) {
	filter(firstMessage(reply), "tool_calls", func(node wire.Object) bool { return !withheld(node) })
}

func (chat) answer(c *call, output string) any {
	if c.legacy {
		return wire.Object{"role": "function", "name": c.Name, "content": output}
	}
	return wire.Object{"role": "tool", "tool_call_id": c.ID, "content": output}
}
