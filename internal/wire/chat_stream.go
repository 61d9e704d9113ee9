package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// chatStream puts a message together from its pieces.
type chatStream struct {
	text, reasoning strings.Builder
	unknown         fields
	calls           []chatCall
	latest          map[count]int // the place in calls of the latest call with each index
	finishReason    loose
	usage           *chatUsage
	begun           bool
}

// ParseStream implements [Format].
func (Chat) ParseStream(r io.Reader) (Reply, error) {
	s := chatStream{unknown: fields{}, latest: map[count]int{}}
	err := readEvents(r, s.add)
	if errors.Is(err, ErrIncomplete) && s.finishReason != "" {
		err = nil
	} else if err == nil && !s.begun {
		err = ErrIncomplete
	}
	if err != nil {
		return Reply{}, err
	}
	whole := chatTurn{content: content{text: s.text.String(), reasoning: s.reasoning.String()}, calls: s.calls, unknown: s.unknown}
	return whole.reply(s.finishReason, s.usage), nil
}

func (s *chatStream) add(data []byte) (last bool, err error) {
	if string(data) == done {
		return true, nil
	}
	var chunk chatBody
	if err := json.Unmarshal(data, &chunk); err != nil {
		return true, notAReply(data, err)
	}
	if err := chunk.failure(); err != nil {
		return true, err
	}
	s.usage = cmp.Or(chunk.Usage, s.usage)
	for _, choice := range chunk.Choices {
		if choice.Index != 0 {
			continue
		}
		delta := choice.Delta
		if delta == nil && !s.begun {
			delta = choice.Message
		}
		s.begun, s.finishReason = true, cmp.Or(choice.FinishReason, s.finishReason)
		if delta == nil {
			continue
		}
		s.text.WriteString(delta.content.text + string(delta.refusal))
		s.reasoning.WriteString(delta.content.reasoning)
		for name, value := range delta.unknown {
			s.unknown[name] = extend(s.unknown[name], value)
		}
		for _, piece := range delta.calls {
			s.addCall(piece)
		}
	}
	return false, nil
}

// extend joins two JSON strings or two lists. Any other value replaces the one before.
func extend(old, more json.RawMessage) json.RawMessage {
	switch {
	case len(old) > 0 && old[0] == '"' && more[0] == '"':
		return append(old[:len(old)-1], more[1:]...)
	case len(old) > 0 && old[0] == '[' && more[0] == '[':
		if len(bytes.TrimSpace(more[1:])) == 1 {
			return old
		}
		if len(bytes.TrimSpace(old[1:])) > 1 {
			return append(append(old[:len(old)-1], ','), more[1:]...)
		}
	}
	return more
}

// addCall cannot trust the index alone, since some servers give every call index 0.
func (s *chatStream) addCall(piece chatCall) {
	text := fragment(piece.function.Arguments)
	piece.function.Arguments = text
	at, known := s.latest[piece.index]
	if piece.id != "" && piece.function.Name == "" && (!known || s.calls[at].id != piece.id) {
		for i, call := range s.calls {
			if call.id == piece.id {
				at, known = i, true
			}
		}
	}
	if !known || startsCall(s.calls[at], piece) {
		if known && piece.function.Name == "" {
			piece.function.Name = s.calls[at].function.Name
		}
		s.latest[piece.index] = len(s.calls)
		s.calls = append(s.calls, piece)
		return
	}
	call := &s.calls[at]
	call.id = cmp.Or(call.id, piece.id)
	if piece.function.Name != call.function.Name {
		call.function.Name += piece.function.Name
	}
	if len(bytes.TrimSpace(text)) > 0 && string(call.function.Arguments) == "{}" { // a placeholder
		call.function.Arguments = nil
	}
	call.function.Arguments = append(call.function.Arguments, text...)
	for name, value := range piece.unknown {
		if call.unknown == nil {
			call.unknown = fields{}
		}
		call.unknown[name] = value
	}
}

func startsCall(current, piece chatCall) bool {
	name, sofar := piece.function.Name, current.function.Arguments
	if name != "" && current.function.Name != "" {
		if piece.id != "" && current.id != "" && piece.id != current.id {
			return true
		}
		if name != current.function.Name && len(sofar) > 0 {
			return true
		}
	}
	if name == "" && string(sofar) == "{}" {
		return false
	}
	return bytes.HasPrefix(piece.function.Arguments, []byte("{")) && json.Valid(sofar)
}

// fragment returns the text of a piece of arguments, which is a string or a whole object.
func fragment(raw json.RawMessage) []byte {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return []byte(text)
	}
	return raw
}
