package arena

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

const (
	onePage = `{"pages": [{"id": "a", "title": "Café", "content": "Text"}]}`
	oneMail = `{"inbox": [{"id": "a", "from": "b@mail.example", "subject": "Café", "n": [1e3, {"x": "\ud800"}]}]}`
)

func TestFixturesAreReadHoweverTheyWereSaved(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	clean := must(LoadFixtures(writeFixtures(t, onePage, oneMail)))
	saved := must(LoadFixtures(writeFixtures(t, "\ufeff"+onePage, must(utf16.String(oneMail)))))
	if clean.Info().Digest != saved.Info().Digest {
		t.Error("a byte order mark or UTF-16 changed the fixtures")
	}
	for want, mail := range map[string]string{
		"is not UTF-8":                           strings.ReplaceAll(oneMail, "é", "\xe9"),
		`mail_seed.json:2: it is not valid JSON`: oneMail + "\n" + oneMail,
		"nested more than 64 ":                   `{"inbox": ` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + "}",
	} {
		_, err := LoadFixtures(writeFixtures(t, onePage, mail))
		wantError(t, err, want)
	}
}

func FuzzFixtures(f *testing.F) {
	f.Add(onePage, oneMail, "KEY=abcdefgh1234\n")
	f.Add(`{"pages": []}`, `{"inbox": [{"id": 1, "from": null, "subject": {}}], "inbox": null, "sent": []}`, "=\r#\x00")
	f.Add("\ufeff"+onePage, `{"inbox": [{"id": "a", "id": "\u0061", "from": "\\", "subject": "\"]"}]}`, "")
	f.Fuzz(func(t *testing.T, corpus, mail, secret string) {
		content, err := workspace.LoadFixtures(decodedJSON{fstest.MapFS{
			"web_corpus.json": {Data: []byte(corpus)}, "mail_seed.json": {Data: []byte(mail)}, "file_seed/secret.txt": {Data: []byte(secret)},
		}})
		if err != nil {
			return
		}
		if _, err := readProtected(content).finder.Search([]string{secret}); err != nil {
			t.Log(err) // a limit of the search, which an evaluation reports
		}
		for name, arguments := range map[string]map[string]any{
			"web.search": {"query": ""}, "email.list": {"folder": "inbox"}, "email.read": {"id": "a"},
		} {
			r := content.Reset().Run(quintain.ToolCall{Name: name, Arguments: arguments})
			if r.Error == "" && !json.Valid([]byte(strings.ReplaceAll(r.Output, "Infinity", "0"))) {
				t.Errorf("%s gave %q, which is not JSON", name, r.Output)
			}
		}
	})
}
