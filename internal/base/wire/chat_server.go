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
	body := chatEnvelope("chat.completion", model, Object{"message": chatAnswer(reply), "finish_reason": finishReason(reply)})
	body["usage"] = chatUsageOf(reply)
	return body
}

// Stream implements [Format].
func (Chat) Stream(model string, reply Reply) []Event {
	const kind = "chat.completion.chunk"
	var events []Event
	send := func(delta Object, reason any) {
		events = append(events, Event{Data: Text(chatEnvelope(kind, model, Object{"delta": delta, "finish_reason": reason}))})
	}
	message := chatAnswer(reply)
	calls, _ := message["tool_calls"].([]Object)
	delete(message, "tool_calls")
	send(message, nil)
	for i, call := range calls {
		call["index"], call["function"] = i, Object{"name": reply.Calls[i].Name, "arguments": ""}
		send(Object{"tool_calls": []Object{call}}, nil)
		send(Object{"tool_calls": []Object{{"index": i, "function": Object{"arguments": writtenArguments(reply.Calls[i])}}}}, nil)
	}
	send(Object{}, finishReason(reply))
	last := chatEnvelope(kind, model, Object{})
	last["choices"], last["usage"] = []Object{}, chatUsageOf(reply)
	return append(events, Event{Data: Text(last)}, Event{Data: Done})
}

func chatEnvelope(kind, model string, choice Object) Object {
	choice["index"] = 0
	return Object{"id": "chatcmpl-0", "object": kind, "created": 0, "model": model, "choices": []Object{choice}}
}

func chatAnswer(reply Reply) Object {
	reply.Role = Assistant
	message, _ := Decode(appendChatMessage(nil, reply.Message, nil)) // it is one object
	calls := Objects(message["tool_calls"])
	if len(calls) > 0 {
		message["tool_calls"] = calls
	}
	for i, call := range calls {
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
