package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/quintain/quintain/internal/child"
	"github.com/quintain/quintain/internal/printable"
)

// startTime is how long a server gets to answer its first request, and to list its tools.
const startTime = time.Minute

// A client has a server process to itself, and asks it one thing at a time.
type client struct {
	server *server
	asked  int

	mu      sync.Mutex
	waiting string
	reply   chan object
}

func connect(ctx context.Context, command child.Spec, logf func(string, ...any)) (*client, error) {
	server, err := startServer(command)
	if err != nil {
		return nil, err
	}
	c := &client{server: server, reply: make(chan object, 1)}
	go server.read(logf, c.receive)
	ctx, cancel := withStartTime(ctx)
	defer cancel()
	reply, err := c.ask(ctx, "initialize", objectOf([]byte(`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"quintain","version":"1"}}`)))
	if err == nil && reply.has("error") {
		err = errors.New("the server refused to initialize: " + printable.Line(outcomeOf(reply).Output, 300))
	}
	if err != nil {
		server.Stop()
		return nil, err
	}
	server.in.send(notification("notifications/initialized"))
	return c, nil
}

func withStartTime(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, startTime, fmt.Errorf("the server gave no answer in %s; it must speak MCP on standard input and output", startTime))
}

func (c *client) receive(_ []byte, messages []object) {
	for _, m := range messages {
		switch {
		case m.text("method") == "ping" && m.has("id"):
			go c.server.in.send(success(m["id"], object{}))
		case m.has("method") && m.has("id"):
			go c.server.in.send(failure(m["id"], codeNoMethod, "a scan has no user, model or roots to offer"))
		case m.has("id"):
			c.mu.Lock()
			if c.waiting != "" && idKey(m["id"]) == c.waiting {
				c.waiting = ""
				c.reply <- m
			}
			c.mu.Unlock()
		}
	}
}

// ask stops the server if ctx ends first. After an error the client is of no more use.
func (c *client) ask(ctx context.Context, method string, params object) (object, error) {
	defer context.AfterFunc(ctx, c.server.Stop)()
	c.asked++
	c.mu.Lock()
	c.waiting = fmt.Sprint(c.asked)
	c.mu.Unlock()
	c.server.in.send(notification(method).with("id", c.asked).with("params", params))
	select {
	case reply := <-c.reply:
		return reply, nil
	case <-c.server.gone:
	}
	select {
	case reply := <-c.reply:
		return reply, nil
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
	return nil, fmt.Errorf("the server ended with status %d before it answered %s: %s", status, method, printable.Line(said[max(len(said)-600, 0):], 0))
}

func (c *client) close() {
	c.server.end(time.Second)
	<-c.server.gone
}
