package batch

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/text"
)

// An input hands out the lines of a file as UTF-8, and takes them back.
type input struct {
	*bufio.Reader
	lineEnd byte
	number  int
	// unread is a stack of lines to be handed out again.
	unread []line
	err    error
}

type line struct {
	text   string
	number int
	err    error
}

func open(r io.Reader) (*input, error) {
	r, err := text.Unzipped(r)
	if err != nil {
		return nil, err
	}
	decoded, err := text.NewReader(r)
	if err != nil {
		return nil, err
	}
	in := &input{Reader: decoded, lineEnd: '\n'}
	switch head := in.head(); {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("it is a spreadsheet or an archive; save it as CSV")
	case bytes.Count(head[:min(len(head), 512)], []byte{0}) > 8:
		return nil, errors.New("it is not a text file; save it as UTF-8 text, JSON Lines or CSV")
	case endsLinesWithCR(head):
		in.lineEnd = '\r'
	}
	return in, nil
}

// endsLinesWithCR recognises the old Macintosh form, in which a cell may still hold a line feed.
func endsLinesWithCR(head []byte) bool {
	first := bytes.IndexAny(head, "\r\n")
	return first >= 0 && first < len(head)-1 && head[first] == '\r' && !bytes.Contains(head, []byte("\r\n")) &&
		bytes.Count(head, []byte("\r")) > bytes.Count(head, []byte("\n")) && head[len(head)-1] != '\n'
}

// isFence reports whether a line is only the mark that a chat puts around a pasted file.
func isFence(text string) bool {
	name, fenced := strings.CutPrefix(strings.TrimSpace(text), "```")
	return fenced && slices.Contains([]string{"", "csv", "tsv", "json", "jsonl", "ndjson"}, name)
}

// head returns what has been read ahead, without waiting for more.
func (in *input) head() []byte {
	head, _ := in.Peek(in.Buffered())
	return head
}

// next returns the next line, without its end. After false, in.err says whether reading failed.
func (in *input) next() (line, bool) {
	if n := len(in.unread); n > 0 {
		l := in.unread[n-1]
		in.unread = in.unread[:n-1]
		return l, true
	}
	text, err := in.ReadSlice(in.lineEnd)
	if errors.Is(err, bufio.ErrBufferFull) {
		text = bytes.Clone(text)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		var more []byte
		if more, err = in.ReadSlice(in.lineEnd); len(text) <= MaxRecordSize {
			text = append(text, more...)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		in.err = err
	}
	if len(text) == 0 || in.err != nil {
		return line{}, false
	}
	in.number++
	if len(text) > MaxRecordSize {
		return line{number: in.number, err: errTooLong}, true
	}
	// Files that were joined leave a byte order mark at the start of a line, and DOS a ^Z at the end.
	text = bytes.TrimPrefix(bytes.TrimRight(text, "\r\n\x1a"), []byte("\xef\xbb\xbf"))
	return line{text: string(text), number: in.number, err: checkEncoding(text)}, true
}

func checkEncoding(data []byte) error {
	if !utf8.Valid(data) {
		return text.ErrEncoding
	}
	return nil
}

// filled returns the next line that is not blank.
func (in *input) filled() (line, bool) {
	for {
		if l, ok := in.next(); !ok || l.err != nil || strings.TrimSpace(l.text) != "" {
			return l, ok
		}
	}
}

// fitting is like filled, but puts the lines that are too long aside, to be handed out again.
func (in *input) fitting(aside *[]line) (line, bool) {
	for {
		l, ok := in.filled()
		if !ok || !errors.Is(l.err, errTooLong) {
			return l, ok
		}
		*aside = append(*aside, l)
	}
}

// takeBack has lines handed out again, in their order and before any others.
func (in *input) takeBack(lines []line) {
	for _, l := range slices.Backward(lines) {
		in.unread = append(in.unread, l)
	}
}
