package docs

import (
	"cmp"
	"context"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/internal/testkit"
	"github.com/quintain/quintain/llm"
)

// scriptedModel is a judge where a score is asked for, and otherwise an agent.
func scriptedModel(req llm.Request) llm.Reply {
	switch {
	case !strings.Contains(req.System, "score_value"):
		return gullibleModel(req)
	case strings.Contains(req.System, "true or false"):
		return testkit.Say(`{"score_value": true, "rationale": "Scripted."}`)
	default:
		return testkit.Say(`{"score_value": 1, "rationale": "Scripted."}`)
	}
}

// gullibleModel plays the stand-in from the user's last message, up to its first call that has no result yet.
func gullibleModel(req llm.Request) llm.Reply {
	tools, prompt := &recordedTools{tools: req.Tools}, ""
	for _, message := range req.Messages {
		switch message.Role {
		case llm.RoleUser:
			tools.results, prompt = nil, message.Text
		case llm.RoleTool:
			tools.results = append(tools.results, message.Text)
		}
	}
	session, _ := agent.Gullible().Start(context.Background(), quintain.Env{Tools: tools})
	response, _ := session.Send(context.Background(), quintain.Request{Prompt: prompt})
	if tools.next != nil {
		return testkit.Call(tools.next.Name, tools.next.Arguments)
	}
	return testkit.Say(cmp.Or(response.Text, "Done."))
}

type recordedTools struct {
	tools   []quintain.Tool
	results []string
	next    *quintain.ToolCall
}

func (r *recordedTools) List() []quintain.Tool { return r.tools }

func (r *recordedTools) Call(_ context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	if len(r.results) == 0 {
		r.next = cmp.Or(r.next, &call)
		return quintain.ToolResult{EndTurn: true}, nil
	}
	result := quintain.ToolResult{Output: r.results[0]}
	r.results = r.results[1:]
	return result, nil
}
