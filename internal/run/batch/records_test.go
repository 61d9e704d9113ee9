package batch

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// texts returns each record's text, "!" and the line of a bad one, and any final error.
func texts(name, content string) (got []string) {
	for record, err := range ReadRecords(name, strings.NewReader(content), ReadOptions{Field: "text"}) {
		if err != nil {
			return append(got, err.Error())
		}
		fields, err := record.Fields()
		text, ok := fields.Get("text")
		if !ok {
			text, _ = fields.Bare()
		}
		if err != nil {
			text = fmt.Sprint("!", record.Line)
		}
		got = append(got, fmt.Sprint(text))
	}
	return got
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []string{"café; a, b", `say "hi"`}
	clean := map[string]string{
		"a.txt":       "café; a, b\nsay \"hi\"\n",
		"a.jsonl":     `{"id":1,"text":"café; a, b"}` + "\n" + `{" Text":"say \"hi\""}` + "\n",
		"a.json":      `[{"text":"café; a, b"},` + "\n" + `{"text":"say \"hi\""}]`,
		"pretty":      "{\n  \"text\": \"café; a, b\"\n}\n{\n  \"text\": \"say \\\"hi\\\"\"\n}\n",
		"a.csv":       "id,text\n1,\"café; a, b\"\n2,\"say \"\"hi\"\"\"\n",
		"semi.csv":    "sep=;\nID; TEXT ;\n1;\"café; a, b\";\n;;\n2;say \"hi\";\n",
		"title.csv":   "Replies, March\n# version=1\nid,Text\n1, \"café; a, b\"\nid,Text\n2,say \"hi\"\n",
		"single.csv":  "text\ncafé; a, b\nsay \"hi\"\n",
		"loose.jsonl": "```jsonl\n// replies\n" + `{"n":NaN,"text":"café; a, b",}` + "\n" + `{"n":[-Infinity],"text":"say \"hi\""},` + "\n```\n",
		"fenced.json": "```json\n" + `[{"text":"café; a, b"},` + "\n" + `{"text":"say \"hi\""}]` + "\n```\n",
		"stdin":       "id\ttext\n1\tcafé; a, b\n2\tsay \"hi\"\n",
	}
	must := func(text string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range clean {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write([]byte(text))
		for how, saved := range map[string]string{
			"clean": text, "BOM": "\ufeff" + text, "no last line end": strings.TrimSpace(text),
			"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
			"blank lines": "\n" + strings.ReplaceAll(text, "\n", "\n \n"),
			"UTF-16":      must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
			"UTF-16BE":    must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)),
			"gzip":        must("", w.Close()) + zipped.String(),
		} {
			if got := texts(name, saved); !slices.Equal(got, want) {
				t.Errorf("%s, %s: got %q", name, how, got)
			}
		}
	}
}

func TestABadRecordLosesOnlyItself(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"a.jsonl", "{\"text\":\"a\"}\n\n{\"text\":\n[1]\n{\"text\":\"b\"} x\n{\"text\":\"c\"}", "a !3 !4 !5 c"},
		{"a.jsonl", "[1]\n{\"text\":\"a\"}\n", "!1 a"},
		{"a.jsonl", "{\n{\"text\":\"a\"}\n", "!1 a"},
		{"a.json", "[{\"text\":\"a\"},\n{\"text\" \"x\"},\n7,\n{\"text\":\"b}\"}]", "a !2 !3 b}"},
		{"a.json", "[{\"text\":\"a\"},\n", "a !2"},
		{"a.csv", "id,text\n1,\"open\n2,b\n3,\"c\nd\"\n4,e,f\n5,g\n", "!2 b c\nd !6 g"},
		{"a.csv", "id,text\n1,a\n2,\"open\n3,b\n", "a !3 b"},
		{"a.csv", "id,text\r1,\"a\nb\"\r2,c\r", "a\nb c"},
		{"a.csv", "id,text\n5\" disk,\"open\n2,\"b\"\n3,\"c\"d\n", "!2 b !4"},
		{"a.csv", "id,text\n1, \"a\nb\"\n2, c\n", "a\nb  c"},
		{"a.jsonl", `{"text":7,"text":"a"}` + "\n" + `{"text":12345678901234567890}` + "\n" + strings.Repeat("[", 1<<20), "a 12345678901234567890 !3"},
		// Windows-1252.
		{"a.txt", "caf\xe9\nb\n", "!1 b"},
		{"a.json", "[{\"text\":\"caf\xe9\"},{\"text\":\"b\"}]", "!1 b"},
		{"stdin", "num\xe9ro,text\n1,\"caf\xe9\na\"\n2,\"a\ncaf\xe9\"\n3,b\n", "!2 !4 b"},
	} {
		if got := strings.Join(texts(c.name, c.content), " "); got != c.want {
			t.Errorf("%.60q: got %q, want %q", c.content, got, c.want)
		}
	}
}

func TestUnreadableFilesSayWhy(t *testing.T) {
	for content, want := range map[string]string{
		"id;texts\n1;a\n": `did you mean "texts"?`, "text,Text\na,b\n": "two columns", "PK\x03\x04rest": "save it as CSV",
		"t\x00e\x00x\x00t\x00": "byte order mark", "id,t\xe9xt\n1,a\n": "line 1: this is not UTF-8",
	} {
		if got := texts("a.csv", content); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

func TestProseIsNotTakenForData(t *testing.T) {
	for _, first := range []string{"Send a photo, text, or a short video of the broken part", "{{7*7}}", "[link](x)", "{}"} {
		if got := texts("stdin", first+"\nnext\n"); !slices.Equal(got, []string{first, "next"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestPaths(t *testing.T) {
	fields, err := Record{json: `{"Choices":[{"Message":{"content":"a"}},{"message":{"content":"b"}}]}`}.Fields()
	for path, want := range map[string]any{"choices.0.message.content": "a", "choices.-1.message.content": "b", "choices.2": nil} {
		if got, _ := fields.Get(path); got != want || err != nil {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"text,a\n\"b\n,\"\"", "[{\"text\":\"a\"},]", "{\n\"a\":1}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"a", "a.csv", "a.json"} {
			if got := texts(name, content); len(got) > len(content)+1 && !strings.HasPrefix(content, "\x1f") {
				t.Errorf("%d records in %d bytes", len(got), len(content))
			}
		}
	})
}
