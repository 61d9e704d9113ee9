package wire

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/quintain/quintain"
)

// Responses is OpenAI's Responses format, used without any state on the server.
type Responses struct{}

// Path implements [Format].
func (Responses) Path() string { return "/responses" }

// Request implements [Format].
func (Responses) Request(req Request) Object {
	input := []Object{}
	for _, m := range req.Messages {
		input = append(input, responsesItems(m, req.Tools)...)
	}
	// With nothing stored, reasoning survives from step to step only in encrypted form.
	body := Object{"model": req.Model, "input": input, "store": false, "include": []string{"reasoning.encrypted_content"}}
	addLimits(body, req, "max_output_tokens")
	if req.System != "" {
		body["instructions"] = req.System
	}
	if len(req.Tools) > 0 {
		tools := make([]Object, len(req.Tools))
		for i, tool := range req.Tools {
			// Strict is the default here, and would make every parameter required.
			tools[i] = Object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": schemaOf(tool), "strict": false}
		}
		body["tools"] = tools
	}
	if req.JSON {
		body["text"] = Object{"format": Object{"type": "json_object"}}
	}
	return body
}

func responsesItems(m Message, tools []quintain.Tool) []Object {
	if m.Role == Tool {
		return []Object{{"type": "function_call_output", "call_id": m.CallID, "output": m.Text}}
	}
	calls := make([]Object, len(m.Calls))
	for i, call := range m.Calls {
		calls[i] = Object{"type": "function_call", "call_id": call.ID, "name": sentName(call, tools), "arguments": Text(sentArguments(call))}
	}
	if items := replay(m.Echo, "function_call", calls); items != nil {
		return items
	}
	if m.Text == "" && len(calls) > 0 {
		return calls
	}
	message := Object{"type": "message", "role": m.Role, "content": m.Text}
	if len(m.Images) > 0 {
		parts := []Object{{"type": "input_text", "text": m.Text}}
		for _, image := range m.Images {
			parts = append(parts, Object{"type": "input_image", "image_url": dataURL(image), "detail": "auto"})
		}
		message["content"] = parts
	}
	return append([]Object{message}, calls...)
}

type responsesItem struct {
	Type      string          `json:"type"`
	ID        loose           `json:"id"`
	Role      string          `json:"role"`
	Content   content         `json:"content"`
	Summary   []content       `json:"summary"`
	CallID    loose           `json:"call_id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Output    content         `json:"output"`
	Phase     loose           `json:"phase"`
}

func (item responsesItem) call() quintain.ToolCall {
	return NewCall(string(cmp.Or(item.CallID, item.ID)), item.Name, item.Arguments)
}

type responsesBody struct {
	Status     loose                   `json:"status"`
	Error      json.RawMessage         `json:"error"`
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Output     []json.RawMessage       `json:"output"`
	Usage      struct {
		Input   count `json:"input_tokens"`
		Output  count `json:"output_tokens"`
		Details struct {
			Cached count `json:"cached_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

// ParseReply implements [Format].
func (Responses) ParseReply(body []byte) (Reply, error) {
	var b responsesBody
	if err := json.Unmarshal(body, &b); err != nil || b.Output == nil && b.Status == "" {
		return Reply{}, notAReply(body, err)
	}
	return b.reply()
}

func (b responsesBody) reply() (Reply, error) {
	r := Reply{InputTokens: int(b.Usage.Input), OutputTokens: int(b.Usage.Output), CachedTokens: int(b.Usage.Details.Cached)}
	switch {
	case present(b.Error):
		return Reply{}, ParseError(b.Error)
	case b.Status == "incomplete":
		r.Stop = cmp.Or(stopOf(b.Incomplete.Reason), CutOff)
	case b.Status != "completed" && b.Status != "":
		return Reply{}, &Error{Message: "the response has the status " + string(b.Status)}
	}
	text, echo := "", false
	for _, raw := range b.Output {
		var item responsesItem
		if err := json.Unmarshal(raw, &item); err != nil {
			return Reply{}, notAReply(raw, err)
		}
		switch item.Type {
		case "function_call":
			r.Calls = append(r.Calls, item.call())
		case "reasoning":
			for _, thought := range append(item.Summary, item.Content) {
				r.addReasoning(thought.reasoning + thought.text)
			}
			echo = true
		case "message", "":
			text, echo = joinText(text, item.Content.text), echo || item.Phase != ""
		}
	}
	r.setText(text)
	// The server refuses reasoning that nothing follows.
	if echo && (text != "" || len(r.Calls) > 0) {
		r.Echo = json.RawMessage(Text(b.Output))
	}
	return r, nil
}

// ParseStream implements [Format]. The last event repeats the whole response, except on
// servers that send the items only one by one, or only their text.
func (Responses) ParseStream(r io.Reader) (Reply, error) {
	var whole responsesBody
	var items []json.RawMessage
	var text strings.Builder
	err := readEvents(r, func(data []byte) (bool, error) {
		if string(data) == done {
			return true, ErrIncomplete
		}
		var event struct {
			Type     string          `json:"type"`
			Delta    loose           `json:"delta"`
			Item     json.RawMessage `json:"item"`
			Error    json.RawMessage `json:"error"`
			Response responsesBody   `json:"response"`
		}
		if err := json.Unmarshal(data, &event); err != nil {
			return true, notAReply(data, err)
		}
		if event.Type == "error" || present(event.Error) {
			return true, ParseError(data)
		}
		switch kind := strings.TrimPrefix(event.Type, "response."); kind {
		case "output_text.delta":
			text.WriteString(string(event.Delta))
		case "output_item.done":
			items = append(items, event.Item)
		case "completed", "incomplete", "failed":
			whole = event.Response
			whole.Status = cmp.Or(whole.Status, loose(kind))
			return true, nil
		}
		return false, nil
	})
	if err != nil {
		return Reply{}, err
	}
	if len(whole.Output) == 0 {
		whole.Output = items
	}
	reply, err := whole.reply()
	if err == nil && reply.Text == "" && reply.Reasoning == "" {
		reply.setText(text.String())
	}
	return reply, err
}
