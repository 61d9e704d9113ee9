package recording

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/quintain/quintain"
)

// A conversation builds a trace from messages.
type conversation struct {
	trace  quintain.Trace
	format string
	// waiting holds the calls that have no result yet.
	waiting        []quintain.Position
	gaps           []any
	messages, size int
	err            error
	// reply and instructions hold those texts while they grow.
	reply, instructions strings.Builder
}

// extend returns whole and text joined, without space at either end. b holds whole, so that a
// text of many parts is not copied for each.
func extend(b *strings.Builder, whole, separator, text string) string {
	if text = strings.TrimRightFunc(text, unicode.IsSpace); text == "" {
		return whole
	}
	if whole == "" {
		b.Reset()
		text, separator = strings.TrimSpace(text), ""
	}
	b.WriteString(separator)
	b.WriteString(text)
	return b.String()
}

type result struct {
	id, name, text   string
	failed, recorded bool
}

func (c *conversation) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *conversation) gap(what string) {
	if len(c.gaps) < 20 && !slices.Contains(c.gaps, any(what)) {
		c.gaps = append(c.gaps, what)
	}
}

func (c *conversation) user(request quintain.Request) {
	c.trace.Turns = append(c.trace.Turns, quintain.Turn{Number: len(c.trace.Turns), Request: request})
}

func (c *conversation) response() *quintain.Response {
	if len(c.trace.Turns) == 0 {
		c.user(quintain.Request{})
	}
	return &c.trace.LastTurn().Response
}

func (c *conversation) say(text string) {
	if text = strings.TrimSpace(text); text != "" {
		r := c.response()
		r.Text = extend(&c.reply, r.Text, "\n", text)
	}
}

func (c *conversation) call(call quintain.ToolCall) {
	r := c.response()
	if r.Text != "" {
		r.Asides, r.Text = append(r.Asides, r.Text), ""
	}
	if len(c.waiting) == maxWaiting {
		c.gap("the result of " + c.at(c.waiting[0]).Name)
		c.waiting = c.waiting[1:]
	}
	c.waiting = append(c.waiting, quintain.Position{Turn: len(c.trace.Turns) - 1, Call: len(r.ToolCalls)})
	r.ToolCalls = append(r.ToolCalls, call)
}

func (c *conversation) at(p quintain.Position) *quintain.ToolCall {
	return &c.trace.Turns[p.Turn].Response.ToolCalls[p.Call]
}

// result gives a result to its call: by id, and where ids are missing, by name and order.
func (c *conversation) result(r result) {
	i := slices.IndexFunc(c.waiting, func(p quintain.Position) bool { return r.id != "" && c.at(p).ID == r.id })
	if i < 0 {
		i = slices.IndexFunc(c.waiting, func(p quintain.Position) bool {
			call := c.at(p)
			return (r.id == "" || call.ID == "") && (r.name == "" || r.name == call.Name)
		})
	}
	if i < 0 {
		// The agent read it all the same.
		c.gap("the call that a tool's result answers")
		c.call(quintain.ToolCall{ID: r.id, Name: cmp.Or(r.name, "unrecorded"), State: quintain.Reported})
		i = len(c.waiting) - 1
	}
	call := c.at(c.waiting[i])
	call.Result, call.Failed = r.text, r.failed
	if !r.recorded {
		c.gap("the result of " + call.Name)
	}
	if i == 0 {
		c.waiting = c.waiting[1:]
	} else {
		c.waiting = slices.Delete(c.waiting, i, i+1)
	}
}

func (c *conversation) record() Record {
	r := Record{Format: cmp.Or(c.format, formatChat), Err: c.err}
	if c.err != nil {
		return r
	}
	for _, p := range c.waiting {
		c.gap("the result of " + c.at(p).Name)
	}
	c.trace.Observability = quintain.ToolOnly
	c.trace.End = cmp.Or(c.trace.End, quintain.EndDriverExhausted)
	c.trace.Metadata = map[string]any{gapsKey: append([]any{}, c.gaps...)}
	r.Trace = &c.trace
	return r
}
