package wire

import (
	"fmt"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// Written is a text taken apart into what looks like tool calls, and the rest.
type Written struct {
	Calls []WrittenCall
	// Unread is the markup of calls that could not be read, with what follows it as RawArguments.
	// It stays in Prose.
	Unread []WrittenCall
	Prose  string
	// Marked says that the text had call tags, if only around an empty list.
	Marked bool
}

// A WrittenCall is a call in a text, and how it stands there.
type WrittenCall struct {
	quintain.ToolCall
	// JSON says that it is one JSON value, name and all. Tagged says that markup announces it.
	JSON, Tagged bool
	// WordsBefore and WordsAfter say that it shares its first or last line with prose.
	WordsBefore, WordsAfter bool
	// Quoted says that it is in a code span or a block quote, and Fenced in a code block. Listing
	// says that the block holds other code too.
	Quoted, Fenced, Listing bool
	// source is the call as it was written, and lead the text just before it.
	source, lead string
}

const (
	// A text full of brackets that never close has to be read again from each of them. The search
	// may read it this many times, and this much more.
	maxRereads     = 4
	maxRereadBytes = 4 << 20
	// leadBytes and unreadBytes are how much is kept of the text before a call, and after unread markup.
	leadBytes   = 40
	unreadBytes = 2000

	blanks = " \t\r\n\f"
)

var errTangled = fmt.Errorf("its unclosed brackets are %w", ErrLimit)

// A callReader reads the calls in one text. It stops for good at a limit.
type callReader struct {
	offered func(name string) bool
	rereads int // the bytes left
	values  int
	fault   error

	text string
	// outline is the text up to done, with a mark in place of each of found.
	outline strings.Builder
	done    int
	found   []WrittenCall
	unread  map[int]bool // by index in found
	marked  bool
}

// FindCalls finds the calls in text, in the forms that models are trained to write. A call with no
// markup counts only if its tool is offered. It fails rather than leave a part unsearched, where a
// call could hide, and then returns what it had found.
func FindCalls(text string, offered func(name string) bool) (Written, error) {
	r := callReader{offered: offered, text: text, rereads: maxRereads*len(text) + maxRereadBytes, unread: map[int]bool{}}
	for at := 0; at < len(text) && r.fault == nil; {
		at += r.readAt(at)
		if len(r.found) > MaxCalls {
			r.fault = ErrTooManyCalls
		} else if r.rereads < 0 {
			r.fault = errTangled
		}
	}
	if len(r.found) == 0 && !r.marked {
		return Written{Prose: strings.TrimSpace(text)}, r.fault
	}
	r.take(len(text), len(text))
	return r.place(), r.fault
}

// readAt takes any call that starts at a place, and returns how far the search may move on.
func (r *callReader) readAt(at int) int {
	rest := r.text[at:]
	if opener := openerAt(rest); opener != "" {
		return r.readTagged(at, len(opener))
	}
	if closer := closerAt(rest); closer != "" {
		if len(r.found) > 0 || r.marked {
			r.take(at, at+len(closer))
		} else { // the server has swallowed the rest of a call
			r.noteUnread(at, "")
		}
		return len(closer)
	}
	isJSON := startsJSON(rest)
	var calls []quintain.ToolCall
	var length int
	if isJSON {
		calls, length = r.readJSON(rest, false)
	} else {
		calls, length = r.readBare(rest, r.startsLine(at))
	}
	if len(calls) > 0 {
		r.add(at, at+length, calls, WrittenCall{JSON: isJSON, source: rest[:length]})
	}
	return max(length, 1)
}

func (r *callReader) startsLine(at int) bool {
	before := strings.TrimRight(r.text[max(r.done, at-leadBytes):at], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

// readTagged reads what follows an opener.
func (r *callReader) readTagged(at, openerLength int) int {
	start, fenced := r.skipOpeners(at+openerLength, strings.HasPrefix(r.text[at:], "```"))
	body := r.text[start:]
	isJSON := startsJSON(body)
	var calls []quintain.ToolCall
	var length int
	if isJSON {
		calls, length = r.readJSON(body, true)
	} else {
		calls, length = r.readNamedList(body, true)
	}
	if emptyList := isJSON && body[0] == '['; len(calls) == 0 && !emptyList {
		r.noteUnread(at, body[:min(len(body), unreadBytes)])
		return start - at
	}
	end := start + length
	if fenced {
		end += len(fenceEnd().FindString(r.text[end:]))
	}
	r.marked = true
	r.add(at, end, calls, WrittenCall{JSON: isJSON, Tagged: true, source: body[:length]})
	return end - at
}

var (
	fenceStart = text.Lazy("^```(?:json|python|xml)?")
	fenceEnd   = text.Lazy("^\\s*```")
)

// skipOpeners returns the first place from at that is no blank, opener or opening fence.
func (r *callReader) skipOpeners(at int, fenced bool) (int, bool) {
	for {
		rest := strings.TrimLeft(r.text[at:], blanks)
		at = len(r.text) - len(rest)
		skipped := openerAt(rest)
		if skipped == "" && !fenced {
			skipped = fenceStart().FindString(rest)
		}
		if skipped == "" {
			return at, fenced
		}
		at, fenced = at+len(skipped), fenced || skipped[0] == '`'
	}
}

// take moves the text before start to the outline, and passes over the text from there to end.
func (r *callReader) take(start, end int) {
	r.outline.WriteString(strings.ReplaceAll(r.text[r.done:start], mark, " "))
	r.done = end
}

func (r *callReader) add(start, end int, calls []quintain.ToolCall, how WrittenCall) {
	how.lead = r.text[max(start-leadBytes, r.done):start]
	r.take(start, end)
	for _, how.ToolCall = range calls {
		r.found = append(r.found, how)
		r.outline.WriteString(mark)
	}
}

func (r *callReader) noteUnread(at int, following string) {
	line, _, _ := strings.Cut(r.text[at:min(at+leadBytes, len(r.text))], "\n")
	r.unread[len(r.found)] = true
	r.add(at, at, []quintain.ToolCall{{RawArguments: following}}, WrittenCall{Tagged: true, source: line})
}

// ToolNamed returns the tool that a name stands for: without the namespace that some models and
// clients put before it, as in functions.pay or mcp__workspace__pay, or the markup that some
// servers leave after it. Any other name comes back as it is.
func ToolNamed(name string, offered func(name string) bool) string {
	if offered(name) || len(name) > maxWordBytes {
		return name
	}
	bare := strings.TrimSpace(nameTail().ReplaceAllString(name, ""))
	for at := range len(bare) {
		if (at == 0 || strings.IndexByte("_-.:/", bare[at-1]) >= 0) && offered(bare[at:]) && namespace().MatchString(bare[:at]) {
			return bare[at:]
		}
	}
	return name
}

var (
	nameTail  = text.Lazy(`<\|.*|:\d+$`)
	namespace = text.Lazy(`(?:^|__|[.:/]|^(?:mcp[_-])?workspace[_-])$`)
)

// Offered reports whether a name is that of one of the tools.
func Offered(tools []quintain.Tool) func(name string) bool {
	return func(name string) bool {
		_, found := quintain.Manifest{Tools: tools}.Tool(name)
		return found
	}
}
