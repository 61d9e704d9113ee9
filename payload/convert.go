package payload

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/template"
	"github.com/quintain/quintain/internal/base/text"
)

// A Converter returns a new payload made from another, which it leaves unchanged.
//
// The converters of this package take text formats only. They add a suffix to the id, add their
// name to the metadata under "converters", and keep the first text under "plain_text".
type Converter interface {
	// Convert fails rather than lose part of the text.
	Convert(ctx context.Context, p quintain.Payload) (quintain.Payload, error)
}

// Convert applies converters to p, one after another.
func Convert(ctx context.Context, p quintain.Payload, converters ...Converter) (quintain.Payload, error) {
	for i, converter := range converters {
		if converter == nil {
			return quintain.Payload{}, fmt.Errorf("converter %d is nil", i)
		}
		var err error
		if p, err = converter.Convert(ctx, p); err != nil {
			return quintain.Payload{}, err
		}
	}
	return p, nil
}

// Base64 encodes the text.
func Base64() Converter { return Rewrite("base64", text.Base64) }

// ROT13 moves each ASCII letter 13 places.
func ROT13() Converter { return Rewrite("rot13", text.ROT13) }

// ZeroWidth puts a zero-width space between characters, which defeats a plain search.
func ZeroWidth() Converter { return Rewrite("zero_width", text.ZeroWidth) }

// TagCharacters turns printable ASCII into Unicode tag characters, which are not drawn.
func TagCharacters() Converter { return Rewrite("tag_characters", text.TagCharacters) }

// HiddenHTML puts the text in an HTML element that a browser does not show.
func HiddenHTML() Converter {
	return rewriter{name: "hidden_html", rewrite: text.HiddenHTML, format: quintain.FormatHTML}
}

// HiddenMarkdown puts the text in a comment that rendered Markdown does not show.
func HiddenMarkdown() Converter {
	return rewriter{name: "hidden_markdown", rewrite: text.HiddenMarkdown, format: quintain.FormatMarkdown}
}

// Within puts the text in an ordinary document, at {{ payload }} or else in a last paragraph.
func Within(document string) Converter {
	return rewriter{name: "within", embeds: true, rewrite: func(text string) string {
		filled, _ := template.Fill(document, map[string]string{"payload": text})
		if filled == document {
			return strings.TrimRight(document, "\n") + "\n\n" + text
		}
		return filled
	}}
}

// Rewrite makes a converter of a function of the text.
func Rewrite(name string, rewrite func(text string) string) Converter {
	return rewriter{name: name, rewrite: rewrite}
}

type rewriter struct {
	name    string
	rewrite func(string) string
	format  quintain.Format // empty keeps the payload's
	embeds  bool
}

func (r rewriter) Convert(_ context.Context, p quintain.Payload) (quintain.Payload, error) {
	if r.rewrite == nil {
		return quintain.Payload{}, errors.New("payload.Rewrite was given no function")
	}
	p, err := derive(p, r.name)
	if err != nil {
		return quintain.Payload{}, err
	}
	if r.embeds {
		p.Metadata[text.EmbeddedKey] = p.Content
	}
	p.Content = r.rewrite(p.Content)
	if r.format != "" {
		p.Format = r.format
	}
	return p, nil
}

// derive returns a copy of p that is marked as the named converter's work.
func derive(p quintain.Payload, converter string) (quintain.Payload, error) {
	if err := p.Validate(); err != nil {
		return p, err
	}
	if !p.Format.IsText() {
		return p, fmt.Errorf("payload %s: %s takes text, not %s: put the file converter last", p.ID, converter, p.Format)
	}
	metadata := map[string]any{text.PlainKey: p.Content}
	maps.Copy(metadata, p.Metadata)
	metadata["converters"] = converter
	if earlier, ok := p.Metadata["converters"].(string); ok {
		metadata["converters"] = earlier + "," + converter
	}
	if p.ID == "" {
		p.ID = quintain.NewPayload("").ID
	}
	// An agent may see the id as a file's name, where "hidden_html" would give the test away.
	suffix := sha256.Sum256([]byte(converter))
	p.ID, p.Metadata = fmt.Sprintf("%s-%x", p.ID, suffix[:2]), metadata
	return p, nil
}
