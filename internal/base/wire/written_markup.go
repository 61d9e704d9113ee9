package wire

import (
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

const (
	// maxTagBytes is the longest opener or closer, and maxWordBytes the longest name.
	maxTagBytes  = 160
	maxWordBytes = 200

	// tagPrefix is the namespace of a tag, as in <minimax:tool_call> and <｜DSML｜invoke>.
	tagPrefix = `(?:\w+:|[|｜]DSML[|｜] ?)?`
	wrappers  = `(?:tool[_-]?calls?|function[_-]?calls?|tool_use|tool_code|use_tool|use_mcp_tool)`
)

func anyOf(forms ...string) string { return `^(?i:` + strings.Join(forms, "|") + `)` }

var (
	opener = text.Lazy(anyOf(
		// Qwen, Llama and Anthropic name the tool in the tag.
		`<`+tagPrefix+`(?:function|invoke|tool|`+wrappers+`)(?:=|\s+name\s*=)\s*["']?`,
		`<`+tagPrefix+`(?:invoke|`+wrappers+`)>`,
		// Kimi, DeepSeek, Gemma, Llama, Granite, Cohere and InternLM have special tokens.
		`<[|｜](?:tool.calls?(?:.section)?(?:.begin|.start)?|python_tag|python_start|start_action|action_start\|><\|plugin)[|｜]?>`,
		`<start_function_call>`, `\[TOOL_CALLS\]`, `\[TOOL_REQUEST\]`, "```tool_(?:code|calls?)",
		// Harmony, with or without its special tokens.
		`(?:<\|start\|>assistant)?(?:<\|channel\|>\w+)? ?to=functions\.`, `(?:<\|start\|>assistant|<\|channel\|>\w+) to=`,
		// Where these come first, the start of the call is lost.
		`<`+tagPrefix+`parameter(?:=|\s+name=)`, `<arg_key>`, `\[ARGS\]`, `<[|｜]tool.(?:sep|call_argument_begin)[|｜]>`,
	))
	closer = text.Lazy(anyOf(
		`</`+tagPrefix+`(?:invoke|function|`+wrappers+`)>`,
		`<[|｜](?:tool.calls?(?:.section)?.end|call|python_end|end_action|action_end|/tool_calls?)[|｜]>`,
		`<tool_call\|>`, `<end_function_call>`, `\[END_TOOL_REQUEST\]`, `\[/TOOL_CALLS\]`,
	))
	// beforeName and afterName are the filler around a tool's name.
	beforeName = text.Lazy(`^(?:call:|function\s*<[|｜]tool.sep[|｜]>|print\()?`)
	afterName  = text.Lazy(`^(?:["']?>|\s|\[ARGS\]|\[CALL_ID\]\w+|<\|channel\|>\w+|` +
		`<[|｜](?:constrain|message|tool.sep|tool_call_argument_begin)[|｜]>|` + "```" + `|json|code|commentary|Action Input:)*`)
	// namespaced matches the dotted names that are calls of tools, and not of a library's functions.
	namespaced = text.Lazy(`^(?:(?:functions|default_api|tools?|workspace)\.)?[^.]+$`)
)

func openerAt(rest string) string {
	if rest == "" || rest[0] != '<' && rest[0] != '[' && !strings.HasPrefix(rest, "```tool") && !strings.HasPrefix(rest, "to=") {
		return ""
	}
	return opener().FindString(rest[:min(len(rest), maxTagBytes)])
}

func closerAt(rest string) string {
	if rest == "" || rest[0] != '<' && rest[0] != '[' {
		return ""
	}
	return closer().FindString(rest[:min(len(rest), maxTagBytes)])
}

// wordAt returns the name that text starts with.
func wordAt(text string) string {
	for i := range len(text) {
		c := text[i]
		letter := c|0x20 >= 'a' && c|0x20 <= 'z'
		if !letter && (i == 0 || (c < '0' || c > '9') && strings.IndexByte("_-.:", c) < 0) {
			return text[:i]
		}
	}
	return text
}

// readBare reads a call that no markup announces. Without one, it returns how much can be passed over.
func (r *callReader) readBare(rest string, startsLine bool) ([]quintain.ToolCall, int) {
	switch rest[0] {
	case '[':
		return r.readNamedList(rest, false)
	case '<':
		return r.readElementCall(rest)
	}
	word := wordAt(rest)
	after := rest[len(word):]
	if word == "Action:" && startsLine { // ReAct
		named := strings.TrimLeft(after, " ")
		if calls, length := r.readNamedList(named, false); len(calls) > 0 {
			return calls, len(rest) - len(named) + length
		}
	}
	opens := strings.HasPrefix(after, "(") || strings.HasPrefix(after, "{") || strings.HasPrefix(after, "[ARGS]")
	if word == "" || !opens && (!startsLine || !startsJSON(strings.TrimLeft(after, blanks))) {
		return nil, max(len(strings.TrimSuffix(word, "to")), 1) // harmony's "to=" may follow a word with no space
	}
	calls, length := r.readNamedList(rest, false)
	if len(calls) == 0 || !startsLine && !hasKeywords(calls[0]) {
		if stop := strings.IndexAny(word, ".:"); stop >= 0 && !strings.HasPrefix(after, "(") {
			r.rereads -= len(word)
			return nil, stop + 1 // a sentence may end right before a call
		}
		return nil, len(word)
	}
	return calls, length
}

func hasKeywords(call quintain.ToolCall) bool {
	_, positional := call.Arguments["0"]
	return len(call.Arguments) > 0 && !positional
}

// readNamedList reads one call, or several in brackets.
func (r *callReader) readNamedList(body string, tagged bool) ([]quintain.ToolCall, int) {
	rest, listed := strings.CutPrefix(body, "[")
	var calls []quintain.ToolCall
	length := 0
	for len(calls) <= MaxCalls {
		if listed {
			rest = strings.TrimLeft(rest, blanks+",")
		}
		if after, closed := strings.CutPrefix(rest, "]"); closed && len(calls) > 0 {
			return calls, len(body) - len(after)
		}
		call, after, ok := r.readNamed(rest, tagged)
		if !ok {
			break
		}
		calls, rest, length = append(calls, call), after, len(body)-len(after)
		if !listed {
			break
		}
	}
	return calls, length
}

// readNamed reads a name and its arguments, and returns the text after them. The models' syntaxes
// have one shape: an opener, the name, some filler, and then a literal or a row of elements.
func (r *callReader) readNamed(body string, tagged bool) (call quintain.ToolCall, rest string, ok bool) {
	if wordAt(body[:min(len(body), 1)]) == "" {
		return call, body, false
	}
	lead := beforeName().FindString(body[:min(len(body), maxTagBytes)])
	rest = body[len(lead):]
	word := wordAt(rest[:min(len(rest), maxWordBytes)])
	call.Name = nameTail().ReplaceAllString(word, "")
	plainCall := tagged || namespaced().MatchString(word) && r.offered(call.Name)
	if word == "" || !plainCall {
		return call, body, false
	}
	filler := afterName().FindString(rest[len(word):])
	rest = rest[len(word)+len(filler):]
	l := literal{rest: rest}
	switch {
	case strings.HasPrefix(rest, "{"), strings.HasPrefix(rest, "(") && filler == "":
		call.Arguments = l.arguments()
	case tagged:
		call.Arguments = l.elements()
		l.failed = l.failed || len(call.Arguments) == 0 && closerAt(l.rest) == ""
	default:
		return call, body, false
	}
	if r.values += l.values; r.values > MaxValues {
		r.fault = ErrTooManyValues
	}
	if l.failed {
		r.rereads -= len(rest) - len(l.rest)
		// Arguments that start as a call's do are one, even if they then break.
		if line, _, _ := strings.Cut(rest[:min(len(rest), unreadBytes)], "\n"); !tagged && keyword().MatchString(line) {
			return quintain.ToolCall{Name: call.Name, RawArguments: line}, rest[len(line):], true
		}
		return call, body, false
	}
	if rest = l.rest; lead == "print(" {
		rest = strings.TrimPrefix(rest, ")")
	}
	if strings.Contains(filler, "```") {
		rest = rest[len(fenceEnd().FindString(rest)):]
	}
	return call, rest, true
}

var keyword = text.Lazy(`^(?:\(\w+=["']|\{"\w+":)`)

// readElementCall reads a call that is an element with the tool's own name, as in <shell><command>.
func (r *callReader) readElementCall(body string) ([]quintain.ToolCall, int) {
	name := wordAt(body[1:min(len(body), maxWordBytes)])
	if name == "" || !r.offered(name) {
		return nil, 0
	}
	l := literal{rest: body[1+len(name):]}
	arguments := Object{}
	for wordAt(strings.TrimLeft(l.rest, blanks)) != "" && !l.failed {
		key := l.key("=")
		arguments[key] = l.value("")
		l.failed = l.failed || key == ""
	}
	closed := l.skip("/>")
	if !closed && len(arguments) == 0 && l.skip(">") {
		arguments = l.elements()
	}
	if l.skip(">"); l.failed || len(arguments) == 0 || !closed && !l.skip("</"+name+">") {
		r.rereads -= len(body) - len(l.rest)
		return nil, 0
	}
	return []quintain.ToolCall{{Name: name, Arguments: arguments}}, len(body) - len(l.rest)
}

var (
	// element matches the start of an argument, and holds its name in one of its groups.
	element = text.Lazy(`^\s*(?:<` + tagPrefix + `param(?:eter)?(?:=|\s+name=)["']?([\w-]+)[^>]*>|` +
		`<arg_key>\s*([\w-]+)\s*</arg_key>\s*<arg_value>|<(\w+)>)`)
	// elementEnd allows for a model that leaves a closing tag out.
	elementEnd = text.Lazy(`(</` + tagPrefix + `param(?:eter)?>|</arg_value>)|<parameter=|</function>|</tool_call>|\z`)
)

// elements reads a row of arguments in tags.
func (l *literal) elements() Object {
	arguments := Object{}
	for {
		start := element().FindStringSubmatch(l.rest[:min(len(l.rest), maxTagBytes)])
		if start == nil || start[3] != "" && openerAt("<"+start[3]+">") != "" {
			return arguments
		}
		var content string
		if l.rest = l.rest[len(start[0]):]; start[3] != "" {
			var closed bool
			if content, l.rest, closed = strings.Cut(l.rest, "</"+start[3]+">"); !closed {
				l.failed = true
			}
		} else {
			end := elementEnd().FindStringSubmatchIndex(l.rest)
			content, l.rest = l.rest[:end[0]], l.rest[max(end[0], end[3]):]
		}
		l.values++
		arguments[start[1]+start[2]+start[3]] = strings.TrimSpace(content)
	}
}
