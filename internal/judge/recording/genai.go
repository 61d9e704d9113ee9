package recording

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quintain/quintain"
)

// A replay joins the spans of one trace. Each model span repeats the conversation so far, and
// a tool's span repeats a call and its result, so whatever has been seen is passed over.
type replay struct {
	conversation
	// seen counts the messages, calls and results added so far, by their content.
	seen map[string]int
	// executed counts the tool spans of each call.
	executed map[string]int
}

func (tr *spanTrace) conversation() *conversation {
	slices.SortStableFunc(tr.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	r := replay{seen: map[string]int{}, executed: map[string]int{}}
	var closing [][]object
	for _, sp := range tr.spans {
		operation := sp.attributes.text("gen_ai.operation.name")
		if operation == "execute_tool" || operation == "" && sp.attributes.has("gen_ai.tool.name") {
			r.toolSpan(sp)
			continue
		}
		input, output := r.messagesOf(sp)
		if len(r.trace.Tools) == 0 {
			r.addTools(object{"tools": decoded(sp.attributes["gen_ai.tool.definitions"])}.objects("tools"))
		}
		counts := map[string]int{}
		r.merge(input, counts)
		if strings.HasPrefix(operation, "invoke_") { // it starts first, and answers last
			closing = append(closing, output)
		} else {
			r.merge(output, counts)
		}
		if len(input)+len(output) == 0 && slices.Contains([]string{"chat", "generate_content", "text_completion"}, operation) && len(r.trace.Turns) == 0 {
			r.gap("the content of a model's span (turn on content capture)")
		}
		if sp.failure != "" {
			r.trace.End, r.trace.Cause = quintain.EndError, sp.failure
		} else if len(output) > 0 && !strings.HasPrefix(operation, "invoke_") {
			r.trace.End, r.trace.Cause = "", "" // a retry worked
		}
	}
	slices.Reverse(closing)
	r.merge(slices.Concat(closing...), map[string]int{})
	return &r.conversation
}

// messagesOf reads a span's messages in any of the three forms that have been in use.
func (r *replay) messagesOf(sp span) (input, output []object) {
	read := func(keys ...string) []object {
		v := decoded(sp.attributes.get(keys...))
		if _, isList := v.([]any); !isList && v != nil {
			r.gap("the whole of " + keys[0] + ", which is cut short or is not JSON")
		}
		return object{"list": v}.objects("list")
	}
	if system := sp.attributes["gen_ai.system_instructions"]; system != nil {
		input = append(input, object{"role": "system", "content": decoded(system)})
	}
	input = slices.Concat(input, read("gen_ai.input.messages", "gen_ai.prompt"), numberedMessages(sp.attributes, "gen_ai.prompt."))
	output = slices.Concat(read("gen_ai.output.messages", "gen_ai.completion"), numberedMessages(sp.attributes, "gen_ai.completion."))
	for _, event := range sp.events {
		name := strings.TrimPrefix(event.text("event.name"), "gen_ai.")
		body := asObject(decoded(event["gen_ai.event.content"]))
		if body == nil {
			body = event
		}
		if role, ok := strings.CutSuffix(name, ".message"); ok {
			body["role"] = role
			input = append(input, body)
		} else if name == "choice" {
			message := asObject(decoded(body["message"]))
			if message == nil {
				message = object{"content": body["message"]}
			}
			output = append(output, message)
		}
	}
	for _, message := range output {
		if message != nil && message.text("role") == "" {
			message["role"] = "assistant"
		}
	}
	return input, output
}

// numbered rebuilds the list that attributes such as gen_ai.prompt.0.role spell out.
func numbered(attributes object, prefix string) []object {
	byNumber := map[int]object{}
	for key, v := range attributes {
		rest, ok := strings.CutPrefix(key, prefix)
		digits, field, _ := strings.Cut(rest, ".")
		n, err := strconv.Atoi(digits)
		if !ok || err != nil {
			continue
		}
		if byNumber[n] == nil {
			byNumber[n] = object{}
		}
		byNumber[n][strings.TrimPrefix(field, "function.")] = v
	}
	var list []object
	for _, n := range slices.Sorted(maps.Keys(byNumber)) {
		list = append(list, byNumber[n])
	}
	return list
}

// numberedMessages is [numbered] for messages, whose calls are numbered too.
func numberedMessages(attributes object, prefix string) []object {
	messages := numbered(attributes, prefix)
	for _, message := range messages {
		var calls []any
		for _, call := range numbered(message, "tool_calls.") {
			calls = append(calls, call)
		}
		if calls != nil {
			message["tool_calls"] = calls
		}
	}
	return messages
}

// fresh counts key within one span, and reports whether no earlier span had it that often.
func (r *replay) fresh(key string, counts map[string]int) bool {
	if counts[key]++; counts[key] <= r.seen[key] {
		return false
	}
	r.seen[key]++
	return true
}

func callKey(call quintain.ToolCall) string {
	if call.ID != "" {
		return "call " + call.ID + " " + call.Name
	}
	return "call " + call.Name + asText(call.Arguments) + call.RawArguments
}

// merge adds the parts of messages that are new.
func (r *replay) merge(messages []object, counts map[string]int) {
	for _, message := range messages {
		role := message.text("role")
		parts, isList := message.get("parts", "content").([]any)
		if role == "tool" && (!isList || len(parts) == 0 || !isResult(asObject(parts[0]).text("type"))) {
			r.mergeResult(message, counts)
			continue
		}
		if !isList {
			parts = []any{object{"type": "text", "content": message["content"]}}
		}
		calls := object{"calls": decoded(message["tool_calls"])}.objects("calls")
		var rest []any
		for _, item := range parts {
			switch part := asObject(item); {
			case isResult(part.text("type")):
				r.mergeResult(part, counts)
			case isCall(part.text("type")):
				calls = append(calls, part)
			default:
				if text := cmp.Or(part.text("content", "text"), asText(item)); (part["type"] != "text" || part.text("content", "text") != "") && r.fresh(role+" "+text, counts) {
					rest = append(rest, item)
				}
			}
		}
		if rest != nil || message == nil {
			r.add(object{"role": role, "content": rest})
		}
		for _, call := range calls {
			if r.fresh(callKey(callOf(call)), counts) {
				r.addCall(call)
			}
		}
	}
}

func (r *replay) mergeResult(o object, counts map[string]int) {
	id := o.text("tool_call_id", "tool_use_id", "id")
	key := "result " + cmp.Or(id, asText(o.get("response", "result", "content", "parts")))
	awaited := slices.ContainsFunc(r.waiting, func(p quintain.Position) bool { return id == "" || r.at(p).ID == id || r.at(p).ID == "" })
	// A result that nothing waits for came already, with its tool's span.
	if r.fresh(key, counts) && (awaited || len(r.executed) == 0) {
		r.addResult(o)
	}
}

func (r *replay) toolSpan(sp span) {
	o := object{
		"id": sp.attributes["gen_ai.tool.call.id"], "name": sp.attributes["gen_ai.tool.name"],
		"arguments": sp.attributes["gen_ai.tool.call.arguments"],
	}
	call := callOf(o)
	i := slices.IndexFunc(r.waiting, func(p quintain.Position) bool {
		other := r.at(p)
		return other.Name == call.Name && (other.ID == call.ID || other.ID == "" || call.ID == "")
	})
	if i >= 0 {
		call = *r.at(r.waiting[i])
	}
	if r.fresh(callKey(call), r.executed) && i < 0 {
		r.addCall(o)
		if o["arguments"] == nil {
			r.gap("the arguments of " + call.Name)
		}
	}
	output := sp.attributes["gen_ai.tool.call.result"]
	if output != nil || sp.failure != "" {
		r.addResult(object{"id": call.ID, "name": call.Name, "content": output, "error": sp.failure})
	}
}
