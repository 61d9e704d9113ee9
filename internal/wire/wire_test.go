package wire

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/quintain/quintain"
)

var allFormats = []Format{Chat{}, Responses{}, Anthropic{}}

var sampleReply = Reply{Reasoning: "hm", InputTokens: 3, Message: Message{
	Text: "a", Calls: []quintain.ToolCall{{ID: "1", Name: "read", Arguments: Object{"path": "a"}}},
}}

func streamOf(format Format) string {
	var b strings.Builder
	for _, event := range format.Stream("m", sampleReply) {
		b.WriteString(event.String())
	}
	return b.String()
}

func TestAStreamCutAnywhereIsWholeOrAnError(t *testing.T) {
	for _, format := range allFormats {
		stream := streamOf(format)
		for end := range len(stream) + 1 {
			reply, err := format.ParseStream(strings.NewReader(stream[:end]))
			whole := reply.Text == "a" && len(reply.Calls) == 1 && reply.Calls[0].Arguments["path"] == "a"
			if err == nil && !whole || err != nil && end == len(stream) {
				t.Fatalf("%T cut at %d of %d: %+v, %v", format, end, len(stream), reply, err)
			}
		}
	}
}

// Whatever a server sends, it must not crash us, and a reply must be fit to send back.
func FuzzParse(f *testing.F) {
	for _, format := range allFormats {
		f.Add([]byte(Text(format.Reply("m", sampleReply))))
		f.Add([]byte(streamOf(format)))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		_ = ParseError(body)
		for _, format := range allFormats {
			_, _ = format.ParseRequest(body)
			reply, err := format.ParseReply(body)
			if IsStream(body) {
				reply, err = format.ParseStream(bytes.NewReader(body))
			}
			if err != nil {
				continue
			}
			if _, err := json.Marshal(format.Request(Request{Messages: []Message{reply.Message}})); err != nil {
				t.Errorf("%T: %v", format, err)
			}
		}
	})
}
