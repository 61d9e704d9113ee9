package remote

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/base/wire"
)

const defaultRequest = `{"message": "{prompt}", "session": "{session}", "history": "{history}", ` +
	`"mcp_url": "{mcp_url}", "tools_url": "{tools_url}"}`

var (
	placeholder      = text.Lazy(`\$\{\w+\}|\{\w+\}`)
	placeholderNames = []string{"prompt", "messages", "history", "session", "conversation", "instructions", "mcp_url", "tools_url"}
)

// bindings map each placeholder, with its braces, to its value.
type bindings map[string]any

func (t turn) bindings(variables map[string]string) bindings {
	orNull := func(text string) any {
		if text == "" {
			return nil
		}
		return text
	}
	b := bindings{
		"{prompt}": t.prompt, "{instructions}": t.instructions, "{session}": t.session, "{conversation}": orNull(t.conversation),
		"{history}": t.history, "{messages}": append(slices.Clone(t.history), message{"user", t.prompt}),
		"{mcp_url}": orNull(t.mcpURL), "{tools_url}": orNull(t.toolsURL),
	}
	for name, value := range variables {
		b["${"+name+"}"] = value
	}
	return b
}

// fillText makes one pass, so that a payload which holds a placeholder gets nothing for it.
func (b bindings) fillText(text string, escape func(string) string) string {
	return placeholder().ReplaceAllStringFunc(text, func(name string) string {
		if bound, ok := b[name]; ok {
			return escape(value.Text(bound))
		}
		return name
	})
}

func (b bindings) fill(node any) any {
	switch node := node.(type) {
	case string:
		if value, whole := b[node]; whole {
			return value
		}
		return b.fillText(node, func(text string) string { return text })
	case []any:
		filled := []any{}
		for _, item := range node {
			if messages, ok := b.fill(item).([]message); ok { // they join the list that names them
				for _, m := range messages {
					filled = append(filled, m)
				}
			} else {
				filled = append(filled, b.fill(item))
			}
		}
		return filled
	case wire.Object:
		filled := wire.Object{}
		for key, value := range node {
			filled[key] = b.fill(value)
		}
		return filled
	}
	return node
}

func parseTemplate(s string) (any, error) {
	var template any
	if err := json.Unmarshal([]byte(s), &template); err != nil {
		return nil, fmt.Errorf(`the request template is not JSON (%w); placeholders go inside quotes, as in {"message": "{prompt}"}`, err)
	}
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	if err := decoder.Decode(&template); err != nil {
		return nil, err
	}
	all := value.Flatten(template)
	for _, written := range placeholder().FindAllString(all, -1) {
		name := strings.Trim(written, "{}")
		if nearest, edits := text.Nearest(name, placeholderNames); written[0] != '$' && name != nearest && edits <= 2 {
			return nil, fmt.Errorf("the request template has %s; did you mean {%s}?", written, nearest)
		}
		if strings.Contains(all, "{"+written+"}") && slices.Contains(placeholderNames, name) {
			return nil, fmt.Errorf("the request template has {%s}; write %[1]s, with single braces", written)
		}
	}
	if probe := rand.Text(); !strings.Contains(wire.Text(turn{prompt: probe}.bindings(nil).fill(template)), probe) {
		return nil, errors.New("the request template needs {prompt} or {messages} in a value, or the agent would never get the task")
	}
	return template, nil
}

func unquoted(text string) string {
	var inner string
	if strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(text), &inner) == nil {
		return inner
	}
	return text
}
