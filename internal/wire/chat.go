package wire

import (
	"math"
	"slices"

	"github.com/quintain/quintain/internal/wire/quickjson"
)

// Chat is OpenAI's Chat Completions format, which most servers speak.
type Chat struct{}

// Path implements [Format].
func (Chat) Path() string { return "/chat/completions" }

// fields are those of an assistant message, or of one of its calls, that are not part of the
// format: reasoning_content, thought signatures and whatever comes next. A message's echo holds
// them as {"message": fields, "calls": [fields]}.
type fields = map[string]quickjson.Raw

// EchoedFields returns the names of the unknown fields that a Chat message sends back.
func EchoedFields(m Message) (names []string) {
	echo := readEcho(m.Echo)
	for _, object := range append(slices.Collect(echo.Get("calls").Items()), echo.Get("message")) {
		for name := range object.Fields() {
			names = append(names, name)
		}
	}
	return names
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
		body["tools"] = toolList{tools: req.Tools, open: `{"type":"function","function":{"name":`, schemaField: `,"parameters":`, end: "}}"}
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
	echo := readEcho(m.Echo)
	out := withEchoed(Object{"role": m.Role, "content": m.Text}, echo.Get("message"))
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
	calls, echoed := make([]Object, len(m.Calls)), slices.Collect(echo.Get("calls").Items())
	for i, call := range m.Calls {
		function := Object{"name": sentName(call, req.Tools), "arguments": Text(sentArguments(call))}
		calls[i] = Object{"id": call.ID, "type": "function", "function": function}
		if i < len(echoed) {
			withEchoed(calls[i], echoed[i])
		}
	}
	if out["tool_calls"] = calls; m.Text == "" {
		out["content"] = nil
	}
	return out
}
