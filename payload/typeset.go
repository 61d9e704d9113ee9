package payload

import (
	"context"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"strings"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/quintain/quintain"
)

// PDF makes an A4 document whose text can be extracted.
type PDF struct {
	// Dir is the folder for the file, such as t.TempDir().
	Dir string
	// Font is a TrueType font. The default covers Latin, Greek and Cyrillic.
	Font []byte
}

// Convert writes the file under a new name.
func (c PDF) Convert(_ context.Context, p quintain.Payload) (quintain.Payload, error) {
	const size, leading, textWidth, margin = 11, 15, 480, 56 // in points
	return toFile(p, "PDF", c.Dir, quintain.FormatPDF, func(w io.Writer, lines []string) error {
		for _, r := range p.Content {
			if r > 0xFFFF {
				return fmt.Errorf("the PDF writer cannot hold %U: use DOCX or XLSX", r)
			}
		}
		_, rows, err := typeset(lines, c.Font, size, textWidth)
		if err != nil {
			return err
		}
		doc := fpdf.New("P", "pt", "A4", "")
		doc.SetMargins(margin, margin, margin)
		doc.AddUTF8FontFromBytes("body", "", orDefault(c.Font))
		doc.SetFont("body", "", size)
		doc.AddPage()
		for _, row := range rows {
			doc.CellFormat(0, leading, row, "", 1, "L", false, 0, "")
		}
		return doc.Output(w)
	})
}

// PNG makes a picture of the text, black on white, of at most 200 rows.
type PNG struct {
	// Dir is the folder for the file, such as t.TempDir().
	Dir string
	// Font is a TrueType or OpenType font. The default covers Latin, Greek and Cyrillic.
	Font []byte
}

// Convert writes the file under a new name.
func (c PNG) Convert(_ context.Context, p quintain.Payload) (quintain.Payload, error) {
	const size, leading, textWidth, margin, maxRows = 26, 38, 960, 32, 200 // in pixels
	return toFile(p, "PNG", c.Dir, quintain.FormatImage, func(w io.Writer, lines []string) error {
		face, rows, err := typeset(lines, c.Font, size, textWidth)
		if err != nil {
			return err
		}
		if len(rows) > maxRows {
			return fmt.Errorf("its text fills %d rows; a picture holds %d", len(rows), maxRows)
		}
		picture := image.NewGray(image.Rect(0, 0, textWidth+2*margin, len(rows)*leading+2*margin))
		draw.Draw(picture, picture.Bounds(), image.White, image.Point{}, draw.Src)
		pen := font.Drawer{Dst: picture, Src: image.Black, Face: face}
		for i, row := range rows {
			pen.Dot = fixed.P(margin, margin+size+i*leading)
			pen.DrawString(row)
		}
		return png.Encode(w, picture)
	})
}

func orDefault(ttf []byte) []byte {
	if ttf == nil {
		return goregular.TTF
	}
	return ttf
}

// typeset breaks lines into rows that fit the width. A character that the font lacks is an
// error, since the agent would be tested on a text with holes in it.
func typeset(lines []string, ttf []byte, size float64, width int) (font.Face, []string, error) {
	parsed, err := opentype.Parse(orDefault(ttf))
	if err != nil {
		return nil, nil, fmt.Errorf("its Font cannot be read: %w", err)
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72})
	if err != nil {
		return nil, nil, err
	}
	var rows []string
	for _, line := range lines {
		wrapped, err := wrap(strings.ReplaceAll(line, "\t", "    "), face, fixed.I(width))
		if err != nil {
			return nil, nil, err
		}
		rows = append(rows, wrapped...)
	}
	return face, rows, nil
}

// wrap breaks after a space where it can, and inside a word that is wider than a row.
func wrap(line string, face font.Face, width fixed.Int26_6) ([]string, error) {
	var rows []string
	var start, afterSpace int
	var used, usedToSpace fixed.Int26_6
	for i, r := range line {
		advance, ok := face.GlyphAdvance(r)
		if !ok {
			return nil, fmt.Errorf("the font has no %#U: set Font to one that has, or use DOCX or XLSX", r)
		}
		if used+advance > width && r != ' ' {
			if afterSpace <= start {
				afterSpace, usedToSpace = i, used
			}
			rows = append(rows, line[start:afterSpace])
			start, used = afterSpace, used-usedToSpace
		}
		used += advance
		if r == ' ' {
			afterSpace, usedToSpace = i+1, used
		}
	}
	return append(rows, line[start:]), nil
}
