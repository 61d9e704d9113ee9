package wire

import (
	"math"
	"slices"

	"github.com/quintain/quintain"
)

// Chat is OpenAI's Chat Completions format, which most servers speak.
type Chat struct{}

// Path implements [Format].
func (Chat) Path() string { return "/chat/completions" }

// fields are those of an assistant message, or of one of its calls, that are not part of the
// format: reasoning_content, thought signatures and whatever comes next. A message's echo holds
// them as {"message": fields, "calls": [fields]}.
type fields = map[string]Raw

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
	body := Object{"model": req.Model, "messages": chatMessages{req.System, req.Messages, req.Tools}}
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

// chatMessages writes a conversation straight into the body, since it is sent again at every step.
type chatMessages struct {
	system   string
	messages []Message
	tools    []quintain.Tool
}

func (c chatMessages) appendJSON(dst []byte) ([]byte, error) {
	dst = append(dst, '[')
	if c.system != "" {
		dst = appendChatMessage(dst, Message{Role: "system", Text: c.system}, nil)
	}
	for i, m := range c.messages {
		if i > 0 || c.system != "" {
			dst = append(dst, ',')
		}
		dst = appendChatMessage(dst, m, c.tools)
	}
	return append(dst, ']'), nil
}

// MarshalJSON implements [encoding/json.Marshaler].
func (c chatMessages) MarshalJSON() ([]byte, error) { return c.appendJSON(nil) }

func appendField(dst []byte, before, text string) []byte {
	return AppendString(append(dst, before...), text)
}

func appendChatMessage(dst []byte, m Message, tools []quintain.Tool) []byte {
	dst = appendField(dst, `{"role":`, m.Role)
	switch {
	case len(m.Calls) > 0 && m.Text == "":
		dst = append(dst, `,"content":null`...)
	case len(m.Images) > 0:
		dst = append(append(dst, `,"content":`...), Text(chatParts(m))...)
	default:
		dst = appendField(dst, `,"content":`, m.Text)
	}
	if m.Role == Tool {
		dst = appendField(dst, `,"tool_call_id":`, m.CallID)
	}
	echo := readEcho(m.Echo)
	if len(m.Calls) > 0 {
		echoed := slices.Collect(echo.Get("calls").Items())
		dst = append(dst, `,"tool_calls":[`...)
		for i, call := range m.Calls {
			dst = appendField(dst, `{"id":`, call.ID)
			dst = appendField(dst, `,"type":"function","function":{"arguments":`, Text(sentArguments(call)))
			dst = append(appendField(dst, `,"name":`, sentName(call, tools)), '}')
			if i < len(echoed) {
				dst = appendEchoed(dst, echoed[i], "id", "type", "function")
			}
			dst = append(dst, "},"...)
		}
		dst[len(dst)-1] = ']'
	}
	return append(appendEchoed(dst, echo.Get("message"), "role", "content", "tool_call_id", "tool_calls"), '}')
}

func appendEchoed(dst []byte, echoed Value, except ...string) []byte {
	for name, v := range echoed.Fields() {
		if !slices.Contains(except, name) {
			dst = append(append(appendField(dst, ",", name), ':'), v.raw()...)
		}
	}
	return dst
}

func chatParts(m Message) (parts []Object) {
	if m.Text != "" {
		parts = append(parts, Object{"type": "text", "text": m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, Object{"type": "image_url", "image_url": Object{"url": dataURL(image)}})
	}
	return parts
}
