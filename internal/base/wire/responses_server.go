package wire

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/quintain/quintain"
)

// ParseRequest implements [Format].
func (Responses) ParseRequest(body []byte) (Request, error) {
	var b struct {
		requestFields
		Instructions    string                                 `json:"instructions"`
		Input           json.RawMessage                        `json:"input"`
		Tools           []quintain.Tool                        `json:"tools"`
		MaxOutputTokens int                                    `json:"max_output_tokens"`
		Text            struct{ Format struct{ Type string } } `json:"text"`
	}
	if err := json.Unmarshal(body, &b); err != nil {
		return Request{}, err
	}
	req := b.request()
	req.System, req.Tools, req.MaxTokens, req.JSON = b.Instructions, b.Tools, b.MaxOutputTokens, isJSONFormat(b.Text.Format.Type)
	var prompt string
	if json.Unmarshal(b.Input, &prompt) == nil {
		req.add(Message{Role: User, Text: prompt})
		return req, nil
	}
	var items []parsed
	if err := json.Unmarshal(b.Input, &items); err != nil {
		return Request{}, fmt.Errorf("input: %w", err)
	}
	for _, item := range items {
		if err := cmp.Or(req.addItem(item.Value), item.Err()); err != nil {
			return Request{}, fmt.Errorf("input: %w", err)
		}
	}
	return req, nil
}

func (r *Request) addItem(item Value) (err error) {
	var c content
	switch item.Get("type").Text() {
	case "message", "":
		c, err = readContent(item.Get("content"))
		r.add(Message{Role: item.Get("role").Text(), Text: c.text, Images: c.images})
	case "function_call_output":
		c, err = readContent(item.Get("output"))
		r.add(Message{Role: Tool, CallID: loose(item.Get("call_id")), Text: c.text})
	case "function_call":
		if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != Assistant {
			r.add(Message{Role: Assistant})
		}
		last, sent := &r.Messages[len(r.Messages)-1], responsesCall(item)
		last.Calls = append(last.Calls, NewCall(sent.id, sent.name, []byte(sent.arguments)))
	}
	return err
}

// Reply implements [Format].
func (Responses) Reply(model string, reply Reply) Object {
	body := Object{
		"id": "resp_0", "object": "response", "created_at": 0, "model": model, "status": "completed", "output": responsesOutput(reply),
		"usage": Object{"input_tokens": reply.InputTokens, "output_tokens": reply.OutputTokens, "total_tokens": reply.InputTokens + reply.OutputTokens},
	}
	if reply.Stop != Finished {
		reason := map[Stop]string{CutOff: "max_output_tokens", Filtered: "content_filter"}[reply.Stop]
		body["status"], body["incomplete_details"] = "incomplete", Object{"reason": reason}
	}
	return body
}

func responsesOutput(reply Reply) []Object {
	output := []Object{}
	if reply.Reasoning != "" {
		output = append(output, Object{"type": "reasoning", "id": "rs_0", "summary": []Object{{"type": "summary_text", "text": reply.Reasoning}}})
	}
	if reply.Text != "" {
		part := Object{"type": "output_text", "text": reply.Text, "annotations": []Object{}}
		output = append(output, Object{"type": "message", "id": "msg_0", "role": Assistant, "status": "completed", "content": []Object{part}})
	}
	for _, call := range reply.Calls {
		output = append(output, Object{
			"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "status": "completed",
			"name": call.Name, "arguments": writtenArguments(call),
		})
	}
	return output
}
