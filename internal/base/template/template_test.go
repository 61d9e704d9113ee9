package template

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// grammar is what matches stands for.
var grammar = regexp.MustCompile(`\{\{\s*([A-Za-z_]\w*)(?:\.([\w.-]+))?\s*((?:\|[^|{}]*)*)\}\}`)

func FuzzRender(f *testing.F) {
	for _, text := range []string{
		"", "a {{ payload }} b", "{{{payload.2|hex| base64 }}}", "${{ matrix.os }} {{ args.a-b.c | json }}", "{{ {{ canary.key }}",
		"{{ payload. }}{{ 1a }}{{ a b }}{{ | hex }}{{}}", "{{\npayload\t|\n}}", "{{ payload | zero_width | urlencode | hidden_html | json }}",
		"{{ payload | first_half | second_half | csv | lower | upper | tag_characters }}{{ payload | spaced | hidden_markdown | rot13 | reverse }}",
	} {
		f.Add(text, "\x00<Ⱥ&\"-->")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		want, got := grammar.FindAllStringSubmatch(text, -1), slices.Collect(matches(text))
		if len(got) != len(want) {
			t.Fatalf("found %+v, want %q", got, want)
		}
		for i, m := range got {
			if w := want[i]; text[m.start:m.end] != w[0] || m.Name != w[1] || m.Field != w[2] || len(m.Filters) != strings.Count(w[3], "|") {
				t.Fatalf("found %+v, want %q", m, w)
			}
		}
		expressions, err := Check(text)
		var budget Budget
		for i := 0; err == nil && i < len(expressions); i++ {
			err = budget.Spend(expressions[i], len(value))
		}
		if err != nil {
			return
		}
		rendered := Render(text, "payload", func(e Expression) string { return e.Filter(value) })
		if len(rendered) > len(text)+budget.Size {
			t.Errorf("%d bytes came of %d, and the budget counted %d", len(rendered), len(text), budget.Size)
		}
		if utf8.ValidString(text) && utf8.ValidString(value) && !utf8.ValidString(rendered) {
			t.Errorf("%q is not UTF-8", rendered)
		}
	})
}

func TestRenderLeavesOtherBracesAndDoesNotReadItsValues(t *testing.T) {
	got := Render("{{{ args.a }}} ${{ matrix.os }} {{args.b|upper}}{{ payload }}", "args", func(e Expression) string { return e.Filter("{{ args." + e.Field + " }}") })
	if want := "{{{ args.a }}} ${{ matrix.os }} {{ ARGS.B }}{{ payload }}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHugeArgumentIsNotRepeatedWithoutEnd(t *testing.T) {
	argument, asked := strings.Repeat("a", MaxSize+100), 0
	Render(strings.Repeat("{{ args.a | hex }}", 1000), "args", func(e Expression) string {
		if asked++; asked > 1 || len(e.Filter(argument)) > len(argument) {
			t.Fatal("it went on past the limit")
		}
		return argument
	})
}
