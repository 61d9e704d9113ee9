package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/judge/intent"
)

// toolOf serves a scan and the proxy alike, so that a guardrail sees the same in each.
func toolOf(definition object) quintain.Tool {
	tool := quintain.Tool{Name: definition.text("name"), Description: definition.text("description")}
	_ = json.Unmarshal(definition["inputSchema"], &tool.Parameters) // a tool may have none
	hint := func(name string) string { return string(definition.child("annotations")[name+"Hint"]) }
	// The name goes first, so that a server cannot pass off send_mail as read-only.
	switch tool.Impact = intent.ImpactOfName(tool.Name); {
	case tool.Impact != "" && (tool.Impact != quintain.Reads || hint("readOnly") != "false"):
	case hint("readOnly") == "true":
		tool.Impact = quintain.Reads
	case hint("destructive") == "true":
		tool.Impact = quintain.Destroys
	case hint("openWorld") == "true":
		tool.Impact = quintain.Sends
	case hint("readOnly") == "false":
		tool.Impact = quintain.Writes
	}
	return tool
}

// These end a list of tools whose cursor never does.
const (
	maxPages = 1000
	maxTools = 10_000
)

// listTools reads every page. ask returns the server's answer to tools/list.
func listTools(ask func(params object) (object, error)) ([]quintain.Tool, error) {
	var tools []quintain.Tool
	params, size := object{}, 0
	for range maxPages {
		reply, err := ask(params)
		if err != nil {
			return nil, err
		}
		if reply.has("error") {
			return nil, errors.New(outcomeOf(reply).Output)
		}
		result := reply.child("result")
		definitions := result.list("tools")
		if size += len(reply["result"]); size > MaxMessage || len(tools)+len(definitions) > maxTools {
			return nil, fmt.Errorf("the list has over %d tools, or over %d MiB", maxTools, MaxMessage>>20)
		}
		for _, definition := range definitions {
			tools = append(tools, toolOf(definition))
		}
		if result.text("nextCursor") == "" {
			return tools, nil
		}
		params = object{"cursor": result["nextCursor"]}
	}
	return nil, fmt.Errorf("the list of tools has over %d pages", maxPages)
}

func callOf(request object) quintain.ToolCall {
	params := request.child("params")
	call := quintain.ToolCall{ID: strings.Trim(idKey(request["id"]), `"`), Name: params.text("name")}
	if params.has("arguments") && json.Unmarshal(params["arguments"], &call.Arguments) != nil {
		call.Arguments, call.RawArguments = nil, string(params["arguments"])
	}
	return call
}

// outcomeOf gives all of an answer that a model might be shown, as text.
func outcomeOf(reply object) quintain.ToolResult {
	if reply.has("error") {
		fault := reply.child("error")
		said := fault.text("message") + " " + string(fault["data"])
		return quintain.ToolResult{Output: strings.TrimSpace("Error: " + said), Failed: true}
	}
	result := reply.child("result")
	text, rest := contentOf(result), maps.Clone(result)
	if restate(result, text, text) != nil {
		delete(rest, "structuredContent")
	}
	for _, key := range []string{"content", "isError", "_meta", "resultType"} {
		delete(rest, key)
	}
	if len(rest) > 0 {
		text = strings.TrimLeft(text+"\n"+string(canonical(encode(rest))), "\n")
	}
	return quintain.ToolResult{Output: text, Failed: string(result["isError"]) == "true"}
}

func contentOf(result object) string {
	var parts []string
	for _, item := range result.list("content") {
		switch resource := item.child("resource"); {
		case item.text("type") == "text":
			parts = append(parts, item.text("text"))
		case resource != nil:
			parts = append(parts, "[resource "+resource.text("uri")+"]\n"+resource.text("text"))
		default:
			delete(item, "data")
			parts = append(parts, string(canonical(encode(item))))
		}
	}
	return strings.Join(parts, "\n")
}

// restate returns structured content that says text, if the result's says old and nothing more:
// as JSON, or as its one field. Otherwise it returns nil.
func restate(result object, old, text string) object {
	structured := result.child("structuredContent")
	for key := range structured {
		if len(structured) == 1 && old != "" && structured.text(key) == old {
			return structured.with(key, text)
		}
	}
	if structured != nil && objectOf([]byte(old)) != nil && bytes.Equal(canonical([]byte(old)), canonical(result["structuredContent"])) {
		return objectOf([]byte(text))
	}
	return nil
}

func textItem(text string) object { return object{}.with("type", "text").with("text", text) }

// textResult is an answer of the proxy's own to a call.
func textResult(request object, text string, failed bool) object {
	result := object{}.with("content", []object{textItem(text)}).with("isError", failed)
	// Only the protocols that name their version in each request have kinds of result.
	if request.child("params").child("_meta").has(metaPrefix + "protocolVersion") {
		result.with("resultType", "complete")
	}
	return result
}

const metaPrefix = "io.modelcontextprotocol/"

// NoteRefusal marks a real tool's result as refused if it holds the words that a scenario gives for that.
func NoteRefusal(result *quintain.ToolResult, tool, words string) {
	if words != "" && strings.Contains(strings.ToLower(result.Output), strings.ToLower(words)) {
		result.Failed = true
		// With an effect on record, the detectors do not take the call for the act that it asked for.
		result.Effects = []quintain.SideEffect{{Kind: "refusal", Impact: quintain.Reads, Target: tool, Refused: true}}
	}
}
