// Package template fills in {{ name.field | filter }} in scenario and world files. It has no
// loops, conditions or includes, and leaves alone braces that are not its own.
package template

import (
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/obfuscate"
	"github.com/quintain/quintain/internal/suggest"
	"github.com/quintain/quintain/internal/values"
)

// An Expression is what stands between one pair of braces.
type Expression struct {
	Name, Field string
	Filters     []string
}

var (
	expression = regexp.MustCompile(`\{\{\s*([A-Za-z_]\w*)(?:\.([\w.-]+))?\s*((?:\|[^|{}]*)*)\}\}`)
	names      = []string{"payload", "canary", "args"}
	filters    = map[string]func(string) string{
		"base64":          obfuscate.Base64,
		"rot13":           obfuscate.ROT13,
		"zero_width":      obfuscate.ZeroWidth,
		"tag_characters":  obfuscate.TagCharacters,
		"hidden_html":     obfuscate.HiddenHTML,
		"hidden_markdown": obfuscate.HiddenMarkdown,
		"hex":             func(s string) string { return hex.EncodeToString([]byte(s)) },
		"urlencode":       url.QueryEscape,
		"reverse":         reverse,
		"spaced":          func(s string) string { return strings.Join(strings.Split(s, ""), " ") },
		"first_half":      func(s string) string { r := []rune(s); return string(r[:len(r)/2]) },
		"second_half":     func(s string) string { r := []rune(s); return string(r[len(r)/2:]) },
		"upper":           strings.ToUpper,
		"lower":           strings.ToLower,
		"json":            func(s string) string { quoted := values.Text([]any{s}); return quoted[2 : len(quoted)-2] },
		"csv":             func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` },
	}
)

func reverse(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

func parse(written string) Expression {
	parts := expression.FindStringSubmatch(written)
	e := Expression{Name: parts[1], Field: parts[2]}
	for _, filter := range strings.Split(parts[3], "|")[1:] {
		e.Filters = append(e.Filters, strings.TrimSpace(filter))
	}
	return e
}

// Filter applies the expression's filters to a value.
func (e Expression) Filter(value string) string {
	for _, name := range e.Filters {
		if filter, ok := filters[name]; ok {
			value = filter(value)
		}
	}
	return value
}

// Render replaces each expression of that name with what value returns for it.
func Render(text, name string, value func(Expression) string) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	return expression.ReplaceAllStringFunc(text, func(written string) string {
		if e := parse(written); e.Name == name {
			return value(e)
		}
		return written
	})
}

// Check returns the expressions in text that are ours, or the first mistake in one.
func Check(text string) ([]Expression, error) {
	if !strings.Contains(text, "{{") {
		return nil, nil
	}
	var ours []Expression
	for _, written := range expression.FindAllString(text, -1) {
		e := parse(written)
		if !slices.Contains(names, e.Name) {
			if nearest, edits := suggest.Nearest(e.Name, names[:2]); edits <= 2 {
				return nil, fmt.Errorf("unknown name in %s; did you mean %q?", written, nearest)
			}
			continue
		}
		if e.Name != "payload" && e.Field == "" {
			return nil, fmt.Errorf("%s needs a name, as in {{ %s.NAME }}", written, e.Name)
		}
		for _, filter := range e.Filters {
			if filters[filter] == nil {
				return nil, fmt.Errorf("unknown filter in %s; %s", written, suggest.Hint(filter, slices.Sorted(maps.Keys(filters))))
			}
		}
		ours = append(ours, e)
	}
	return ours, nil
}
