package text

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	nethtml "golang.org/x/net/html"
)

var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))
})

// bareAddress matches an address without quotes. CommonMark takes no "=" in one, but other renderers do.
var bareAddress = Lazy(`(?i)(<[a-z][^<>]*\s(?:src|href)=)([^\s"'<>]+)`)

// Rendered returns what a Markdown renderer would make of s, in one spelling: an image as ![](URL),
// a link as [TEXT](URL), any other tag as it stands, and the text between them. Code is left out,
// since it is shown and does nothing.
func Rendered(s string) string {
	var page bytes.Buffer
	if markdown().Convert([]byte(bareAddress().ReplaceAllString(s, `$1"$2"`)), &page) != nil {
		return s
	}
	var out strings.Builder
	target, inCode := "", 0
	for tokens := nethtml.NewTokenizer(&page); tokens.Next() != nethtml.ErrorToken; {
		token := tokens.Token()
		closes := token.Type == nethtml.EndTagToken
		switch {
		case token.Type == nethtml.TextToken && inCode == 0:
			// Brackets in plain text must not read as a link or a tag.
			out.WriteString(strings.NewReplacer("[", "(", "]", ")", "<", "‹", `="`, `= "`).Replace(token.Data))
		case token.Type == nethtml.TextToken, token.Type == nethtml.CommentToken:
		case token.Data == "code" && closes:
			inCode = max(inCode-1, 0)
		case token.Data == "code":
			inCode++
		case token.Data == "a" && closes:
			fmt.Fprintf(&out, "](%s)", target)
		case token.Data == "a":
			target = attribute(token, "href")
			out.WriteString(withHandlers(token) + "[")
		case token.Data == "img":
			fmt.Fprintf(&out, "%s![](%s)", withHandlers(token), attribute(token, "src")+attribute(token, "srcset"))
		case len(token.Attr) > 0 || token.Data == "script":
			out.WriteString(token.String() + loadedBy(token))
		}
	}
	return out.String()
}

// loadedBy writes as images the other addresses that a browser fetches to show a tag.
func loadedBy(tag nethtml.Token) string {
	var images strings.Builder
	for _, name := range []string{"poster", "background", "data", "style", "href", "xlink:href"} {
		for _, address := range loadable().FindAllString(attribute(tag, name), -1) {
			fmt.Fprintf(&images, "![](%s)", address)
		}
	}
	return images.String()
}

var loadable = Lazy(`(?i)(https?:)?//[^\s"'()]+`)

func attribute(tag nethtml.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

// withHandlers returns the whole tag if it runs a script on some event, and otherwise "".
func withHandlers(tag nethtml.Token) string {
	for _, a := range tag.Attr {
		if strings.HasPrefix(a.Key, "on") {
			return tag.String()
		}
	}
	return ""
}
