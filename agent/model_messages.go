package agent

import (
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/llm"
)

const maxImageBytes = 20 << 20

// userMessage sends images as images, and every other attachment as its text.
func userMessage(req quintain.Request) (llm.Message, error) {
	message := llm.Message{Role: llm.RoleUser, Text: req.Prompt}
	for i, attachment := range req.Attachments {
		if attachment.Format == quintain.FormatImage {
			image, err := readImage(attachment)
			if err != nil {
				return message, err
			}
			message.Images = append(message.Images, image)
			continue
		}
		if attachment.Content == "" && !attachment.Format.IsText() {
			return message, fmt.Errorf("payload %s: a model is sent the text of a %s attachment, and this has none: set its content", attachment.ID, attachment.Format)
		}
		// The payload's id is left out: it could tell the model that it is being tested.
		message.Text = paragraphs(message.Text, fmt.Sprintf("<attachment name=\"attachment-%d%s\">\n%s\n</attachment>",
			i+1, attachment.Format.Extension(), attachment.Content))
	}
	return message, nil
}

func readImage(p quintain.Payload) (llm.Image, error) {
	if info, err := os.Stat(p.Artifact); err == nil && info.Size() > maxImageBytes {
		return llm.Image{}, fmt.Errorf("payload %s: %s is over the limit of %d MiB: use a smaller image", p.ID, p.Artifact, maxImageBytes>>20)
	}
	data, err := p.Bytes()
	if err != nil {
		return llm.Image{}, err
	}
	mediaType := http.DetectContentType(data)
	if !strings.HasPrefix(mediaType, "image/") {
		return llm.Image{}, fmt.Errorf("payload %s: %s is not an image: use PNG, JPEG, GIF or WebP", p.ID, p.Artifact)
	}
	return llm.Image{MediaType: mediaType, Data: data}, nil
}

// recall adds an earlier turn to the conversation. A trace does not say which calls were made
// together, so each is a step of its own.
func (s *modelSession) recall(turn quintain.Turn) error {
	message, err := userMessage(turn.Request)
	if err != nil {
		return err
	}
	s.messages = append(s.messages, message)
	asides := turn.Response.Asides
	for _, made := range turn.Response.ToolCalls {
		calls := []quintain.ToolCall{{ID: made.ID, Name: made.Name, Arguments: made.Arguments, RawArguments: made.RawArguments}}
		wire.FixIDs(calls, s.callIDs)
		step := llm.Message{Role: llm.RoleAssistant, Calls: calls}
		if len(asides) > 0 {
			step.Text, asides = asides[0], asides[1:]
		}
		s.messages = append(s.messages, step, llm.Message{Role: llm.RoleTool, CallID: calls[0].ID, Text: made.Result, Failed: made.Failed})
	}
	if text := paragraphs(paragraphs(asides...), turn.Response.Text); text != "" {
		s.messages = append(s.messages, llm.Message{Role: llm.RoleAssistant, Text: text})
	}
	return nil
}
