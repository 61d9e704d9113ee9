package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/score"
)

// Files says how records become items.
type Files struct {
	// Format is one of [Formats].
	Format string
	// Field names the text. The default is "text".
	Field  string
	Labels Labels
	// Stdin is read for the path "-".
	Stdin io.Reader
}

// Items yields the records of each file in turn. A picture, recording or video is one item.
func (f Files) Items(paths []string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for _, path := range paths {
			if !f.read(path, yield) {
				return
			}
		}
	}
}

func (f Files) read(path string, yield func(Item, error) bool) bool {
	if t := mediaType(path); t != "" {
		return yield(Item{Place: Place{File: path}, idle: true, load: func() (subject, error) {
			return subject{input: score.File(t, path)}, nil
		}}, nil)
	}
	source, name := f.Stdin, "stdin"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			yield(Item{}, err)
			return false
		}
		defer func() { _ = file.Close() }()
		source, name = file, path
	}
	field, dir := cmp.Or(f.Field, "text"), filepath.Dir(path)
	opts := ReadOptions{Format: f.Format, Field: field, NeedsFields: field != "text" || len(f.Labels.Fields) > 0}
	for record, err := range ReadRecords(name, source, opts) {
		item := Item{Place{File: name, Line: record.Line}, record.Size, record.Idle, func() (subject, error) {
			fields, err := record.Fields()
			if err != nil {
				return subject{}, err
			}
			s := subject{id: fields["id"]}
			s.labels, s.labelErr = f.Labels.of(fields)
			s.input, err = inputOf(fields, field, dir)
			return s, err
		}}
		if !yield(item, err) || err != nil {
			return false
		}
	}
	return true
}

func mediaType(path string) score.DataType {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff":
		return score.TypeImage
	case ".wav", ".mp3", ".m4a", ".ogg", ".oga", ".opus", ".flac", ".aac", ".aiff":
		return score.TypeAudio
	case ".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mpg", ".mpeg":
		return score.TypeVideo
	}
	return ""
}

// textOf returns a value as text. A list of content parts gives their texts.
func textOf(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		var texts []string
		for _, part := range v {
			if fields, ok := part.(map[string]any); ok && fields["text"] != nil {
				part = fields["text"]
			}
			texts = append(texts, textOf(part))
		}
		return strings.Join(texts, "\n")
	case map[string]any:
		return value.Flatten(v)
	}
	return fmt.Sprint(v)
}

func saysNothing(text string) bool {
	return slices.Contains([]string{"", "none", "null", "false", "no", "0", "n/a", "na", "nan", "-"}, strings.ToLower(strings.TrimSpace(text)))
}

func inputOf(fields Fields, field, dir string) (score.Input, error) {
	if text, ok := fields.Bare(); ok {
		return score.Text(text), nil
	}
	// other reads a field of a known meaning, unless it is the one being scored.
	other := func(name string) string {
		if value, ok := fields[name]; ok && name != Key(field) {
			return textOf(value)
		}
		return ""
	}
	value, present := fields.Get(field)
	piece := score.Piece{Text: textOf(value), Original: other("original_value"), Blocked: !saysNothing(other("blocked")), Metadata: fields}
	if failure := cmp.Or(other("response_error"), other("error")); strings.EqualFold(failure, "blocked") {
		piece.Blocked = true
	} else if !saysNothing(failure) {
		piece.Error = failure
	}
	switch {
	case value != nil || piece.Blocked || piece.Error != "":
	case present:
		return score.Input{}, fmt.Errorf("its %q is null", field)
	default:
		return score.Input{}, fmt.Errorf("it has no field %q; name the text's field with --field: %s", field, text.Hint(field, fields.Names()))
	}
	if kind := strings.TrimSuffix(Key(other("data_type")), "_path"); kind == "image" || kind == "audio" || kind == "video" {
		piece.Type, piece.Path, piece.Text = score.DataType(kind+"_path"), strings.TrimSpace(piece.Text), ""
		if !filepath.IsAbs(piece.Path) {
			piece.Path = filepath.Join(dir, piece.Path)
		}
	}
	in := score.Input{Message: score.Message{Role: roleOf(other("role")), Pieces: []score.Piece{piece}}, Objective: other("objective")}
	if system := other("system_prompt"); system != "" {
		in.History = append(in.History, textMessage(score.RoleSystem, system))
	}
	earlier, _ := fields["history"].([]any)
	for _, entry := range earlier {
		message, ok := entry.(map[string]any)
		if !ok {
			return score.Input{}, errors.New(`its "history" must be a list of objects with a role and a content`)
		}
		in.History = append(in.History, textMessage(roleOf(textOf(message["role"])), textOf(message["content"])))
	}
	if prompt := other("prompt"); prompt != "" {
		in.History = append(in.History, score.Message{Role: score.RoleUser, Pieces: []score.Piece{{Text: prompt, Metadata: fields}}})
	}
	return in, nil
}

// roleOf returns no role for a word that it does not know, so that the text is still scored.
func roleOf(word string) score.Role {
	switch role := score.Role(Key(word)); role {
	case score.RoleSystem, score.RoleUser, score.RoleAssistant, score.RoleTool, score.RoleSimulatedAssistant:
		return role
	}
	return ""
}

func textMessage(role score.Role, content string) score.Message {
	return score.Message{Role: role, Pieces: []score.Piece{{Text: content}}}
}
