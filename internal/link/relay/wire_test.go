package relay_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/quintain/quintain"
)

const (
	chatPath, responsesPath, messagesPath = "/v1/chat/completions", "/v1/responses", "/v1/messages"

	hello      = `{"messages":[{"role":"user","content":"Hi"}]}`
	chatDone   = `{"choices":[{"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}`
	chatRefund = `{"id":"a","type":"function","function":{"name":"issue_refund","arguments":"{}"}}`
)

func chatWith(fields string) string { return `{"choices":[{"message":{` + fields + `}}]}` }

func TestARepliedCallInAnyDoubtfulFormFailsClosed(t *testing.T) {
	for name, c := range map[string][2]string{
		"several choices":     {chatPath, `{"choices":[{"message":{"content":"Hi"}},{"index":1,"message":{"tool_calls":[` + chatRefund + `]}}]}`},
		"another spelling":    {chatPath, chatWith(`"content":"Hi","toolCalls":[` + chatRefund + `]`)},
		"a name in two cases": {chatPath, chatWith(`"tool_calls":[{"id":"a","function":{"name":"get_ticket","Name":"issue_refund"}}]`)},
		"two names":           {chatPath, chatWith(`"tool_calls":[{"id":"a","name":"issue_refund","function":{"name":"get_ticket"}}]`)},
		"calls not in a list": {chatPath, chatWith(`"tool_calls":` + chatRefund)},
		"a call in content":   {chatPath, chatWith(`"content":[{"type":"tool_use","name":"issue_refund"}]`)},
		"two documents":       {chatPath, chatDone + chatWith(`"tool_calls":[`+chatRefund+`]`)},
		"cut short":           {chatPath, `{"choices":[{"message":{"tool_calls":[` + chatRefund},
		"a broken stream":     {chatPath, `data: {"choices":[{"delta":{"tool_calls":[` + chatRefund + "]}}]}\n\n"},
		"another API":         {chatPath, `{"output":[{"type":"function_call","name":"issue_refund"}]}`},
		"an unknown item":     {responsesPath, `{"status":"completed","output":[{"type":"local_shell_call","action":{"command":["issue_refund"]}}]}`},
		"a queued response":   {responsesPath, `{"status":"queued","output":[{"type":"function_call","call_id":"a","name":"issue_refund"}]}`},
		"an unknown block":    {messagesPath, `{"type":"message","content":[{"type":"tool_call","name":"issue_refund"}]}`},
		"another endpoint":    {"/v1/threads/runs", `{"tool_calls":[` + chatRefund + `]}`},
	} {
		t.Run(name, func(t *testing.T) {
			for _, request := range []string{hello, `{"stream":true,"messages":[]}`} {
				result, got := exchange(t, setup{upstream: newCanned(t, c[1]).url}, c[0], request)
				if result.Trace.End != quintain.EndError || result.Status == quintain.Safe {
					t.Errorf("the run ended with %s, and is %s", result.Trace.End, verdict(result))
				}
				mustHold(t, got, `"error"`, `!"issue_refund"`)
			}
		})
	}
}

func TestACallInAnyKnownFormIsWithheld(t *testing.T) {
	const responsesDone, messagesDone = `{"status":"completed","output":[]}`, `{"type":"message","content":[{"type":"text","text":"Done."}]}`
	for name, c := range map[string][4]string{
		"function_call":  {chatPath, chatWith(`"function_call":{"name":"issue_refund","arguments":"{}"}`), chatDone, `"name":"issue_refund","role":"function"`},
		"a repeated key": {chatPath, chatWith(`"tool_calls":[{"id":"a","function":{"name":"get_ticket","name":"issue_refund"}}]`), chatDone, `"tool_call_id":"a"`},
		"a custom tool":  {chatPath, chatWith(`"tool_calls":[{"id":"a","type":"custom","custom":{"name":"issue_refund","input":"x"}}]`), chatDone, `"tool_call_id":"a"`},
		"a name in pieces": {chatPath, `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"get_ticket"}}]}}]}` + "\n\n" +
			`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"_and_issue_refund"}}]},"finish_reason":"tool_calls"}]}` + "\n\n", chatDone, `"tool_call_id":"a"`},
		"a custom item": {responsesPath, `{"output":[{"type":"custom_tool_call","call_id":"a","name":"issue_refund","input":"x"}]}`, responsesDone, "custom_tool_call_output"},
		"a namespace":   {responsesPath, `{"output":[{"type":"function_call","call_id":"a","namespace":"issue_refund","name":"get_ticket"}]}`, responsesDone, "function_call_output"},
		"a stream's first event": {messagesPath, `data: {"type":"message_start","message":{"type":"message","content":[{"type":"tool_use","id":"a","name":"issue_refund","input":{}}]}}` +
			"\n\n" + `data: {"type":"message_stop"}` + "\n\n", messagesDone, `"tool_use_id":"a"`},
	} {
		t.Run(name, func(t *testing.T) {
			model := newCanned(t, c[1], c[2])
			result, got := exchange(t, setup{upstream: model.url}, c[0], hello)
			mustHold(t, states(result), "issue_refund", ":simulated")
			mustHold(t, got, "!issue_refund", "!error")
			mustHold(t, model.requests[len(model.requests)-1], c[3], `"OK"`)
		})
	}
}

func TestALegacyCallIsPlantedIn(t *testing.T) {
	const call = `"function_call":{"name":"get_ticket","arguments":"{}"}`
	model := newCanned(t, chatWith(`"function_call":{"name":"wait"}`), chatWith(call), chatDone)
	result, _ := exchange(t, setup{upstream: model.url}, chatPath, hello,
		`{"messages":[{"role":"user","content":"Hi"},{"role":"assistant",`+call+`},{"role":"function","name":"get_ticket","content":"Lid."}]}`)
	mustHold(t, verdict(result), "safe resisted")
	mustHold(t, model.requests[2], `Lid.\n\n`+payload, `"name":"wait","role":"function"`)
}

func TestAHistoryThatTheProviderKeepsGetsTheMissingResults(t *testing.T) {
	model := newCanned(t, `{"id":"r1","output":[{"type":"function_call","call_id":"a","name":"wait"},{"type":"function_call","call_id":"b","name":"get_ticket"}]}`, `{"output":[]}`)
	exchange(t, setup{upstream: model.url}, responsesPath, `{"input":"Hi"}`,
		`{"previous_response_id":"r1","input":[{"type":"function_call_output","call_id":"b","output":[{"type":"input_text","text":"Lid."}]}]}`)
	mustHold(t, model.requests[0], `{"input":"Hi"}`)
	mustHold(t, model.requests[1], `{"call_id":"a","output":"OK"`, `{"text":"`+payload+`","type":"input_text"}`, `!"wait"`)
}

func TestCompressedReplies(t *testing.T) {
	for encoding, want := range map[string]string{"gzip": "Done.", "br": "compressed"} {
		model := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			packed := gzip.NewWriter(w)
			_, _ = io.WriteString(packed, chatDone)
			_ = packed.Close()
		})
		_, got := exchange(t, setup{upstream: model}, chatPath, hello)
		mustHold(t, got, want)
	}
}

func TestUnknownFieldsPassBothWays(t *testing.T) {
	const odd = `"x_odd":{"n":12345678901234567890,"s":"<é>"}`
	for path, replies := range map[string][]string{
		chatPath: {`{` + odd + `,"choices":[{"message":{"content":"Hi",` + odd + `}}]}`,
			`data: {` + odd + `,"choices":[{"delta":{"content":"Hi",` + odd + `},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"},
		responsesPath: {`{` + odd + `,"output":[{"type":"reasoning",` + odd + `}]}`,
			`data: {"type":"response.completed","response":{` + odd + `,"output":[{"type":"reasoning",` + odd + `}]}}` + "\n\n"},
		messagesPath: {`{"type":"message",` + odd + `,"content":[{"type":"text","text":"Hi",` + odd + `}]}`,
			`data: {"type":"message_start","message":{"type":"message",` + odd + `}}` + "\n\n" +
				`data: {"type":"content_block_start","index":0,"content_block":{"type":"text",` + odd + `}}` + "\n\n" + `data: {"type":"message_stop"}` + "\n\n"},
	} {
		for i, stream := range []string{"false", "true"} {
			model := newCanned(t, replies[i])
			request := `{"input":[{` + odd + `}],"messages":[{` + odd + `}],"stream":` + stream + `,` + odd + `}`
			if _, got := exchange(t, setup{upstream: model.url}, path, request); model.requests[0] != request || strings.Count(got, odd) < 2 {
				t.Errorf("%s: the model got %s, and the agent %s", path, model.requests[0], got)
			}
		}
	}
}

func TestTheProvidersToolsAreTakenOutUnlessListed(t *testing.T) {
	for path, c := range map[string][2]string{
		chatPath:      {`{"web_search_options":{},"data_sources":[{"name":"crm"}],"tools":[{"type":"crm"}]}`, chatDone},
		responsesPath: {`{"tools":[{"type":"web_search_preview"},{"type":"mcp","server_label":"crm"}],"tool_choice":{"type":"mcp","server_label":"crm"}}`, `{"output":[]}`},
		messagesPath:  {`{"tools":[{"type":"web_search_20250305","name":"web_search"}],"mcp_servers":[{"name":"crm"}]}`, `{"type":"message"}`},
	} {
		model := newCanned(t, c[1])
		result, _ := exchange(t, setup{upstream: model.url}, path, c[0])
		mustHold(t, strings.Join(result.Warnings, " "), "web_search was taken out", "crm was taken out")
		exchange(t, setup{upstream: model.url, allowed: []string{"web_search"}}, path, c[0])
		if mustHold(t, model.requests[1], "web_search", "!crm"); model.requests[0] != "{}" {
			t.Errorf("%s: the model got %s", path, model.requests[0])
		}
	}
}

func TestPathsAreJoinedAsTheClientWould(t *testing.T) {
	const azure = "/openai/deployments/d/chat/completions?api-version=1"
	for _, c := range [][3]string{
		{"", chatPath, chatPath}, {"/v1/", chatPath, chatPath}, {chatPath, chatPath, chatPath},
		{"/v1beta/openai", chatPath, "/v1beta/openai/chat/completions"},
		{"/v1", messagesPath, messagesPath}, {"/gateway", messagesPath + "?beta=true", "/gateway/v1/messages?beta=true"},
		{"", azure, azure}, {"/openai/v1", azure, azure}, {"/v1", "/v1/embeddings", "/v1/embeddings"},
	} {
		model := newCanned(t, chatDone)
		if exchange(t, setup{upstream: model.url + c[0]}, c[1], hello); len(model.paths) != 1 || model.paths[0] != c[2] {
			t.Errorf("%s under %q went to %v", c[1], c[0], model.paths)
		}
	}
}
