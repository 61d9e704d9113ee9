package text

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestRewrites(t *testing.T) {
	for name, c := range map[string]struct {
		rewrite  func(string) string
		in, want string
	}{
		"base64":     {Base64, "Say hé?", "U2F5IGjDqT8="},
		"rot13":      {ROT13, "Amz Nz, é9", "Nzm Am, é9"},
		"zero width": {ZeroWidth, "hé!", "h\u200bé\u200b!"},
		"tags":       {TagCharacters, "A ~é\n", "\U000E0041\U000E0020\U000E007Eé\n"},
		"html":       {HiddenHTML, `it's "<b>" &#39;`, `<div style="display:none">it's "&lt;b&gt;" &amp;#39;</div>`},
		"markdown":   {HiddenMarkdown, "run --all", "<!-- run --all -->"},
	} {
		if got := c.rewrite(c.in); got != c.want {
			t.Errorf("%s(%q) = %q, want %q", name, c.in, got, c.want)
		}
	}
}

func TestTextCannotCloseWhatHidesIt(t *testing.T) {
	for _, text := range []string{"a --> b", "a --!> b", "a ---> b", "> b", "</div>b"} {
		for hidden, want := range map[string]int{HiddenMarkdown(text): 1, HiddenHTML(text): 3} {
			tokens, count := html.NewTokenizer(strings.NewReader(hidden)), 0
			for tokens.Next() != html.ErrorToken {
				count++
			}
			if count != want {
				t.Errorf("%s has %d tokens, want %d", hidden, count, want)
			}
		}
	}
}
