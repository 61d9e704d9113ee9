package wire

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// BenchmarkGrowth reads each shape at two sizes. Ten times the pieces should cost about ten
// times the time and the memory.
func BenchmarkGrowth(b *testing.B) {
	const chatEnd = `data: {"choices":[{"finish_reason":"stop"}]}` + "\n\n"
	delta := func(fields string) string { return `data: {"choices":[{"delta":{` + fields + "}}]}\n\n" }
	arguments := func(text string) string {
		return delta(`"tool_calls":[{"function":{"name":"a","arguments":"` + text + `"}}]`)
	}
	whole := func(f Format) func(string) error {
		return func(body string) error { _, err := f.ParseReply([]byte(body)); return err }
	}
	stream := func(f Format) func(string) error {
		return func(body string) error { _, err := f.ParseStream(strings.NewReader(body)); return err }
	}
	relay := func(assemble func(io.Reader) (Object, error)) func(string) error {
		return func(body string) error { _, err := assemble(strings.NewReader(body)); return err }
	}
	const anthropicText = `data: {"type":"content_block_delta","delta":{"text":"some words "}}` + "\n\n"
	for _, c := range []struct {
		name              string
		read              func(string) error
		start, piece, end string
	}{
		{"chat", whole(Chat{}), `{"choices":[{"message":{"content":"`, `some words\n`, `"}}]}`},
		{"think tags", whole(Chat{}), `{"choices":[{"message":{"content":"`, `<think>hm</think>`, `"}}]}`},
		{"chat stream", stream(Chat{}), "", delta(`"content":"some words ","reasoning":"hm "`), chatEnd},
		{"arguments", stream(Chat{}), arguments(`{\"a\":[`), arguments(`{},`), arguments(`0]}`) + chatEnd},
		{"lines of one event", stream(Chat{}), "data: {\"a\":[\n", "data: {},\n", "data: 0]}\n\n" + chatEnd},
		{"anthropic", whole(Anthropic{}), `{"content":[`, `{"type":"thinking","thinking":"some words"},`, `{}]}`},
		{"anthropic stream", stream(Anthropic{}), "", anthropicText, `data: {"type":"message_stop"}`},
		{"responses", whole(Responses{}), `{"output":[`, `{"content":"some words"},`, `{}]}`},
		{"responses stream", stream(Responses{}), "", `data: {"type":"response.output_text.delta","delta":"some words "}` + "\n\n", `data: {"type":"response.completed"}`},
		{"chat relay", relay(Chat{}.Assemble), arguments(`{\"a\":[`), arguments(`{},`) + delta(`"content":"some words "`), chatEnd},
		{"anthropic relay", relay(Anthropic{}.Assemble), "", anthropicText, `data: {"type":"message_stop"}`},
	} {
		for _, pieces := range []int{400, 4000} {
			b.Run(fmt.Sprint(c.name, "/", pieces), func(b *testing.B) {
				body := c.start + strings.Repeat(c.piece, pieces) + c.end
				b.ReportAllocs()
				for b.Loop() {
					if err := c.read(body); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
