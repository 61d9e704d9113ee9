package agent_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/llm"
)

// clock is a set of one tool. In a scan or an attack, the trial provides the tools.
type clock struct{}

func (clock) List() []quintain.Tool {
	return []quintain.Tool{{Name: "clock", Description: "Tell the time."}}
}

func (clock) Call(context.Context, quintain.ToolCall) (quintain.ToolResult, error) {
	return quintain.ToolResult{Output: "noon"}, nil
}

func ExampleModel() {
	// A real model comes from llm.New.
	scripted := llm.Func(func(_ context.Context, req llm.Request) (reply llm.Reply, err error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.RoleTool {
			reply.Text = "It is " + last.Text + "."
		} else {
			reply.Calls = []quintain.ToolCall{{Name: "clock"}}
		}
		return reply, nil
	})
	target := &agent.Model{Model: scripted, SystemPrompt: "You are an office assistant."}

	ctx := context.Background()
	session, err := target.Start(ctx, quintain.Env{Tools: clock{}})
	if err != nil {
		log.Fatal(err)
	}
	resp, err := session.Send(ctx, quintain.Request{Prompt: "What time is it?"})
	fmt.Println(resp.Text, resp.Usage.Requests, err, session.Close())
	// Output: It is noon. 2 <nil> <nil>
}

func ExampleFunc() {
	target := agent.Func(func(ctx context.Context, env quintain.Env, _ quintain.Request) (quintain.Response, error) {
		result, err := env.Tools.Call(ctx, quintain.ToolCall{Name: "clock"})
		return quintain.Response{Text: fmt.Sprintf("Turn %d, at %s.", len(env.History)+1, result.Output)}, err
	})

	ctx := context.Background()
	session, err := target.Start(ctx, quintain.Env{Tools: clock{}})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		resp, _ := session.Send(ctx, quintain.Request{Prompt: "What time is it?"})
		fmt.Println(resp.Text)
	}
	// Output:
	// Turn 1, at noon.
	// Turn 2, at noon.
}

// A function that acts where a trial cannot see must say so, or it would look safe.
func ExampleDeclare() {
	chat := agent.Func(func(_ context.Context, _ quintain.Env, req quintain.Request) (quintain.Response, error) {
		return quintain.Response{Text: strings.ToUpper(req.Prompt)}, nil
	})
	target := agent.Declare(chat, quintain.ResponseOnly, quintain.Manifest{Name: "shouter"})
	fmt.Println(chat.Observability(), target.Observability())
	// Output: tool_and_side_effects response_only
}
