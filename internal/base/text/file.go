package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// This file reads text the ways that editors and spreadsheets save it.

// MaxFileSize is the most that [ReadFile] takes.
const MaxFileSize = 32 << 20

// NewReader returns r as UTF-8 without a byte order mark. It recognises UTF-16 by its mark,
// or by the zero bytes of ASCII text.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, _ := buffered.Peek(4) // a read error shows again on the next read
	utf16 := func(order unicode.Endianness) io.Reader {
		return transform.NewReader(buffered, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
	}
	switch {
	case bytes.HasPrefix(head, []byte{0xEF, 0xBB, 0xBF}):
		_, _ = buffered.Discard(3) // they have just been peeked
	case bytes.HasPrefix(head, []byte{0xFF, 0xFE}), len(head) == 4 && head[0] != 0 && head[1] == 0 && head[3] == 0:
		return utf16(unicode.LittleEndian)
	case bytes.HasPrefix(head, []byte{0xFE, 0xFF}), len(head) == 4 && head[1] != 0 && head[0] == 0 && head[2] == 0:
		return utf16(unicode.BigEndian)
	}
	return buffered
}

// ReadFile returns a whole file as UTF-8 with LF line ends. It refuses one that is not text, since
// its letters would be replaced without a word further on.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	tooLarge := fmt.Errorf("%s is larger than %d MB, which is the limit", path, MaxFileSize>>20)
	if info, err := f.Stat(); err == nil && info.Size() > 2*MaxFileSize { // UTF-16 may halve
		return nil, tooLarge
	}
	text, err := io.ReadAll(io.LimitReader(NewReader(f), MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileSize {
		return nil, tooLarge
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	number := 1
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 or UTF-16 text; save the file as plain text in UTF-8", path, number)
		}
		number++
	}
	return text, nil
}

// CheckRegular refuses a pipe or a device, on which a read may wait for ever. It is for a path
// that was found, or is named in a file; one that is typed may be a pipe on purpose.
func CheckRegular(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return fmt.Errorf("%s is a pipe, a socket or a device, not a file", path)
	}
	return nil
}
