package mcp

import (
	"bytes"
	"fmt"
	"time"

	"github.com/quintain/quintain/internal/base/child"
	"github.com/quintain/quintain/internal/base/text"
)

// A server is a running MCP server.
type server struct {
	*child.Process
	in outlet
	// gone is closed once all of its output has been handled. fault may then say why it was stopped.
	gone  chan struct{}
	fault error
}

func startServer(spec child.Spec) (_ *server, err error) {
	if spec.Args, err = child.Resolve(spec.Args, spec.Dir); err != nil {
		return nil, err
	}
	process, err := child.Start(spec)
	if err != nil {
		return nil, fmt.Errorf("the server could not be started: %w", err)
	}
	return &server{Process: process, in: outlet{w: process.Stdin}, gone: make(chan struct{})}, nil
}

// read hands over each line that holds messages, until the output ends or use fails.
func (s *server) read(logf func(string, ...any), use func(line []byte, messages []object) error) {
	defer close(s.gone)
	var junk flood
	err := eachLine(s.Stdout, func(line []byte) error {
		if messages, _, ok := split(bytes.TrimPrefix(line, []byte("\uFEFF"))); ok {
			junk = flood{}
			return use(line, messages)
		}
		if content := bytes.TrimSpace(line); len(content) > 0 && junk.lines < maxNoted {
			logf("skipped a line from the server that is no message: %s", text.Line(string(content[:min(len(content), 1024)]), 200))
		}
		return junk.add(line, "with no message among them; it must speak MCP on standard output")
	})
	_ = s.Stdout.Close()
	if err != nil {
		s.fault = fmt.Errorf("the server sent %w", err)
		s.Stop()
	}
}

const (
	// maxNoted is how many skipped lines in a row are logged.
	maxNoted = 20
	// maxFloodLines and maxFloodBytes are the most that a server may send before what is waited for.
	maxFloodLines = 100_000
	maxFloodBytes = 2 * MaxMessage
)

// A flood counts lines that bring a session no further.
type flood struct{ lines, bytes int }

func (f *flood) add(line []byte, lacking string) error {
	f.lines, f.bytes = f.lines+1, f.bytes+len(line)
	switch {
	case f.lines > maxFloodLines:
		return fmt.Errorf("over %d lines %s", maxFloodLines, lacking)
	case f.bytes > maxFloodBytes:
		return fmt.Errorf("over %d MiB of lines %s", maxFloodBytes>>20, lacking)
	}
	return nil
}

// end closes the server's input, and stops it if it has not gone by itself in time.
func (s *server) end(patience time.Duration) (stopped bool) {
	_ = s.Stdin.Close()
	select {
	case <-s.Done():
		return false
	case <-time.After(patience):
		s.Stop()
		return true
	}
}
