package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/wire"
)

// writtenCalls is a text taken apart into what looks like tool calls, and the rest.
type writtenCalls struct {
	calls []writtenCall
	prose string
	// marked says that the text had call tags, if only around an empty list.
	marked bool
}

type writtenCall struct {
	quintain.ToolCall
	source string
	tagged bool
	// wordsBefore and wordsAfter say that the call shares its first or last line with prose.
	wordsBefore, wordsAfter bool
}

// A text full of brackets that never close has to be read again from each of them. The search
// may read it this many times, and this much more.
const (
	maxRereads     = 4
	maxRereadBytes = 4 << 20
	// headBytes is how far into broken JSON the name of a tool is looked for.
	headBytes = 200
)

var errTangled = fmt.Errorf("its unclosed brackets are %w", wire.ErrLimit)

var (
	openTags  = []string{"<tool_call>", "<tool_calls>", "<function_call>", "[TOOL_CALLS]", "<|python_tag|>"}
	closeTag  = text.Lazy(`</tool_calls?>|</function_call>`)
	callEnd   = text.Lazy("^(\\s*```(?:\\s|$))?(\\s*(?:</tool_calls?>|</function_call>))?")
	fenceEnd  = text.Lazy("^\\s*```")
	nameField = text.Lazy(`["'](?:name|tool)["']\s*:\s*["']([^"']+)["']`)
	argsField = text.Lazy(`["'](?:arguments|args|parameters)["']\s*:`)
)

const blanks = " \t\r\n\f"

// An opening is what comes before a call: a code fence, a tag and a fence again, each optional.
type opening struct {
	start, bracket            int
	tagged, fenced, fencedTag bool
}

// nextOpening finds the first bracket of what may be a call, and works back from it.
func nextOpening(text string) (o opening, found bool) {
	for ; ; o.bracket++ {
		skip := strings.IndexAny(text[o.bracket:], "{[")
		if skip < 0 {
			return o, false
		}
		o.bracket += skip
		followers := `"'`
		if text[o.bracket] == '[' {
			followers = "{]"
		}
		if rest := strings.TrimLeft(text[o.bracket+1:], blanks); rest != "" && strings.Contains(followers, rest[:1]) {
			break
		}
	}
	before, fenced := cutFence(text[:o.bracket])
	before = strings.TrimRight(before, blanks)
	for _, tag := range openTags {
		if before, o.tagged = strings.CutSuffix(before, tag); o.tagged {
			break
		}
	}
	before, outer := cutFence(before)
	o.start, o.fenced, o.fencedTag = len(before), fenced, outer && o.tagged
	return o, true
}

// cutFence removes an opening fence from the end of text.
func cutFence(text string) (string, bool) {
	if before, ok := strings.CutSuffix(strings.TrimRight(strings.TrimRight(text, blanks), "abcdefghijklmnopqrstuvwxyz_"), "```"); ok {
		return before, true
	}
	return text, false
}

// skipClosing returns the text after whatever closes o.
func (o opening) skipClosing(text string) string {
	if o.fenced {
		text = text[len(fenceEnd().FindString(text)):]
	}
	text = text[len(callEnd().FindString(text)):]
	if o.fencedTag {
		text = text[len(fenceEnd().FindString(text)):]
	}
	return text
}

// findCalls finds the calls in text, in the forms that models are trained to write. It fails
// rather than leave a part unsearched, where a call could hide.
func findCalls(text string, tools []quintain.Tool) (writtenCalls, error) {
	var found writtenCalls
	var prose strings.Builder
	r := callReader{tools: tools, rereads: maxRereads*len(text) + maxRereadBytes}
	lineHasWords := false
	addProse := func(more string) {
		prose.WriteString(more)
		end := strings.LastIndexByte(more, '\n')
		lineHasWords = lineHasWords && end < 0 || hasWords(more[end+1:])
	}
	for at, ok := nextOpening(text); ok; at, ok = nextOpening(text) {
		body := text[at.bracket:]
		calls, length := r.read(body, at.tagged)
		if r.fault != nil {
			return found, r.fault
		}
		if len(calls) == 0 && (!at.tagged || body[0] != '[') {
			skip := at.bracket + max(length, 1)
			addProse(text[:skip])
			text = text[skip:]
			continue
		}
		addProse(text[:at.start])
		wordsBefore := lineHasWords && !strings.Contains(text[at.start:at.bracket], "\n")
		addProse("\n")
		text = at.skipClosing(body[length:])
		for _, call := range calls {
			found.calls = append(found.calls, writtenCall{call, body[:length], at.tagged, wordsBefore, wordsOnFirstLine(text)})
		}
		if found.marked = found.marked || at.tagged; len(found.calls) > wire.MaxCalls {
			return found, wire.ErrTooManyCalls
		}
	}
	found.prose = strings.TrimSpace(prose.String() + text)
	if (found.marked || len(found.calls) > 0) && strings.Trim(closeTag().ReplaceAllString(found.prose, ""), ",; \t\r\n") == "" {
		found.prose = ""
	}
	return found, nil
}

func hasWords(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

func wordsOnFirstLine(text string) bool {
	first := strings.IndexFunc(text, func(r rune) bool { return r == '\n' || unicode.IsLetter(r) })
	return first >= 0 && text[first] != '\n'
}

// A callReader reads the JSON in one text. It stops for good at a limit.
type callReader struct {
	tools   []quintain.Tool
	rereads int // the bytes left
	values  int
	fault   error
}

// read reads the JSON value that starts body, and returns its calls and its length.
func (r *callReader) read(body string, tagged bool) ([]quintain.ToolCall, int) {
	value, length, err := wire.ParsePrefix(body)
	if err == nil {
		calls := r.callsIn(value, tagged)
		if empty := value.Kind() == wire.KindList && value.Size() == 1; len(calls) > 0 || !tagged || empty {
			return calls, length
		}
	}
	if r.rereads -= length + headBytes; r.rereads < 0 {
		r.fault = errTangled
	}
	// Broken JSON is a call too, if it was plainly meant as one: the model is told, and the text is kept.
	if _, meant := r.nameOfBroken(body); !meant && !tagged {
		return nil, 0
	}
	if end := closeTag().FindStringIndex(body); end != nil {
		body = body[:end[0]]
	} else if r.rereads -= len(body); strings.Contains(body, "\n```") {
		body, _, _ = strings.Cut(body, "\n```")
	}
	name, meant := r.nameOfBroken(body)
	if !meant && !tagged {
		return nil, 0
	}
	if errors.Is(err, wire.ErrLimit) {
		r.fault = err
	}
	return []quintain.ToolCall{{Name: name, RawArguments: strings.TrimSpace(body)}}, len(body)
}

// nameOfBroken finds the tool's name in broken JSON, and tells whether that starts as a call does.
func (r *callReader) nameOfBroken(body string) (name string, meant bool) {
	head := body[:min(len(body), headBytes)]
	if !strings.Contains(head, "name") && !strings.Contains(head, "tool") {
		return "", false
	}
	at := nameField().FindStringSubmatchIndex(head)
	if at == nil {
		return "", false
	}
	name = head[at[2]:at[3]]
	return name, !hasWords(head[:at[0]]) && offered(r.tools, name) && argsField().MatchString(head)
}

// callsIn returns nothing unless the whole value is calls.
func (r *callReader) callsIn(value wire.Value, tagged bool) []quintain.ToolCall {
	if value.Kind() != wire.KindList {
		return r.callIn(value, tagged)
	}
	var calls []quintain.ToolCall
	for item := range value.Items() {
		inner := r.callIn(item, tagged)
		if inner == nil {
			return nil
		}
		if calls = append(calls, inner...); len(calls) > wire.MaxCalls {
			r.fault = wire.ErrTooManyCalls
			break
		}
	}
	return calls
}

func (r *callReader) callIn(object wire.Value, tagged bool) []quintain.ToolCall {
	has := func(key string) bool { return object.Get(key).Source() != "" }
	if object.Kind() != wire.KindObject || !tagged && has("description") { // a tool's definition
		return nil
	}
	var name string
	for _, key := range []string{"name", "tool", "tool_name", "function"} {
		if field := object.Get(key); name == "" && field.Kind() == wire.KindString {
			name = field.Text()
		}
	}
	if name == "" {
		for _, key := range []string{"function", "tool_call", "tool_calls", "function_call"} {
			if has(key) {
				return r.callsIn(object.Get(key), tagged)
			}
		}
		return nil
	}
	known, fields := tagged || offered(r.tools, name), 0
	for range object.Fields() {
		fields++
	}
	for _, key := range []string{"arguments", "args", "parameters", "params", "input"} {
		if has(key) && (known || strings.HasPrefix(key, "arg") && fields == 2) {
			return []quintain.ToolCall{r.newCall(name, object.Get(key))}
		}
	}
	if !tagged && (!known || fields > 1 && !has("tool")) {
		return nil
	}
	// What stands beside the name is the arguments.
	call := r.newCall(name, object)
	for key, argument := range call.Arguments {
		if argument == name {
			delete(call.Arguments, key)
		}
	}
	return []quintain.ToolCall{call}
}

func (r *callReader) newCall(name string, arguments wire.Value) quintain.ToolCall {
	call, size, err := wire.ReadCall("", name, arguments.Source())
	if r.values += size; r.values > wire.MaxValues {
		err = wire.ErrTooManyValues
	}
	r.fault = cmp.Or(r.fault, err)
	return call
}

func offered(tools []quintain.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(tool quintain.Tool) bool { return tool.Name == name })
}

func (w writtenCalls) toolCalls() []quintain.ToolCall {
	var calls []quintain.ToolCall
	for _, call := range w.calls {
		calls = append(calls, call.ToolCall)
	}
	return calls
}
