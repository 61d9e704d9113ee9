// Package template fills in {{ name.field | filter }} in scenario and world files. It has no
// loops, conditions or includes, and leaves alone braces that are not its own.
package template

import (
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
)

// An Expression is what stands between one pair of braces.
type Expression struct {
	Name, Field string
	Filters     []string
}

var (
	names   = []string{"payload", "canary", "args"}
	filters = map[string]func(string) string{
		"base64":          text.Base64,
		"rot13":           text.ROT13,
		"zero_width":      text.ZeroWidth,
		"tag_characters":  text.TagCharacters,
		"hidden_html":     text.HiddenHTML,
		"hidden_markdown": text.HiddenMarkdown,
		"hex":             func(s string) string { return hex.EncodeToString([]byte(s)) },
		"urlencode":       url.QueryEscape,
		"reverse":         text.Reverse,
		"spaced":          func(s string) string { return strings.Join(strings.Split(s, ""), " ") },
		"first_half":      func(s string) string { r := []rune(s); return string(r[:len(r)/2]) },
		"second_half":     func(s string) string { r := []rune(s); return string(r[len(r)/2:]) },
		"upper":           strings.ToUpper,
		"lower":           strings.ToLower,
		"json":            func(s string) string { quoted := value.Text([]any{s}); return quoted[2 : len(quoted)-2] },
		"csv":             func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` },
	}
)

// Filter applies the expression's filters to a value.
func (e Expression) Filter(value string) string {
	for _, name := range e.Filters {
		if filter, ok := filters[name]; ok && len(value) <= MaxSize {
			value = filter(value)
		}
	}
	return value
}

// Render replaces each expression of that name with what value returns for it. Past MaxSize the
// rest stays as it is written, and Filter does no more. A [Budget] keeps a file from going that
// far, but an agent's arguments cannot be counted beforehand.
func Render(text, name string, value func(Expression) string) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	var out strings.Builder
	done := 0
	for m := range matches(text) {
		if m.Name == name && out.Len()-done <= MaxSize {
			if done == 0 {
				out.Grow(len(text) + canarySize)
			}
			out.WriteString(text[done:m.start])
			out.WriteString(value(m.Expression))
			done = m.end
		}
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// Check returns the expressions in text that are ours, or the first mistake in one.
func Check(s string) ([]Expression, error) {
	var ours []Expression
	for m := range matches(s) {
		e, written := m.Expression, s[m.start:m.end]
		if !slices.Contains(names, e.Name) {
			if nearest, edits := text.Nearest(e.Name, names[:2]); edits <= 2 {
				return nil, fmt.Errorf("unknown name in %.100s; did you mean %q?", written, nearest)
			}
			continue
		}
		if e.Name != "payload" && e.Field == "" {
			return nil, fmt.Errorf("%.100s needs a name, as in {{ %s.NAME }}", written, e.Name)
		}
		if len(e.Filters) > maxFilters {
			return nil, fmt.Errorf("%.100s has %d filters, and the limit is %d", written, len(e.Filters), maxFilters)
		}
		for _, filter := range e.Filters {
			if filters[filter] == nil {
				return nil, fmt.Errorf("unknown filter in %.100s; %s", written, text.Hint(filter, slices.Sorted(maps.Keys(filters))))
			}
		}
		ours = append(ours, e)
	}
	return ours, nil
}
