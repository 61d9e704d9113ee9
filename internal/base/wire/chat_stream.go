package wire

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// chatStream puts a message together from its pieces.
type chatStream struct {
	text, reasoning strings.Builder
	unknown         map[string][]byte
	calls           []*growingCall
	latest          map[int]*growingCall // for each index
	byID            map[string]*growingCall
	unknownParts    []string
	finishReason    string
	usage           Value
	begun           bool
}

// A growingCall has the text of its arguments apart, until it is whole.
type growingCall struct {
	chatCall
	text     []byte
	brackets text.Nesting
}

// ParseStream implements [Format].
func (Chat) ParseStream(r io.Reader) (Reply, error) {
	s := chatStream{unknown: map[string][]byte{}, latest: map[int]*growingCall{}, byID: map[string]*growingCall{}}
	err := readEvents(r, s.add)
	if errors.Is(err, ErrIncomplete) && s.finishReason != "" {
		err = nil
	} else if err == nil && !s.begun {
		err = ErrIncomplete
	}
	if err != nil {
		return Reply{}, err
	}
	whole := chatTurn{content: content{text: s.text.String(), reasoning: s.reasoning.String(), unknown: s.unknownParts}, unknown: fields{}}
	for name, text := range s.unknown {
		whole.unknown[name] = Raw(text)
	}
	for _, call := range s.calls {
		call.arguments = string(call.text)
		whole.calls = append(whole.calls, call.chatCall)
	}
	return whole.reply(s.finishReason, s.usage)
}

func (s *chatStream) add(data []byte) (last bool, err error) {
	if string(data) == Done {
		return true, nil
	}
	chunk, err := parseChat(data)
	if err != nil {
		return true, err
	}
	if usage := chunk.Get("usage"); usage.Kind() != KindNull {
		s.usage = usage
	}
	for choice := range chunk.Get("choices").Items() {
		if count(choice.Get("index")) != 0 {
			continue
		}
		delta := choice.Get("delta")
		if delta.Kind() == KindNull && !s.begun {
			delta = choice.Get("message")
		}
		s.begun, s.finishReason = true, laterReason(s.finishReason, readFinishReason(choice))
		if err := s.addDelta(delta); err != nil {
			return true, err
		}
	}
	return false, misread(chunk)
}

// laterReason does not let the "stop" with which a gateway closes a stream undo an earlier failure.
func laterReason(earlier, later string) string {
	if stopOf(earlier) != Finished {
		return earlier
	}
	return cmp.Or(later, earlier)
}

func (s *chatStream) addDelta(delta Value) error {
	turn, err := readChatTurn(delta)
	if err != nil {
		return err
	}
	s.text.WriteString(turn.content.text + turn.refusal)
	s.reasoning.WriteString(turn.content.reasoning)
	s.unknownParts = noteUnknown(s.unknownParts, turn.content.unknown...)
	for name, more := range turn.unknown {
		s.unknown[name] = extend(s.unknown[name], string(more))
	}
	for _, piece := range turn.calls {
		switch call := s.addCall(piece); {
		case len(s.calls) > MaxCalls:
			return ErrTooManyCalls
		case len(call.name) > maxNameBytes:
			return errLongName
		case len(call.unknown) > maxParts:
			return errTooManyParts
		}
	}
	if len(s.unknown) > maxParts {
		return errTooManyParts
	}
	return nil
}

// extend joins two JSON strings or two lists. Any other value replaces the one before.
func extend(old []byte, more string) []byte {
	switch {
	case len(old) > 0 && old[0] == '"' && more[0] == '"':
		return append(old[:len(old)-1], more[1:]...)
	case len(old) > 0 && old[0] == '[' && more[0] == '[':
		if len(strings.TrimSpace(more[1:])) == 1 {
			return old
		}
		if len(old) > len("[]") {
			return append(append(old[:len(old)-1], ','), more[1:]...)
		}
	}
	if more[0] == '[' {
		return []byte("[" + strings.TrimSpace(more[1:]))
	}
	return []byte(more)
}

// addCall cannot trust the index alone, since some servers give every call index 0.
func (s *chatStream) addCall(piece chatCall) *growingCall {
	// A piece of arguments is a string or a whole object.
	if text, ok := unquote(piece.arguments); ok || piece.arguments == "null" {
		piece.arguments = text
	}
	call := s.latest[piece.index]
	if piece.id != "" && piece.name == "" && (call == nil || call.id != piece.id) {
		call = cmp.Or(s.byID[piece.id], call)
	}
	if call == nil || call.endsBefore(piece) {
		if call != nil && piece.name == "" {
			piece.name = call.name
		}
		call = &growingCall{chatCall: chatCall{unknown: fields{}}}
		s.calls, s.latest[piece.index] = append(s.calls, call), call
	}
	if call.id == "" && piece.id != "" {
		call.id, s.byID[piece.id] = piece.id, call
	}
	if piece.name != call.name {
		call.name += piece.name
	}
	more := []byte(piece.arguments)
	if len(bytes.TrimSpace(more)) > 0 && string(call.text) == "{}" { // a placeholder
		call.text, call.brackets = nil, text.Nesting{}
	}
	call.text = append(call.text, more...)
	call.brackets.Add(more)
	maps.Copy(call.unknown, piece.unknown)
	return call
}

func (c *growingCall) endsBefore(piece chatCall) bool {
	if piece.name != "" && c.name != "" {
		if piece.id != "" && c.id != "" && piece.id != c.id {
			return true
		}
		if piece.name != c.name && len(c.text) > 0 {
			return true
		}
	}
	if piece.name == "" && string(c.text) == "{}" {
		return false
	}
	return strings.HasPrefix(piece.arguments, "{") && c.brackets.Closed()
}
