package wire

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestSplitEvents(t *testing.T) {
	for body, want := range map[string]string{
		"data: a\n\ndata:  b \n\n":                 `[{ a} {  b }]`,
		"data:a\r\ndata\r\ndata: b\r\n\r\n":        "[{ a\n\nb}]",
		"data: a\r\rdata: b\r\r":                   `[{ a} { b}]`,
		"\ufeffdata: a\n\n":                        `[{ a}]`,
		": hi\nid: 1\nretry: 5\n\ndata: a: b":      `[{ a: b}]`,
		"event: x\n\ndata: a\n\ndata: b\nevent: y": `[{ a} {y b}]`,
		"data: [1]\ndata: more\n\n":                "[{ [1]\nmore}]",
		"event: error\n\n":                         `[{error }]`,
		"data: a\nerror: broke\n\n":                `[{ a} {error  broke}]`,
		"data: a\n\n" + `{"error":"broke"}`:        `[{ a} {error {"error":"broke"}}]`,
	} {
		var got []struct{ name, data string }
		for _, event := range SplitEvents(body) {
			got = append(got, struct{ name, data string }{event.Name, event.Data})
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

func TestReadEvents(t *testing.T) {
	long := `"` + strings.Repeat("a", 10_000) + `"`
	for body, want := range map[string]string{
		"data: {}\ndata:\ndata: [1]\ndata: [DONE]\n":        "{}|[1]|[DONE]|<nil>",
		"event: a\ndata: {}\nevent: error\ndata: broke\n\n": "{}|broke",
		"data: {\ndata: }\n\ndata: " + long + "\n\n":        "{\n}|" + long + "|cut",
		"data: {}\n\ndata: {\"half":                         "{}|cut",
	} {
		var got strings.Builder
		stream := io.MultiReader(strings.NewReader(body), iotest.ErrReader(errors.New("cut")))
		err := readEvents(iotest.OneByteReader(stream), func(data []byte) (bool, error) {
			got.WriteString(string(data) + "|")
			return string(data) == Done, nil
		})
		if got.String()+fmt.Sprint(err) != want {
			t.Errorf("%.60q: got %.60q and %v", body, got.String(), err)
		}
	}
}
