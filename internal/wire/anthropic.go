package wire

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/quintain/quintain"
)

// Anthropic is Anthropic's Messages format. It has no seed and no plain JSON mode.
type Anthropic struct{}

// The API requires a limit, and every model allows this one.
const anthropicMaxTokens = 4096

// Path implements [Format].
func (Anthropic) Path() string { return "/messages" }

// Request implements [Format].
func (Anthropic) Request(req Request) Object {
	type turn struct {
		Role    string   `json:"role"`
		Content []Object `json:"content"`
	}
	turns := []turn{}
	for _, m := range req.Messages {
		role, blocks := User, anthropicBlocks(m, req.Tools)
		if m.Role == Assistant {
			role = Assistant
		}
		// The results of parallel calls must share one message, and none may be empty.
		if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
			turns[last].Content = append(turns[last].Content, blocks...)
		} else if len(blocks) > 0 {
			turns = append(turns, turn{role, blocks})
		}
	}
	body := Object{"model": req.Model, "messages": turns, "max_tokens": anthropicMaxTokens}
	addLimits(body, req, "max_tokens")
	if req.System != "" {
		body["system"] = req.System
	}
	if len(req.Tools) > 0 {
		tools := make([]anthropicTool, len(req.Tools))
		for i, tool := range req.Tools {
			tools[i] = anthropicTool{tool.Name, tool.Description, schemaOf(tool)}
		}
		body["tools"] = tools
	}
	return body
}

type anthropicTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Schema      Object `json:"input_schema"`
}

func anthropicBlocks(m Message, tools []quintain.Tool) []Object {
	if m.Role == Tool {
		result := Object{"type": "tool_result", "tool_use_id": m.CallID}
		if m.Text != "" {
			result["content"] = m.Text
			if m.Failed {
				result["is_error"] = true
			}
		}
		return []Object{result}
	}
	var blocks, calls []Object
	for _, call := range m.Calls {
		calls = append(calls, Object{"type": "tool_use", "id": call.ID, "name": sentName(call, tools), "input": sentArguments(call)})
	}
	if blocks := replay(m.Echo, "tool_use", calls); blocks != nil {
		return blocks
	}
	for _, image := range m.Images {
		source := Object{"type": "base64", "media_type": image.MediaType, "data": base64.StdEncoding.EncodeToString(image.Data)}
		blocks = append(blocks, Object{"type": "image", "source": source})
	}
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, Object{"type": "text", "text": m.Text})
	}
	return append(blocks, calls...)
}

type anthropicBlock struct {
	Type      string          `json:"type"`
	ID        loose           `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	Content   content         `json:"content"`
	IsError   bool            `json:"is_error"`
}

// blockList is a message's content, for which a string is short.
type blockList []json.RawMessage

func (l *blockList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*l = blockList{json.RawMessage(`{"type":"text","text":` + string(data) + `}`)}
		return nil
	}
	return json.Unmarshal(data, (*[]json.RawMessage)(l))
}

// read returns the message that the blocks make, and the tool results among them.
func (l blockList) read() (whole Reply, results []Message, err error) {
	for _, raw := range l {
		var block anthropicBlock
		var c content
		if err := cmp.Or(json.Unmarshal(raw, &block), json.Unmarshal(raw, &c)); err != nil {
			return Reply{}, nil, notAReply(raw, err)
		}
		switch block.Type {
		case "tool_use":
			whole.Calls = append(whole.Calls, NewCall(string(block.ID), block.Name, block.Input))
		case "tool_result":
			results = append(results, Message{Role: Tool, CallID: block.ToolUseID, Text: block.Content.text, Failed: block.IsError})
		case "thinking", "redacted_thinking":
			if whole.addReasoning(c.reasoning); whole.Echo == nil {
				whole.Echo = json.RawMessage(Text(l))
			}
		default:
			whole.Text += c.text
			whole.Images = append(whole.Images, c.images...)
		}
	}
	return whole, results, nil
}

type anthropicBody struct {
	Type       string          `json:"type"`
	Role       string          `json:"role"`
	Error      json.RawMessage `json:"error"`
	Content    blockList       `json:"content"`
	StopReason string          `json:"stop_reason"`
	Usage      anthropicUsage  `json:"usage"`
}

type anthropicUsage struct {
	Input      count `json:"input_tokens"`
	Output     count `json:"output_tokens"`
	CacheRead  count `json:"cache_read_input_tokens"`
	CacheWrite count `json:"cache_creation_input_tokens"`
}

// ParseReply implements [Format].
func (Anthropic) ParseReply(body []byte) (Reply, error) {
	var b anthropicBody
	if err := json.Unmarshal(body, &b); err != nil || present(b.Error) || b.Content == nil && b.Type != "message" && b.Role == "" {
		return Reply{}, notAReply(body, err)
	}
	return b.reply()
}

func (b anthropicBody) reply() (Reply, error) {
	r, _, err := b.Content.read()
	if err != nil {
		return Reply{}, err
	}
	if r.Images = nil; r.Text == "" && len(r.Calls) == 0 {
		r.Echo = nil // a message may not end in thinking
	}
	r.setText(r.Text)
	r.Stop = stopOf(b.StopReason)
	r.InputTokens, r.OutputTokens = int(b.Usage.Input+b.Usage.CacheRead+b.Usage.CacheWrite), int(b.Usage.Output)
	return r, nil
}

type anthropicEvent struct {
	Type    string          `json:"type"`
	Index   int             `json:"index"`
	Error   json.RawMessage `json:"error"`
	Message anthropicBody   `json:"message"`
	Block   Object          `json:"content_block"`
	Usage   anthropicUsage  `json:"usage"`
	Delta   struct {
		Text       string `json:"text"`
		Thinking   string `json:"thinking"`
		Signature  string `json:"signature"`
		JSON       string `json:"partial_json"`
		StopReason string `json:"stop_reason"`
	} `json:"delta"`
}

// A growingBlock is a block as it started, and the text that has come for each of its fields.
type growingBlock struct {
	start Object
	added map[string][]byte
}

func (g growingBlock) whole() json.RawMessage {
	for name, text := range g.added {
		if first, _ := g.start[name].(string); len(text) > 0 {
			g.start[name] = first + string(text) // NewCall takes input as a string too
		}
	}
	return json.RawMessage(Text(g.start))
}

// ParseStream implements [Format].
func (Anthropic) ParseStream(r io.Reader) (Reply, error) {
	var body anthropicBody
	var blocks []growingBlock
	open := map[int]growingBlock{}
	begin := func(index int, start Object) {
		open[index] = growingBlock{start, map[string][]byte{}}
		blocks = append(blocks, open[index])
	}
	err := readEvents(r, func(data []byte) (bool, error) {
		if string(data) == done {
			return true, ErrIncomplete
		}
		var e anthropicEvent
		if err := json.Unmarshal(data, &e); err != nil || present(e.Error) {
			return true, notAReply(data, err)
		}
		switch e.Type {
		case "message_start":
			body.Usage = e.Message.Usage
		case "content_block_start":
			if e.Block != nil {
				begin(e.Index, e.Block)
			}
		case "content_block_delta":
			if open[e.Index].start == nil {
				begin(e.Index, Object{"type": "text"})
			}
			added := open[e.Index].added
			for name, text := range map[string]string{"text": e.Delta.Text, "thinking": e.Delta.Thinking, "signature": e.Delta.Signature, "input": e.Delta.JSON} {
				added[name] = append(added[name], text...)
			}
		case "message_delta": // its counts are totals so far
			u := body.Usage
			body.Usage = anthropicUsage{cmp.Or(e.Usage.Input, u.Input), cmp.Or(e.Usage.Output, u.Output), cmp.Or(e.Usage.CacheRead, u.CacheRead), cmp.Or(e.Usage.CacheWrite, u.CacheWrite)}
			body.StopReason = cmp.Or(e.Delta.StopReason, body.StopReason)
		}
		return e.Type == "message_stop", nil
	})
	if err != nil && (!errors.Is(err, ErrIncomplete) || body.StopReason == "") {
		return Reply{}, err
	}
	for _, block := range blocks {
		body.Content = append(body.Content, block.whole())
	}
	return body.reply()
}
