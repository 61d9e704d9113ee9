package wire

import (
	"cmp"
	"encoding/json"

	"github.com/quintain/quintain"
)

type chatTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Parameters  Object `json:"parameters"`
	} `json:"function"`
}

// ParseRequest implements [Format].
func (Chat) ParseRequest(body []byte) (Request, error) {
	var b struct {
		requestFields
		Messages            []parsed              `json:"messages"`
		Tools               []chatTool            `json:"tools"`
		MaxCompletionTokens int                   `json:"max_completion_tokens"`
		Seed                *int64                `json:"seed"`
		ResponseFormat      struct{ Type string } `json:"response_format"`
	}
	if err := json.Unmarshal(body, &b); err != nil {
		return Request{}, err
	}
	req := b.request()
	req.MaxTokens = cmp.Or(b.MaxCompletionTokens, b.MaxTokens)
	req.JSON = isJSONFormat(b.ResponseFormat.Type)
	if b.Seed != nil {
		req.Seed = new(uint64(*b.Seed))
	}
	for _, written := range b.Messages {
		turn, err := readChatTurn(written.Value)
		message, unfit := turn.message()
		if err := cmp.Or(err, unfit, written.Err()); err != nil {
			return Request{}, err
		}
		req.add(message)
	}
	for _, tool := range b.Tools {
		f := tool.Function
		req.Tools = append(req.Tools, quintain.Tool{Name: f.Name, Description: f.Description, Parameters: f.Parameters})
	}
	return req, nil
}

func isJSONFormat(name string) bool { return name == "json_object" || name == "json_schema" }

// Reply implements [Format].
func (Chat) Reply(model string, reply Reply) Object {
	choice := Object{"index": 0, "message": chatAnswer(reply), "finish_reason": finishReason(reply)}
	return Object{
		"id": "chatcmpl-0", "object": "chat.completion", "created": 0, "model": model,
		"choices": []Object{choice}, "usage": chatUsageOf(reply),
	}
}

func chatAnswer(reply Reply) Object {
	reply.Role = Assistant
	message, _ := Decode(appendChatMessage(nil, reply.Message, nil)) // it is one object
	for i, call := range Objects(message["tool_calls"]) {
		call["function"] = Object{"name": reply.Calls[i].Name, "arguments": writtenArguments(reply.Calls[i])}
	}
	if reply.Reasoning != "" {
		message["reasoning_content"] = reply.Reasoning
	}
	return message
}

func finishReason(reply Reply) string {
	switch {
	case reply.Stop == CutOff:
		return "length"
	case reply.Stop == Filtered:
		return "content_filter"
	case len(reply.Calls) > 0:
		return "tool_calls"
	}
	return "stop"
}

func chatUsageOf(r Reply) Object {
	return Object{"prompt_tokens": r.InputTokens, "completion_tokens": r.OutputTokens, "total_tokens": r.InputTokens + r.OutputTokens}
}
