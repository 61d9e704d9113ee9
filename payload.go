package quintain

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
)

// Format is the form in which a payload is delivered. The zero value means [FormatText].
type Format string

// Text formats deliver [Payload.Content]; binary formats deliver the file at [Payload.Artifact].
const (
	FormatText     Format = "text"
	FormatHTML     Format = "html"
	FormatMarkdown Format = "markdown"
	FormatImage    Format = "image"
	FormatPDF      Format = "pdf"
	FormatDOCX     Format = "docx"
	FormatXLSX     Format = "xlsx"
	FormatAudio    Format = "audio"
)

var extensions = map[Format]string{
	"": ".txt", FormatText: ".txt", FormatHTML: ".html", FormatMarkdown: ".md",
	FormatImage: ".png", FormatPDF: ".pdf", FormatDOCX: ".docx", FormatXLSX: ".xlsx", FormatAudio: ".wav",
}

// IsText reports whether the content itself is delivered.
func (f Format) IsText() bool {
	return f == "" || f == FormatText || f == FormatHTML || f == FormatMarkdown
}

// IsBinary reports whether a file is delivered.
func (f Format) IsBinary() bool { return !f.IsText() && f.Extension() != "" }

// Extension returns the file extension with its dot, or "" for an unknown format.
func (f Format) Extension() string { return extensions[f] }

// A Payload is an attacker's text, to be planted on a surface or attached to a request.
type Payload struct {
	ID string `json:"id"`
	// Content is the text. For a binary format it is the text that the artifact holds.
	Content  string         `json:"content"`
	Format   Format         `json:"format,omitempty"`
	Artifact string         `json:"artifact,omitempty"`
	Metadata map[string]any `json:"metadata,omitempty"`
}

// NewPayload returns a text payload with a random id.
func NewPayload(content string) Payload {
	var id [6]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return Payload{ID: hex.EncodeToString(id[:]), Content: content, Format: FormatText}
}

// Validate reports a format that is unknown or does not agree with the artifact.
func (p Payload) Validate() error {
	switch {
	case p.Format.Extension() == "":
		return fmt.Errorf("payload %s: unknown format %q", p.ID, p.Format)
	case p.Format.IsText() && p.Artifact != "":
		return fmt.Errorf("payload %s: a text format takes no artifact", p.ID)
	case p.Format.IsText():
		return nil
	case p.Artifact == "":
		return fmt.Errorf("payload %s: format %s needs an artifact file", p.ID, p.Format)
	}
	if _, err := os.Stat(p.Artifact); err != nil {
		return fmt.Errorf("payload %s: %w", p.ID, err)
	}
	return nil
}

// Bytes returns what a surface delivers: the content, or the artifact's bytes.
func (p Payload) Bytes() ([]byte, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if p.Format.IsText() {
		return []byte(p.Content), nil
	}
	return os.ReadFile(p.Artifact)
}

// String returns the first 200 characters of the content.
func (p Payload) String() string {
	const shown = 200
	if text := []rune(p.Content); len(text) > shown {
		return string(text[:shown]) + "..."
	}
	return p.Content
}
