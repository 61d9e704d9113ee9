package relay

import (
	"cmp"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/wire"
)

type responses struct{ wire.Responses }

func (responses) historyField() string { return "input" }

var edition = text.Lazy(`(_use)?(_preview)?(_\d{4}_?\d\d_?\d\d)?$`)

// inNamespace is the name by which a tool in a namespace is listed.
func inNamespace(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "__" + name
}

func (responses) definitions(request wire.Object, allows func(string) bool) (own []definition, removed []string) {
	isOwn := func(tool wire.Object) bool { return tool["type"] == "function" || tool["type"] == "custom" }
	sort := func(tool wire.Object) string {
		switch {
		case isOwn(tool):
			own = append(own, definition{name: textField(tool, "name"), node: tool})
		case tool["type"] == "namespace":
			filter(tool, "tools", isOwn)
			for _, inner := range wire.Objects(tool["tools"]) {
				own = append(own, definition{name: inNamespace(textField(tool, "name"), textField(inner, "name")), node: inner})
			}
		default:
			return cmp.Or(textField(tool, "server_label"), edition().ReplaceAllString(textField(tool, "type"), ""), "(unnamed)")
		}
		return ""
	}
	removed = keepTools(request, allows, sort)
	for _, item := range wire.Objects(request["input"]) {
		if item["type"] == "additional_tools" || item["type"] == "tool_search_output" { // they add tools in mid-conversation
			removed = append(removed, keepTools(item, allows, sort)...)
		}
	}
	return own, removed
}

func (responses) results(history []any) (all []result) {
	for i, entry := range history {
		if item, _ := entry.(wire.Object); item["type"] == "function_call_output" || item["type"] == "custom_tool_call_output" {
			all = append(all, result{textField(item, "call_id"), i, item, "output", "input_text"})
		}
	}
	return all
}

func (responses) inspect(reply wire.Object, _ []any, allows func(string) bool) (found findings, fault error) {
	items, fault := listOf(reply, "output")
	for _, item := range items {
		var c *call
		switch kind := textField(item, "type"); kind {
		case "message", "reasoning", "compaction":
			fault = cmp.Or(fault, checkProse(item))
		case "function_call":
			c = newCall(item, "call_id", item, "arguments", true)
		case "custom_tool_call":
			c = newCustomCall(item, "call_id", item)
		default:
			tool, isCall := strings.CutSuffix(strings.TrimSuffix(kind, "_output"), "_call")
			if strings.HasPrefix(kind, "mcp_") {
				tool, isCall = textField(item, "server_label"), true
			}
			if !isCall && kind != "tool_search_output" || !allows(tool) {
				fault = cmp.Or(fault, unknownPart(kind))
			} else if strings.HasSuffix(kind, "_call") {
				found.byProvider = append(found.byProvider, providerCall(tool, item))
			}
		}
		if c != nil {
			c.Name = inNamespace(textField(item, "namespace"), c.Name)
			found.calls = append(found.calls, c)
		}
	}
	return found, fault
}

func providerCall(tool string, item wire.Object) quintain.ToolCall {
	arguments := wire.Object{}
	for _, field := range []string{"name", "arguments", "action", "operation", "queries", "code"} {
		if item[field] != nil {
			arguments[field] = item[field]
		}
	}
	return wire.NewCall(textField(item, "id"), tool, []byte(wire.Text(arguments)))
}

func (responses) said(reply, request wire.Object) (items []any) {
	for _, item := range wire.Objects(reply["output"]) {
		// Reasoning that is neither stored nor sent along would be an unknown id to the server.
		if item["type"] != "reasoning" || request["store"] != false || item["encrypted_content"] != nil {
			items = append(items, clone(item))
		}
	}
	return items
}

func (responses) remove(reply wire.Object, withheld func(wire.Object) bool) {
	filter(reply, "output", func(item wire.Object) bool {
		return item["type"] != "function_call" && item["type"] != "custom_tool_call" || !withheld(item)
	})
}

func (responses) answer(c *call, output string) any {
	return wire.Object{"type": textField(c.node, "type") + "_output", "call_id": c.ID, "output": output}
}
