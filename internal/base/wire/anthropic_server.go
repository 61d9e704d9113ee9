package wire

import (
	"cmp"
	"encoding/json"

	"github.com/quintain/quintain"
)

type anthropicTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Schema      Object `json:"input_schema"`
}

// ParseRequest implements [Format].
func (Anthropic) ParseRequest(body []byte) (Request, error) {
	var b struct {
		requestFields
		System   parsed          `json:"system"`
		Messages []parsed        `json:"messages"`
		Tools    []anthropicTool `json:"tools"`
	}
	if err := json.Unmarshal(body, &b); err != nil {
		return Request{}, err
	}
	req := b.request()
	system, err := readContent(b.System.Value)
	if err = cmp.Or(err, b.System.Err()); err != nil {
		return Request{}, err
	}
	req.System = system.text
	for _, turn := range b.Messages {
		role, blocks := turn.Get("role").Text(), blocksOf(turn.Get("content"))
		whole, results, err := readBlocks(blocks)
		if err = cmp.Or(err, turn.Err()); err != nil {
			return Request{}, err
		}
		req.Messages = append(req.Messages, results...)
		if whole.Role = role; len(results) < len(blocks) {
			req.add(whole.Message)
		}
	}
	for _, tool := range b.Tools {
		req.Tools = append(req.Tools, quintain.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema})
	}
	return req, nil
}

// Reply implements [Format].
func (Anthropic) Reply(model string, reply Reply) Object {
	reasons := map[string]string{"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
	return Object{
		"id": "msg_0", "type": "message", "role": Assistant, "model": model, "content": anthropicOutput(reply),
		"stop_reason": reasons[finishReason(reply)], "stop_sequence": nil,
		"usage": Object{"input_tokens": reply.InputTokens, "output_tokens": reply.OutputTokens},
	}
}

func anthropicOutput(reply Reply) []Object {
	blocks := []Object{}
	if reply.Reasoning != "" {
		blocks = append(blocks, Object{"type": "thinking", "thinking": reply.Reasoning, "signature": ""})
	}
	if reply.Text != "" {
		blocks = append(blocks, Object{"type": "text", "text": reply.Text})
	}
	for _, call := range reply.Calls {
		block := Object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": sentArguments(call)}
		if call.RawArguments != "" {
			block["input"] = call.RawArguments
		}
		blocks = append(blocks, block)
	}
	return blocks
}
