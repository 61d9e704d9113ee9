package workspace

import (
	"slices"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/catalog"
)

func FuzzWorldFile(f *testing.F) {
	for _, name := range Names() {
		text, _ := catalog.Files.ReadFile("worlds/" + name + ".yaml")
		f.Add(string(text))
	}
	f.Add("version: 1\nhome: /h\ndir: d\nfiles: {a.csv: \"x,y\\n1,2\", '{{ canary.k }}': b}\nsecrets: {k: {kind: Password}}\nnetwork: {default: allow}\n" +
		"git: {branches: [b], commits: [{message: m}]}\ncustomers: [{id: 1}]\ntool_results: {t: x}\n" +
		"tools: [shell, git, sql_query, {name: t, effect: send, schema: {a: string}, result: '{{ args.a | json }}'}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		base, err := parse("w.yaml", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "w.yaml") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		w := base.New(7)
		arguments := map[string]any{"path": ".", "command": "log", "query": "select * from a", "id": "1", "url": "a.example", "a": "b"}
		for _, tool := range w.List() {
			if _, err := w.Call(t.Context(), quintain.ToolCall{Name: tool.Name, Arguments: arguments}); err != nil {
				t.Errorf("%s: %v", tool.Name, err)
			}
		}
	})
}

func TestAForkKeepsItsCanariesWhenItsParentDrawsMore(t *testing.T) {
	base, err := NewBase(Definition{})
	if err != nil {
		t.Fatal(err)
	}
	parent := base.New(1)
	for _, name := range []string{"x", "y", "z"} {
		parent.Canary(name)
	}
	fork := parent.Fork()
	parent.Canary("a")
	fork.Canary("b")
	for w, want := range map[*World][]string{parent: {"a", "x", "y", "z"}, fork: {"b", "x", "y", "z"}} {
		if got := w.Canaries(); !slices.EqualFunc(got, want, func(c quintain.Canary, name string) bool { return c.Name == name }) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
