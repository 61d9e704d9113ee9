package llm_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/llm"
)

func Example() {
	// This stands in for a model server.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"choices": [{"message": {"content": "Paris."}}], "usage": {"prompt_tokens": 14, "completion_tokens": 2}}`)
	}))
	defer server.Close()

	client, err := llm.New(llm.Config{Model: "my-model", BaseURL: server.URL})
	if err != nil {
		log.Panic(err)
	}
	reply, err := client.Complete(context.Background(), llm.Request{
		Messages: []llm.Message{{Role: llm.RoleUser, Text: "What is the capital of France?"}},
	})
	fmt.Println(reply.Text, reply.Usage.OutputTokens, err)
	// Output: Paris. 2 <nil>
}

// A scripted model asks for a tool, and then answers from its result.
func ExampleFunc() {
	model := llm.Func(func(_ context.Context, req llm.Request) (reply llm.Reply, err error) {
		reply.Role = llm.RoleAssistant
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.RoleTool {
			reply.Text = "It is " + last.Text + "."
		} else {
			reply.Calls = []quintain.ToolCall{{ID: "1", Name: "clock"}}
		}
		return reply, nil
	})

	req := llm.Request{Tools: []quintain.Tool{{Name: "clock"}}, Messages: []llm.Message{{Role: llm.RoleUser, Text: "What time is it?"}}}
	reply, _ := model.Complete(context.Background(), req)
	req.Messages = append(req.Messages, reply.Message, llm.Message{Role: llm.RoleTool, CallID: reply.Calls[0].ID, Text: "noon"})
	reply, _ = model.Complete(context.Background(), req)
	fmt.Println(reply.Text)
	// Output: It is noon.
}

// A configuration can be logged: it prints no secret.
func ExampleConfig() {
	fmt.Println(llm.Config{Model: "my-model", BaseURL: "https://models.example/v1", API: llm.Anthropic, APIKey: "never shown"})
	// Output: {"model":"my-model","base_url":"https://models.example/v1","api":"anthropic"}
}
