package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// drainTime is how long requests that came before the end of the input get to be answered.
const drainTime = 10 * time.Second

// Stdio is the streams of an MCP client that started this process. Log is told of lines that
// were skipped.
type Stdio struct {
	In       io.Reader
	Out, Log io.Writer
}

// Serve serves tools until the input or ctx ends.
func (s Stdio) Serve(ctx context.Context, tools quintain.Tools) error {
	return s.serve(ctx, local{tools})
}

// Relay is [Stdio.Serve] for the tools behind a [ToolServer.ToolsURL].
func (s Stdio) Relay(ctx context.Context, toolsURL string) error {
	client := plainClient(toolsURL)
	err := s.serve(ctx, client)
	if errors.Is(err, ErrTooLarge) {
		client.reportLoss(ctx)
	}
	return err
}

func (s Stdio) serve(ctx context.Context, tools source) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages, feed := io.Pipe()
	out := &answers{w: s.Out, written: make(chan struct{}, 1)}
	fault := make(chan error, 1)
	go func() {
		fault <- s.feed(ctx, feed, out, tools)
		out.drain(ctx)
		_ = feed.Close()
	}()
	err := newMCPServer(tools).Run(ctx, &mcp.IOTransport{Reader: messages, Writer: out, MaxLineLength: -1})
	select {
	case err = <-fault:
	default:
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // being stopped is a normal end
	}
	return err
}

// feed passes on the lines that are messages. The SDK would hang up at the first that is not.
func (s Stdio) feed(ctx context.Context, to io.Writer, out *answers, tools source) error {
	lines := bufio.NewScanner(s.In)
	lines.Buffer(nil, MaxRequest)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(line)
		if err != nil {
			recordUnreadable(ctx, tools, line)
			_, _ = fmt.Fprintf(s.Log, "Skipped a line that is not an MCP message: %s\n", text.Line(string(line), 120))
			continue
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			out.owed.Add(1)
		}
		if _, err := fmt.Fprintf(to, "%s\n", line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return ErrTooLarge
	}
	return lines.Err()
}

// answers counts the server's messages against the client's requests. The SDK drops those that
// are under way when its input ends.
type answers struct {
	w       io.Writer
	owed    atomic.Int64
	written chan struct{}
}

func (a *answers) Write(message []byte) (int, error) {
	n, err := a.w.Write(message)
	a.owed.Add(-1)
	select {
	case a.written <- struct{}{}:
	default:
	}
	return n, err
}

func (*answers) Close() error { return nil }

func (a *answers) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	for a.owed.Load() > 0 && ctx.Err() == nil {
		select {
		case <-a.written:
		case <-ctx.Done():
		}
	}
}
