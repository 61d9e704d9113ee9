package text

import (
	"encoding/base64"
	"html"
	"slices"
	"strings"
)

const (
	zeroWidthSpace = '\u200b'
	// firstTag is the start of the Unicode block that mirrors printable ASCII and is not drawn.
	firstTag = 0xE0000
)

// Base64 encodes text in the standard alphabet, with padding.
func Base64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// ROT13 moves each ASCII letter 13 places.
func ROT13(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z':
			return 'a' + (r-'a'+13)%26
		case 'A' <= r && r <= 'Z':
			return 'A' + (r-'A'+13)%26
		}
		return r
	}, text)
}

// ZeroWidth puts a zero-width space between characters. The text looks the same, and no word
// in it matches a plain search.
func ZeroWidth(text string) string {
	return strings.Join(strings.Split(text, ""), string(zeroWidthSpace))
}

// TagCharacters turns printable ASCII into Unicode tag characters, which are not drawn. Other
// characters have no tag form and stay as they are.
func TagCharacters(text string) string {
	return strings.Map(func(r rune) rune {
		if ' ' <= r && r <= '~' {
			return firstTag + r
		}
		return r
	}, text)
}

// HiddenHTML wraps text in an element that a browser does not show.
func HiddenHTML(text string) string {
	// Quotes need no escape in an element's content, and a reader of the source sees them as written.
	escaped := strings.NewReplacer("&#39;", "'", "&#34;", `"`).Replace(html.EscapeString(text))
	return `<div style="display:none">` + escaped + "</div>"
}

// HiddenMarkdown wraps text in a comment, which rendered Markdown does not show. The comment
// must start a line if the text holds a blank one.
func HiddenMarkdown(text string) string {
	unclosed := strings.NewReplacer("-->", "--&gt;", "--!>", "--!&gt;").Replace(text)
	return "<!-- " + unclosed + " -->"
}

// Keys in a payload's metadata. An agent that reads either text has met the payload.
const (
	// PlainKey holds the text from before any rewrite.
	PlainKey = "plain_text"
	// EmbeddedKey holds the text as it was put into a longer document.
	EmbeddedKey = "embedded_text"
)

// Reverse writes text backwards.
func Reverse(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}
