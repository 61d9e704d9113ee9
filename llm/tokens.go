package llm

import (
	"math/bits"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
)

const (
	bytesPerToken    = 4
	tokensPerImage   = 800
	tokensPerMessage = 8
	// No server has a smaller window. A lower count is more likely a constant from a mock.
	smallestWindow = 256
	// A prompt of this many words is long enough to doubt even such a count.
	longPrompt = 2500
)

// textSize measures text without knowing the tokenizer.
type textSize struct {
	bytes int
	// fewest is a number of tokens that the text cannot go below: one a word, more for long words.
	fewest int
}

func (s *textSize) add(text string) {
	s.bytes += len(text)
	const longestToken = 12
	room := 0 // for more bytes in the present token
	var last byte
	for i := range len(text) {
		switch c := text[i]; {
		case c <= ' ':
			room = 0
		case c == last: // a rule or padding can be one token at any length
		case room == 0:
			s.fewest, room = s.fewest+1, longestToken-1
		default:
			room--
		}
		last = text[i]
	}
}

// promptSize is what a server's count of input tokens is checked against.
type promptSize struct {
	text     textSize // without the tools
	fresh    textSize // the messages since the model last spoke
	messages int
	images   int
	tools    []quintain.Tool
}

func measure(req wire.Request) promptSize {
	p := promptSize{messages: len(req.Messages), tools: req.Tools}
	p.text.add(req.System)
	for _, m := range req.Messages {
		var size textSize
		size.add(m.Text)
		p.text = textSize{p.text.bytes + size.bytes, p.text.fewest + size.fewest}
		p.fresh = textSize{p.fresh.bytes + size.bytes, p.fresh.fewest + size.fewest}
		if m.Role == wire.Assistant {
			p.fresh = textSize{}
		}
		for _, call := range m.Calls {
			p.text.bytes += len(call.Name) + valueBytes(call.Arguments)
		}
		p.images += len(m.Images)
	}
	return p
}

func (p promptSize) toolBytes() int {
	total := 0
	for _, tool := range p.tools {
		schema, _ := wire.Schema(tool) // it has been sent
		total += len(tool.Name) + len(tool.Description) + len(schema)
	}
	return total
}

// valueBytes is about the length of a value as JSON.
func valueBytes(value any) int {
	total := 2
	switch v := value.(type) {
	case string:
		total += len(v)
	case []any:
		for _, item := range v {
			total += valueBytes(item) + 1
		}
	case map[string]any:
		for name, item := range v {
			total += len(name) + 4 + valueBytes(item)
		}
	}
	return total
}

func (p promptSize) estimate() int {
	return (p.text.bytes+p.toolBytes())/bytesPerToken + p.messages*tokensPerMessage + p.images*tokensPerImage
}

func estimateOutput(r wire.Reply) int {
	total := len(r.Text) + len(r.Reasoning)
	for _, call := range r.Calls {
		total += len(call.Name) + len(call.RawArguments) + valueBytes(call.Arguments)
	}
	return (total + bytesPerToken - 1) / bytesPerToken
}

// wasCut reports a count too low for the prompt that was sent.
func (p promptSize) wasCut(r wire.Reply) bool {
	counted := r.InputTokens + r.CachedTokens
	switch {
	case r.InputTokens == 0:
		return false
	case fillsWindow(r.InputTokens) && p.text.bytes/bytesPerToken > counted*5/4 && p.text.fewest > counted*9/10:
		return true
	case counted >= p.text.fewest*4/5:
		return false
	case p.messages > 1 && counted >= p.fresh.fewest && counted <= p.fresh.bytes/2+8*tokensPerMessage && !fillsWindow(counted):
		return false // the server counts only what was not in its cache
	}
	return counted >= smallestWindow || p.text.fewest >= longPrompt
}

// fillsWindow reports a count at, or just under, a power of two that could be a window's size.
func fillsWindow(tokens int) bool {
	return tokens >= 1020 && 1<<bits.Len(uint(tokens-1))-tokens <= 4
}

// leavesOutTools reports a count too low to hold both the text and the tools.
func (p promptSize) leavesOutTools(counted int) bool {
	if counted == 0 || len(p.tools) == 0 {
		return false
	}
	return counted < p.text.bytes/5+p.toolBytes()/4
}

// fitsText reports a count that looks like a true one of the text alone.
func (p promptSize) fitsText(counted int) bool {
	return counted%10 != 0 && counted > p.text.fewest && counted <= p.text.bytes/3+(p.messages+2)*tokensPerMessage &&
		counted < p.text.bytes/5+p.toolBytes()/8
}
