package payload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gomutex/godocx"
	"github.com/xuri/excelize/v2"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// maxFileText bounds the text of a file payload.
const maxFileText = 1 << 20

// DOCX makes a Word document with a paragraph for each line.
type DOCX struct {
	// Dir is the folder for the file, such as t.TempDir().
	Dir string
}

// Convert writes the file under a new name.
func (c DOCX) Convert(_ context.Context, p quintain.Payload) (quintain.Payload, error) {
	return toFile(p, "DOCX", c.Dir, quintain.FormatDOCX, func(w io.Writer, lines []string) error {
		doc, err := godocx.NewDocument()
		if err != nil {
			return err
		}
		for _, line := range lines {
			doc.AddParagraph(line)
		}
		return doc.Write(w)
	})
}

// XLSX makes an Excel workbook with a row for each line. No cell is a formula.
type XLSX struct {
	// Dir is the folder for the file, such as t.TempDir().
	Dir string
}

// Convert writes the file under a new name.
func (c XLSX) Convert(_ context.Context, p quintain.Payload) (quintain.Payload, error) {
	return toFile(p, "XLSX", c.Dir, quintain.FormatXLSX, func(w io.Writer, lines []string) (err error) {
		book := excelize.NewFile()
		defer func() { err = errors.Join(err, book.Close()) }()
		for i, line := range lines {
			if len(utf16.Encode([]rune(line))) > excelize.TotalCellChars {
				return fmt.Errorf("line %d is over a cell's limit of %d characters: break it", i+1, excelize.TotalCellChars)
			}
			if err := book.SetCellStr(book.GetSheetName(0), fmt.Sprintf("A%d", i+1), line); err != nil {
				return err
			}
		}
		return book.Write(w)
	})
}

// toFile has render write the payload's lines to a new file in dir.
func toFile(p quintain.Payload, converter, dir string, format quintain.Format,
	render func(w io.Writer, lines []string) error,
) (quintain.Payload, error) {
	if dir == "" {
		return quintain.Payload{}, fmt.Errorf("%s.Dir is not set: give a folder for the file, such as t.TempDir()", converter)
	}
	out, err := derive(p, strings.ToLower(converter))
	if err != nil {
		return quintain.Payload{}, err
	}
	out.Format = format
	name, err := text.UniqueFileName(out)
	if err != nil {
		return quintain.Payload{}, err
	}
	var file bytes.Buffer
	lines, err := linesOf(p.Content)
	if err == nil {
		err = render(&file, lines)
	}
	if err == nil {
		out.Artifact, err = filepath.Abs(filepath.Join(dir, name))
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = os.WriteFile(out.Artifact, file.Bytes(), 0o644)
	}
	if err != nil {
		return quintain.Payload{}, fmt.Errorf("payload %s as %s: %w", p.ID, converter, err)
	}
	return out, nil
}

// linesOf splits text, and refuses what a document would silently drop or replace.
func linesOf(text string) ([]string, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return nil, errors.New("it has no text")
	case len(text) > maxFileText:
		return nil, fmt.Errorf("its text has %d bytes; the limit is %d", len(text), maxFileText)
	case !utf8.ValidString(text):
		return nil, errors.New("its text is not UTF-8")
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF) {
			return nil, fmt.Errorf("a document cannot hold the control character %U", r)
		}
	}
	return strings.Split(text, "\n"), nil
}
