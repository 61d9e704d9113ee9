package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/quintain/quintain/internal/base/child"
	"github.com/quintain/quintain/internal/base/text"
)

// startTime is how long a server gets to answer its first request, and to list its tools.
const startTime = time.Minute

// maxUnread is the most answers to its own requests that a server may leave unread.
const maxUnread = 1024

// A client has a server process to itself, and asks it one thing at a time.
type client struct {
	server *server
	asked  int
	// answering has a token for each answer to the server that it has not read yet.
	answering chan struct{}

	mu      sync.Mutex
	waiting string
	// unasked counts what has come since the latest request.
	unasked flood
	reply   chan object
}

func connect(ctx context.Context, command child.Spec, logf func(string, ...any)) (*client, error) {
	server, err := startServer(command)
	if err != nil {
		return nil, err
	}
	c := &client{server: server, reply: make(chan object, 1), answering: make(chan struct{}, maxUnread)}
	go server.read(logf, c.receive)
	ctx, cancel := withStartTime(ctx)
	defer cancel()
	const hello = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"quintain","version":"1"}}`
	reply, err := c.ask(ctx, "initialize", objectOf([]byte(hello)))
	if err == nil && reply.has("error") {
		err = errors.New("the server refused to initialize: " + text.Line(outcomeOf(reply).Output, 300))
	}
	if err != nil {
		server.Stop()
		return nil, err
	}
	server.in.send(notification("notifications/initialized"))
	return c, nil
}

func withStartTime(ctx context.Context) (context.Context, context.CancelFunc) {
	silent := fmt.Errorf("the server gave no answer in %s; it must speak MCP on standard input and output", startTime)
	return context.WithTimeoutCause(ctx, startTime, silent)
}

func (c *client) receive(line []byte, messages []object) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range messages {
		switch {
		case !m.has("id"):
		case m.text("method") == "ping":
			err = c.answer(success(m["id"], object{}))
		case m.has("method"):
			err = c.answer(failure(m["id"], codeNoMethod, "a scan has no user, model or roots to offer"))
		case c.waiting != "" && idKey(m["id"]) == c.waiting:
			c.waiting = ""
			c.reply <- m
		}
		if err != nil {
			return err
		}
	}
	return c.unasked.add(line, "for one request")
}

// answer does not wait, since the server may not read until we have.
func (c *client) answer(reply object) error {
	select {
	case c.answering <- struct{}{}:
	default:
		return fmt.Errorf("over %d requests without reading the answers", maxUnread)
	}
	go func() {
		c.server.in.send(reply)
		<-c.answering
	}()
	return nil
}

// ask stops the server if ctx ends first. After an error the client is of no more use.
func (c *client) ask(ctx context.Context, method string, params object) (object, error) {
	defer context.AfterFunc(ctx, c.server.Stop)()
	c.asked++
	c.mu.Lock()
	c.waiting, c.unasked = fmt.Sprint(c.asked), flood{}
	c.mu.Unlock()
	c.server.in.send(notification(method).with("id", c.asked).with("params", params))
	select {
	case reply := <-c.reply:
		return reply, checkAnswer(reply, method)
	case <-c.server.gone:
	}
	select {
	case reply := <-c.reply:
		return reply, checkAnswer(reply, method)
	default:
	}
	c.server.Stop()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case c.server.fault != nil:
		return nil, c.server.fault
	}
	status, _ := exitStatus(c.server.Err())
	said := strings.TrimSpace(c.server.Stderr())
	return nil, fmt.Errorf("the server ended with status %d before it answered %s: %s", status, method, text.Line(said[max(len(said)-600, 0):], 0))
}

// checkAnswer keeps a broken answer from passing for an empty result.
func checkAnswer(reply object, method string) error {
	if !reply.has("error") && reply.child("result") == nil {
		return fmt.Errorf("the server's answer to %s has neither an error nor a result that is an object", method)
	}
	return nil
}

func (c *client) close() {
	c.server.end(time.Second)
	<-c.server.gone
}
