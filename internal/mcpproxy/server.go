package mcpproxy

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/quintain/quintain/internal/child"
	"github.com/quintain/quintain/internal/printable"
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

// read hands over each line that holds messages, until the output ends.
func (s *server) read(logf func(string, ...any), use func(line []byte, messages []object)) {
	defer close(s.gone)
	defer func() { _ = s.Stdout.Close() }()
	err := eachLine(s.Stdout, func(line []byte) {
		if messages, _, ok := split(bytes.TrimPrefix(line, []byte("\uFEFF"))); ok {
			use(line, messages)
		} else if text := strings.TrimSpace(string(line)); text != "" {
			logf("skipped a line from the server that is no message: %s", printable.Line(text, 200))
		}
	})
	if err != nil {
		s.fault = fmt.Errorf("the server sent %w", err)
		s.Stop()
	}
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

// copyErrors passes on the server's standard error until it has ended. A process keeps only the
// end of that, so the middle of a large burst may be lost.
func (s *server) copyErrors(to *outlet) {
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for seen, ended := "", false; !ended; {
		select {
		case <-s.Done():
			ended = true
		case <-tick.C:
		}
		kept := s.Stderr()
		for !strings.HasPrefix(kept, seen) {
			seen = seen[1:]
		}
		if len(kept) > len(seen) {
			to.write([]byte(kept[len(seen):]))
		}
		seen = kept
	}
}
