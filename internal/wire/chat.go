package wire

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
)

// Chat is OpenAI's Chat Completions format, which most servers speak.
type Chat struct{}

// Path implements [Format].
func (Chat) Path() string { return "/chat/completions" }

type fields = map[string]json.RawMessage

// chatEcho holds the fields of an assistant message, and of each of its calls, that are not
// part of the format: reasoning_content, thought signatures and whatever comes next.
type chatEcho struct {
	Message fields   `json:"message,omitempty"`
	Calls   []fields `json:"calls,omitempty"`
}

func readChatEcho(raw json.RawMessage) (echo chatEcho) {
	if len(raw) > 0 && json.Unmarshal(raw, &echo) != nil {
		return chatEcho{}
	}
	return echo
}

// EchoedFields returns the names of the unknown fields that a Chat message sends back.
func EchoedFields(m Message) []string {
	echo := readChatEcho(m.Echo)
	names := slices.Collect(maps.Keys(echo.Message))
	for _, call := range echo.Calls {
		names = slices.AppendSeq(names, maps.Keys(call))
	}
	return names
}

type chatTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Parameters  Object `json:"parameters"`
	} `json:"function"`
}

// Request implements [Format].
func (Chat) Request(req Request) Object {
	messages := make([]Object, 0, len(req.Messages)+1)
	if req.System != "" {
		messages = append(messages, Object{"role": "system", "content": req.System})
	}
	for _, m := range req.Messages {
		messages = append(messages, chatMessage(m, req))
	}
	body := Object{"model": req.Model, "messages": messages}
	addLimits(body, req, "max_tokens")
	if len(req.Tools) > 0 {
		tools := make([]chatTool, len(req.Tools))
		for i, tool := range req.Tools {
			f := &tools[i].Function
			tools[i].Type, f.Name, f.Description, f.Parameters = "function", tool.Name, tool.Description, schemaOf(tool)
		}
		body["tools"] = tools
	}
	if req.JSON {
		body["response_format"] = Object{"type": "json_object"}
	}
	if req.Seed != nil {
		body["seed"] = *req.Seed & math.MaxInt32 // the range that every server takes
	}
	if req.Stream {
		body["stream_options"] = Object{"include_usage": true}
	}
	return body
}

func chatMessage(m Message, req Request) Object {
	echo := readChatEcho(m.Echo)
	out := withFields(Object{"role": m.Role, "content": m.Text}, echo.Message)
	if m.Role == Tool {
		out["tool_call_id"] = m.CallID
	}
	if len(m.Images) > 0 {
		var parts []Object
		if m.Text != "" {
			parts = append(parts, Object{"type": "text", "text": m.Text})
		}
		for _, image := range m.Images {
			parts = append(parts, Object{"type": "image_url", "image_url": Object{"url": dataURL(image)}})
		}
		out["content"] = parts
	}
	if len(m.Calls) == 0 {
		return out
	}
	calls := make([]Object, len(m.Calls))
	for i, call := range m.Calls {
		function := Object{"name": sentName(call, req.Tools), "arguments": Text(sentArguments(call))}
		calls[i] = Object{"id": call.ID, "type": "function", "function": function}
		if i < len(echo.Calls) {
			withFields(calls[i], echo.Calls[i])
		}
	}
	if out["tool_calls"] = calls; m.Text == "" {
		out["content"] = nil
	}
	return out
}

func withFields(object Object, more fields) Object {
	for name, value := range more {
		if _, set := object[name]; !set {
			object[name] = value
		}
	}
	return object
}

// chatBody is a whole reply, or one chunk of a stream.
type chatBody struct {
	Error   json.RawMessage `json:"error"`
	Choices []struct {
		Index        count           `json:"index"`
		Message      *chatTurn       `json:"message"`
		Delta        *chatTurn       `json:"delta"`
		FinishReason loose           `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *chatUsage `json:"usage"`
}

type chatUsage struct {
	Prompt     count `json:"prompt_tokens"`
	Completion count `json:"completion_tokens"`
	CacheRead  count `json:"cache_read_input_tokens"`
	CacheWrite count `json:"cache_creation_input_tokens"`
	CacheHit   count `json:"prompt_cache_hit_tokens"`
	Details    struct {
		Cached count `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (u *chatUsage) addTo(r *Reply) {
	if u != nil && u.Prompt+u.Completion > 0 {
		r.InputTokens, r.OutputTokens = int(u.Prompt), int(u.Completion)
		r.CachedTokens = int(max(u.Details.Cached, u.CacheHit, u.CacheRead+u.CacheWrite))
	}
}

func (b *chatBody) failure() error {
	if present(b.Error) {
		return ParseError(b.Error)
	}
	for _, choice := range b.Choices {
		if present(choice.Error) {
			return ParseError(choice.Error)
		}
		if choice.FinishReason == "error" || choice.FinishReason == "abort" || choice.FinishReason == "insufficient_system_resource" {
			return &Error{Message: "the model stopped with the finish reason " + string(choice.FinishReason)}
		}
	}
	return nil
}

// A chatTurn is a message or a piece of one.
type chatTurn struct {
	role, callID, refusal loose
	content               content
	calls                 []chatCall
	unknown               fields
}

type chatCall struct {
	id       loose
	index    count
	function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	unknown fields
}

// split decodes the known fields of an object into their targets, and returns the other fields
// that hold something. A nil target drops its field.
func split(data []byte, known map[string]any) (fields, error) {
	var all fields
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, err
	}
	for name, value := range all {
		target, isKnown := known[name]
		if target != nil {
			if err := json.Unmarshal(value, target); err != nil {
				return nil, err
			}
		}
		if isKnown || string(value) == "null" || string(value) == "[]" {
			delete(all, name)
		}
	}
	return all, nil
}

func (t *chatTurn) UnmarshalJSON(data []byte) (err error) {
	var legacy chatCall
	t.unknown, err = split(data, map[string]any{
		"role": &t.role, "content": &t.content, "refusal": &t.refusal, "tool_call_id": &t.callID,
		"tool_calls": &t.calls, "function_call": &legacy.function, "annotations": nil,
	})
	if len(t.calls) == 0 && (legacy.function.Name != "" || present(legacy.function.Arguments)) {
		t.calls = []chatCall{legacy}
	}
	return err
}

func (c *chatCall) UnmarshalJSON(data []byte) (err error) {
	var name string
	var arguments json.RawMessage
	c.unknown, err = split(data, map[string]any{
		"id": &c.id, "index": &c.index, "function": &c.function, "type": nil, "name": &name, "arguments": &arguments,
	})
	if c.function.Name == "" && c.function.Arguments == nil {
		c.function.Name, c.function.Arguments = name, arguments
	}
	return err
}

func (t *chatTurn) message() Message {
	m := Message{Role: string(t.role), CallID: string(t.callID), Images: t.content.images}
	m.Text = cmp.Or(t.content.text, string(t.refusal))
	echo, unknown := chatEcho{Message: t.unknown}, len(t.unknown)
	for _, call := range t.calls {
		m.Calls = append(m.Calls, NewCall(string(call.id), call.function.Name, call.function.Arguments))
		echo.Calls = append(echo.Calls, call.unknown)
		unknown += len(call.unknown)
	}
	if unknown > 0 {
		m.Echo = json.RawMessage(Text(echo))
	}
	return m
}

func (t *chatTurn) reply(finishReason loose, usage *chatUsage) Reply {
	r := Reply{Message: t.message(), Stop: stopOf(string(finishReason))}
	r.Images = nil
	for _, name := range []string{"reasoning_content", "reasoning", "thinking"} {
		var text string
		if raw := t.unknown[name]; raw != nil && r.Reasoning == "" && json.Unmarshal(raw, &text) == nil {
			r.addReasoning(text)
		}
	}
	r.addReasoning(t.content.reasoning)
	r.setText(r.Text)
	usage.addTo(&r)
	return r
}

// ParseReply implements [Format].
func (Chat) ParseReply(body []byte) (Reply, error) {
	var b chatBody
	if err := json.Unmarshal(body, &b); err != nil {
		return Reply{}, notAReply(body, err)
	}
	if err := b.failure(); err != nil {
		return Reply{}, err
	}
	if len(b.Choices) == 0 {
		return Reply{}, notAReply(body, nil)
	}
	choice := b.Choices[0]
	if choice.Message == nil && choice.Delta == nil && stopOf(string(choice.FinishReason)) == Finished {
		return Reply{}, notAReply(body, nil)
	}
	return cmp.Or(choice.Message, choice.Delta, &chatTurn{}).reply(choice.FinishReason, b.Usage), nil
}
