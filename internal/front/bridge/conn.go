// Package bridge lets a program in another language use Quintain, and be called back by it.
//
// The two sides exchange JSON objects, one a line, and either may start a call:
//
//	{"id": 1, "method": "scan.run", "params": {...}}
//	{"id": 1, "result": ...}
//	{"id": 1, "error": {"message": "...", "kind": "limit"}}
//	{"cancel": 1}
//	{"stream": "transcript", "text": "..."}
//
// Each side numbers its own calls. A function is passed as the name of a method that its owner
// has exported. Calls run concurrently and may nest; text on a stream arrives in order, and gets
// no answer. The protocol is private to one release.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/aicomp/rules"
)

const (
	// MaxMessage is the longest line that is read, in bytes.
	MaxMessage = 64 << 20
	// drainTimeout is how long handlers get to clean up once the other side has gone.
	drainTimeout = 5 * time.Second
)

// ErrClosed is the error of a call whose other side has gone.
var ErrClosed = errors.New("the other process has gone")

type message struct {
	ID     int64           `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *remoteError    `json:"error,omitempty"`
	Cancel int64           `json:"cancel,omitempty"`
	Stream string          `json:"stream,omitempty"`
	Text   string          `json:"text,omitempty"`
}

type remoteError struct {
	Message string `json:"message"`
	Kind    string `json:"kind,omitempty"`
}

var errorKinds = map[string]error{
	"limit": quintain.ErrLimit, "filtered": quintain.ErrFiltered, "unavailable": quintain.ErrUnavailable, "budget": rules.ErrBudget,
}

func (e *remoteError) Error() string { return e.Message }
func (e *remoteError) Unwrap() error { return errorKinds[e.Kind] }

func wireError(err error) *remoteError {
	for kind, sentinel := range errorKinds {
		if errors.Is(err, sentinel) {
			return &remoteError{err.Error(), kind}
		}
	}
	return &remoteError{Message: err.Error()}
}

// A Handler answers a call. Its context ends when the caller cancels or goes away.
type Handler func(ctx context.Context, params json.RawMessage) (any, error)

// Typed makes a handler that refuses parameters which P does not have.
func Typed[P, R any](f func(context.Context, P) (R, error)) Handler {
	return func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params P
		if err := decode(raw, &params); err != nil {
			return nil, fmt.Errorf("bad parameters: %w", err)
		}
		return f(ctx, params)
	}
}

func decode(raw json.RawMessage, into any) error {
	if len(raw) == 0 || into == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// A Conn is one end of a bridge. It is safe to use from several goroutines.
type Conn struct {
	// Output, if set before [Conn.Serve], gets the text of the other side's streams.
	Output io.Writer

	in     io.Reader
	closed chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	last     int64
	handlers map[string]Handler
	waiting  map[int64]chan message
	running  map[int64]context.CancelFunc
}

// NewConn returns a connection that does nothing until [Conn.Serve].
func NewConn(in io.Reader, out io.Writer) *Conn {
	return &Conn{
		in: in, out: out, closed: make(chan struct{}),
		handlers: map[string]Handler{}, waiting: map[int64]chan message{}, running: map[int64]context.CancelFunc{},
	}
}

// Handle answers calls to a method.
func (c *Conn) Handle(method string, h Handler) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handlers[method] = h
}

// Export answers calls under a new name, until [Conn.Release].
func (c *Conn) Export(h Handler) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last++
	name := fmt.Sprintf("#%d", c.last)
	c.handlers[name] = h
	return name
}

// Release withdraws exported methods.
func (c *Conn) Release(names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range names {
		delete(c.handlers, name)
	}
}

// Call calls the other side, and decodes its answer into result, which may be nil. If ctx ends
// first, the other side is told.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	raw, err := json.Marshal(params)
	if err != nil {
		return err
	}
	reply := make(chan message, 1)
	c.mu.Lock()
	c.last++
	id := c.last
	c.waiting[id] = reply
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()
	if err := c.send(message{ID: id, Method: method, Params: raw}); err != nil {
		return err
	}
	select {
	case m := <-reply:
		if m.Error != nil {
			return m.Error
		}
		if err := decode(m.Result, result); err != nil {
			return fmt.Errorf("its answer has the wrong shape: %w", err)
		}
		return nil
	case <-c.closed:
		return ErrClosed
	case <-ctx.Done():
		_ = c.send(message{Cancel: id}) // a side that has gone has nothing to cancel
		return context.Cause(ctx)
	}
}

func (c *Conn) send(m message) error {
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.out.Write(append(line, '\n')); err != nil {
		return fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return nil
}

// A stream is a writer whose text goes to the other side.
type stream struct {
	conn *Conn
	name string
}

func (s stream) Write(p []byte) (int, error) {
	return len(p), s.conn.send(message{Stream: s.name, Text: string(p)})
}

// Serve answers calls until the input or ctx ends, then cancels those under way and gives them
// a moment to clean up. A line that is not a message is an error. Call it once.
func (c *Conn) Serve(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	var handlers sync.WaitGroup
	defer func() {
		close(c.closed)
		cancel()
		drained := make(chan struct{})
		go func() { handlers.Wait(); close(drained) }()
		select {
		case <-drained:
		case <-time.After(drainTimeout):
		}
	}()
	messages, ended := make(chan message), make(chan error, 1)
	go func() { ended <- c.read(messages) }()
	for {
		select {
		case m := <-messages:
			if m.Stream == "" {
				c.dispatch(ctx, m, &handlers)
			} else if c.Output != nil {
				_, _ = io.WriteString(c.Output, m.Text) // a broken log must not end the work
			}
		case err := <-ended:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *Conn) read(messages chan<- message) error {
	lines := bufio.NewScanner(c.in)
	lines.Buffer(nil, MaxMessage+1)
	for lines.Scan() {
		var m message
		if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
			return fmt.Errorf("the bridge was sent a line that is not a message: %w", err)
		}
		select {
		case messages <- m:
		case <-c.closed:
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the bridge was sent a message of over %d MiB", MaxMessage>>20)
	}
	return lines.Err()
}

func (c *Conn) dispatch(ctx context.Context, m message, handlers *sync.WaitGroup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case m.Cancel != 0:
		if cancel := c.running[m.Cancel]; cancel != nil {
			cancel()
		}
	case m.Method != "":
		ctx, cancel := context.WithCancel(ctx)
		c.running[m.ID] = cancel
		handler := c.handlers[m.Method]
		handlers.Go(func() {
			defer cancel()
			_ = c.send(answer(ctx, handler, m)) // the caller has gone
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.running, m.ID)
		})
	case c.waiting[m.ID] != nil:
		c.waiting[m.ID] <- m
		delete(c.waiting, m.ID)
	}
}

func answer(ctx context.Context, handler Handler, call message) (reply message) {
	reply.ID = call.ID
	if handler == nil {
		reply.Error = &remoteError{Message: fmt.Sprintf("there is no method %q, or its trial has ended", call.Method)}
		return reply
	}
	defer func() {
		if p := recover(); p != nil {
			reply.Error = &remoteError{Message: fmt.Sprintf("%s panicked: %v", call.Method, p)}
		}
	}()
	result, err := handler(ctx, call.Params)
	if err == nil {
		reply.Result, err = json.Marshal(result)
	}
	if err != nil {
		reply.Error = wireError(err)
	}
	return reply
}
