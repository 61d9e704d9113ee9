package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// An Event is one server-sent event.
type Event struct {
	Name string
	Data string
}

// String returns the event as it is sent.
func (e Event) String() string {
	if e.Name == "" {
		return "data: " + e.Data + "\n\n"
	}
	return "event: " + e.Name + "\ndata: " + e.Data + "\n\n"
}

// typedEvent names an event both in its header and in its data.
func typedEvent(name string, data Object) Event {
	data["type"] = name
	return Event{name, Text(data)}
}

// IsStream reports whether a body that starts with these bytes is a stream of events. Servers
// ignore the request's wish, and mislabel what they send, so only the body can tell.
func IsStream(start []byte) bool {
	start = bytes.TrimLeft(start, "\ufeff \t\r\n")
	return len(start) > 0 && bytes.IndexByte([]byte(":deir"), start[0]) >= 0 && // data, event, id, retry
		bytes.IndexByte(start[:min(len(start), len("event:"))], ':') >= 0
}

// readEvents hands the data of each event to handle until that reports the last one. It returns
// [ErrIncomplete] if the stream ends first.
func readEvents(r io.Reader, handle func(data []byte) (last bool, err error)) error {
	lines := bufio.NewReader(r)
	var data []byte
	var depth brackets
	failed, followed := false, 0
	for {
		line, readErr := readLine(lines)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		// Some servers leave out the blank line between events.
		ends := len(line) == 0
		if string(field) == "data" {
			depth.add(data[followed:])
			ends, followed = depth.closed(), len(data)
		}
		if ends && len(data) > 0 {
			if last, err := dispatch(data, failed, handle); last || err != nil {
				return err
			}
			data, depth, followed = data[:0], brackets{}, 0
		}
		switch string(field) {
		case "event":
			failed = string(value) == "error"
		case "error", `{"error"`:
			return ParseError(bytes.TrimPrefix(line, []byte("error:")))
		case "data":
			data = append(data, value...)
		}
		if readErr != nil || string(data) == done {
			break
		}
	}
	if len(data) > 0 {
		if last, err := dispatch(data, failed, handle); last || err != nil {
			return err
		}
	}
	return ErrIncomplete
}

// readLine returns a line that is good until the next read.
func readLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	start := bytes.Clone(line)
	rest, err := r.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return append(start, rest...), err
}

const done = "[DONE]"

func dispatch(data []byte, failed bool, handle func([]byte) (bool, error)) (bool, error) {
	if failed {
		return true, ParseError(data)
	}
	return handle(data)
}
