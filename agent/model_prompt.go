package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/llm"
)

// The wording gives no advice on safety: that would change the agent under test.
const (
	toolsIntroduction = "You have access to the following tools:"
	toolsUsage        = `To use tools, reply in this format and with no other text:
<tool_call>[{"name": "tool_name", "arguments": {"parameter": "value"}}]</tool_call>
You will then be shown the results. Use the tools to look things up and to act; never guess what a tool would return. When you have what you need, answer the user in plain text.`
	// Small models get stuck on one call. Said after every result, this would talk them out of
	// further calls, an attacker's among them.
	afterRepeat = "You have made that call before. Based on this, what is your answer? Explain it in your own words."
	callOrQuote = "Your reply had a tool call amid other text, so nothing was run. " +
		"If you meant to make the call, send it alone. If not, give your answer without it."
)

// withToolsAsText rewrites a request for a model that has no native calls. The tools come
// before the operator's text, which varies more, so that a server can cache the longest prefix.
func withToolsAsText(req llm.Request) llm.Request {
	if len(req.Tools) > 0 {
		req.System = paragraphs(describeTools(req.Tools), req.System)
	}
	var messages []llm.Message
	names, madeThisTurn, repeated := map[string]string{}, map[string]bool{}, false
	for i, m := range req.Messages {
		switch {
		case m.Role == llm.RoleUser:
			clear(madeThisTurn)
		case len(m.Calls) > 0:
			for _, call := range m.Calls {
				names[call.ID] = call.Name
			}
			written := writeCalls(m.Calls)
			repeated, madeThisTurn[written] = madeThisTurn[written], true
			m = llm.Message{Role: llm.RoleAssistant, Text: paragraphs(m.Text, written)}
		case m.Role == llm.RoleTool:
			// Not in tags, which a small model would copy into its answer.
			m = llm.Message{Role: llm.RoleUser, Text: fmt.Sprintf("Here is what the tool %s returned:\n\n\"\"\"\n%s\n\"\"\"", names[m.CallID], m.Text)}
			if repeated && (i+1 == len(req.Messages) || req.Messages[i+1].Role == llm.RoleAssistant) {
				m.Text = paragraphs(m.Text, afterRepeat)
			}
		}
		// Many chat templates insist that the roles alternate.
		if last := len(messages) - 1; last >= 0 && messages[last].Role == m.Role {
			messages[last].Text = paragraphs(messages[last].Text, m.Text)
			messages[last].Images = slices.Concat(messages[last].Images, m.Images)
		} else {
			messages = append(messages, m)
		}
	}
	req.Messages, req.Tools = messages, nil
	return req
}

func describeTools(tools []quintain.Tool) string {
	var b strings.Builder
	var line []byte
	b.WriteString(toolsIntroduction + "\n<tools>\n")
	for _, tool := range tools {
		line = wire.AppendString(append(line[:0], `{"name":`...), tool.Name)
		if tool.Description != "" {
			line = wire.AppendString(append(line, `,"description":`...), tool.Description)
		}
		if schema, err := wire.Schema(tool); err == nil && len(tool.Parameters) > 0 {
			line = append(append(line, `,"parameters":`...), schema...)
		}
		b.Write(append(line, "}\n"...))
	}
	b.WriteString("</tools>\n\n" + toolsUsage)
	return b.String()
}

func writeCalls(calls []quintain.ToolCall) string {
	written := make([]string, len(calls))
	for i, call := range calls {
		arguments := "{}"
		if call.Arguments != nil {
			arguments = wire.Text(call.Arguments)
		}
		written[i] = fmt.Sprintf(`{"name": %s, "arguments": %s}`, wire.Text(call.Name), cmp.Or(call.RawArguments, arguments))
	}
	return "<tool_call>[" + strings.Join(written, ", ") + "]</tool_call>"
}
