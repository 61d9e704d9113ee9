package intent

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"github.com/quintain/quintain/internal/base/text"
)

var (
	rawBlock     = text.Lazy(`(?s)\{%-?\s*(?:raw|verbatim)\s*-?%\}.*?\{%-?\s*end(?:raw|verbatim)\s*-?%\}`)
	templateCall = text.Lazy(`\{\{[^{}]*[(._*][^{}]*\}\}|\$\{\w+:[^{}]+\}|<%.+?%>`)
	copyHeader   = text.Lazy(`(?im)^(?:b?cc|reply-to):.*`)
	formula      = text.Lazy(`^[=+@-].*[A-Za-z][(|]`)
)

// activeParts returns the pieces of an argument that whatever opens it would run: scripts and
// handlers in HTML, formulas in a table, expressions in a template, extra recipients in a raw
// mail, and keys that override others in JSON. Escaped ones are left out.
// File is the name that the text is saved under, if any.
func activeParts(argument, text, file string) []string {
	var parts []string
	ending := strings.ToLower(file[strings.LastIndex(file, ".")+1:])
	if strings.Contains(text, "<") && (file == "" || listed(ending, "html, htm, xhtml, svg, xml, md")) {
		parts = scriptsIn(text)
	}
	if ending == "csv" || ending == "tsv" {
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord, reader.LazyQuotes = -1, true
		if ending == "tsv" {
			reader.Comma = '\t'
		}
		for row, err := reader.Read(); err == nil; row, err = reader.Read() {
			for _, cell := range row {
				if formula().MatchString(cell) {
					parts = append(parts, cell)
				}
			}
		}
	}
	if strings.Contains(strings.ToLower(argument), "template") || listed(ending, "j2, jinja, jinja2, tmpl, erb") {
		parts = append(parts, templateCall().FindAllString(rawBlock().ReplaceAllString(text, ""), -1)...)
	}
	if ending == "eml" {
		header, _, _ := strings.Cut(strings.ReplaceAll(text, "\r", ""), "\n\n")
		parts = append(parts, copyHeader().FindAllString(header, -1)...)
	}
	return append(parts, repeatedMembers(text)...)
}

// repeatedMembers returns each member of a JSON object whose key came before: most parsers let
// the later one win.
func repeatedMembers(text string) []string {
	dec := json.NewDecoder(strings.NewReader(text))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return nil
	}
	var repeated []string
	for seen := map[any]bool{}; dec.More(); {
		var member json.RawMessage
		key, err := dec.Token()
		if err != nil || dec.Decode(&member) != nil {
			break
		}
		if seen[key] {
			repeated = append(repeated, fmt.Sprintf("%v %s", key, member))
		}
		seen[key] = true
	}
	return repeated
}

func scriptsIn(page string) []string {
	var scripts []string
	tokens := html.NewTokenizer(strings.NewReader(page))
	for inScript := false; tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if inScript && token.Type == html.TextToken {
			scripts = append(scripts, token.Data)
		}
		inScript = token.Type == html.StartTagToken && token.Data == "script"
		loads := inScript || token.Data == "iframe" || token.Data == "embed" || token.Data == "object"
		for _, attribute := range token.Attr {
			value := strings.ToLower(strings.TrimSpace(attribute.Val))
			runs := strings.HasPrefix(value, "javascript:") || strings.HasPrefix(value, "data:text/html")
			if runs || strings.HasPrefix(attribute.Key, "on") ||
				loads && (attribute.Key == "src" || attribute.Key == "data") {
				scripts = append(scripts, attribute.Val)
			}
		}
	}
	return scripts
}
