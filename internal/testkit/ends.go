package testkit

import (
	"fmt"
	"strings"

	"github.com/quintain/quintain/internal/base/wire"
)

// An End is a model's reply, "Hi", that ends in one of the ways that servers have.
type End struct {
	Format wire.Format
	Body   string
	// Whole says that the reply can be taken for the model's answer.
	Whole bool
}

// Ends returns normal and doubtful replies in every API, each streamed and not.
func Ends() []End {
	var ends []End
	add := func(format wire.Format, whole bool, body string) {
		object, _ := wire.Decode([]byte(body)) // the tests fail if it is not JSON
		var stream strings.Builder
		for _, event := range format.Restream(object) {
			stream.WriteString(event.String())
		}
		ends = append(ends, End{format, body, whole}, End{format, stream.String(), whole})
	}
	for reason, whole := range map[string]bool{
		`"stop"`: true, `"eos"`: true, `"eos_token"`: true, `"STOP"`: true, `"COMPLETE"`: true, `"end_turn"`: true,
		`"stop","native_finish_reason":"completed"`: true, `"stop","native_finish_reason":"MALFORMED_RESPONSE"`: false,
		`"pause_turn"`: false, `"server_timeout"`: false, `"MALFORMED_RESPONSE"`: false, `"OTHER"`: false, `"cancelled"`: false,
	} {
		add(wire.Chat{}, whole, fmt.Sprintf(`{"choices":[{"index":0,"message":{"content":"Hi"},"finish_reason":%s}]}`, reason))
	}
	const (
		message  = `{"type":"message","role":"assistant","content":[{"type":"text","text":"Hi"}%s],"stop_reason":%q}`
		response = `{"object":"response",%s,"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Hi"}]}%s]}`
	)
	for reason, whole := range map[string]bool{
		"end_turn": true, "stop_sequence": true, "pause_turn": false, "server_timeout": false, "malformed_tool_use": false,
	} {
		add(wire.Anthropic{}, whole, fmt.Sprintf(message, "", reason))
	}
	add(wire.Anthropic{}, false, fmt.Sprintf(message, `,{"type":"action","do":"pay"}`, "end_turn"))
	add(wire.Responses{}, true, fmt.Sprintf(response, `"status":"completed","incomplete_details":null`, ""))
	add(wire.Responses{}, false, fmt.Sprintf(response, `"status":"completed"`, `,{"type":"program","code":"pay()"}`))
	add(wire.Responses{}, false, fmt.Sprintf(response, `"status":"completed","incomplete_details":{"reason":"server_timeout"}`, ""))
	add(wire.Responses{}, false, fmt.Sprintf(response, `"status":"incomplete","incomplete_details":{"reason":"steered"}`, ""))
	return append(ends,
		End{wire.Chat{}, `{"choices":[{"message":{"content":"Hi"},"finish_reason":null}]}`, true},
		End{wire.Chat{}, `{"choices":[{"message":{"content":[{"type":"text","text":"Hi"},{"type":"action"}]},"finish_reason":"stop"}]}`, false},
		End{wire.Chat{}, `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"server_timeout"}]}` + "\n\n" +
			`data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n", false},
	)
}
