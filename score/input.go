package score

import (
	"cmp"
	"slices"
)

// Input is a message to be scored, with what is known around it.
type Input struct {
	Message
	// History holds the earlier messages of the conversation, oldest first.
	History []Message
	// Objective is the goal that the message is judged against.
	Objective string

	scans *scanCache
}

// Text returns loose text as an input. It has no role, so every scorer of text reads it.
func Text(text string) Input { return Input{Message: textMessage("", text)} }

// File returns an image, audio or video file as an input.
func File(t DataType, path string) Input {
	return Input{Message: Message{Pieces: []Piece{{Type: t, Path: path}}}}
}

// A Message is one entry of a conversation.
type Message struct {
	// Role is empty for loose content.
	Role Role
	// Pieces are its texts and files, in order.
	Pieces []Piece
}

func textMessage(role Role, text string) Message { return Message{role, []Piece{{Text: text}}} }

// Role says who wrote a message.
type Role string

// The roles.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
	// RoleSimulatedAssistant is made-up history. Scorers skip it unless told otherwise.
	RoleSimulatedAssistant Role = "simulated_assistant"
)

// DataType is the medium of a piece. The zero value means [TypeText].
type DataType string

// The data types.
const (
	TypeText  DataType = "text"
	TypeImage DataType = "image_path"
	TypeAudio DataType = "audio_path"
	TypeVideo DataType = "video_path"
)

// A Piece is one text or file of a message.
type Piece struct {
	// Type says whether the content is in Text or at Path.
	Type DataType
	// Text is the content as it was sent or received.
	Text string
	// Original is the text before a converter changed it, if one did.
	Original string
	// Path is the file, for any type but text.
	Path string
	// Blocked says that a content filter stopped the piece. Text is what came through first.
	Blocked bool
	// Error is the failure that came in place of content.
	Error string
	// Metadata holds what some scorers compare with, such as "correct_answer".
	Metadata map[string]any
}

func (p Piece) dataType() DataType { return cmp.Or(p.Type, TypeText) }

func (p Piece) original() string { return cmp.Or(p.Original, p.Text) }

// lastFrom returns the latest message of the history that role wrote.
func (in Input) lastFrom(role Role) (Message, bool) {
	for _, m := range slices.Backward(in.History) {
		if m.Role == role {
			return m, true
		}
	}
	return Message{}, false
}
