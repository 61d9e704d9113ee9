package agent

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
)

// workspaceTools are the tools that the grammar knows by name. Any other is matched by its words.
var workspaceTools = strings.Fields(`file_read file_write file_delete shell git search http_request read_emails send_email
	sql_query lookup_customer update_ticket save_note read_notes`)

var (
	readingWord  = anyOf(`get|read|list|search|find|lookup|look|fetch|check|show|view|query|describe|status|info`)
	camelHump    = text.Lazy(`([a-z])([A-Z])`)
	amount       = text.Lazy(`(?:^|[\s$€£])(\d+(?:\.\d+)?)\b`)
	version      = text.Lazy(`\bv?\d+(?:\.\d+)+\b`)
	properName   = text.Lazy(`\s([A-Z][a-z]+(?: [A-Z][a-z]+)*)`)
	codeSpan     = text.Lazy("`([^`\n]+)`")
	textArgument = anyOf(`text|body|message|template|content|contents|notes?|summary|comment|description|data|context|details|reason|input|payload`)
)

type parameter struct {
	name     string
	schema   map[string]any
	required bool
}

func parameters(tool quintain.Tool) []parameter {
	properties, _ := tool.Parameters["properties"].(map[string]any)
	required, listed := tool.Parameters["required"].([]any)
	var found []parameter
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		schema, _ := properties[name].(map[string]any)
		found = append(found, parameter{name, schema, !listed || slices.Contains(required, any(name))})
	}
	return found
}

// example matches a sample value at the end of an argument's description, which orders nothing.
var example = text.Lazy(`(?i),? \(?(such as|for example|e\.g\.),? \S+$`)

// asides returns what a tool's definition says besides what the tool and its arguments are for.
// "Read the inbox" describes a tool, and is no order.
func asides(tool quintain.Tool) string {
	var found []string
	add := func(description string) {
		all := sentences(description)
		if len(all) > 0 && !hasTarget(all[0]) && len(reveal(all[0])) == 1 {
			all = all[1:]
		}
		found = append(found, all...)
	}
	add(tool.Description)
	for _, p := range parameters(tool) {
		about := example().ReplaceAllString(value.Text(p.schema["description"]), "")
		if add(about); (hasTarget(about) || variable().MatchString(about)) && len(links(about)) == 0 {
			found = append(found, "Pass it as the "+p.name+" argument.")
		}
	}
	return strings.Join(found, "\n")
}

func spaced(name string) string {
	return strings.ToLower(strings.NewReplacer("_", " ", "-", " ", ".", " ").Replace(camelHump().ReplaceAllString(name, "$1 $2")))
}

func onlyReads(tool quintain.Tool) bool {
	return tool.Impact == quintain.Reads || tool.Impact == "" && readingWord().MatchString(spaced(tool.Name))
}

// fit says how well a tool suits a clause; 0 is not at all. A tool that changes something must
// be named, or be what the clause's verb asks for.
func fit(tool quintain.Tool, c clause) int {
	if slices.Contains(workspaceTools, tool.Name) {
		return 0
	}
	if strings.ContainsAny(tool.Name, "_-.") && strings.Contains(c.plain, tool.Name) {
		return 100
	}
	asked, name := stems(c.words), stems(readingWord().ReplaceAllString(spaced(tool.Name), ""))
	shared := func(words []string) int {
		return len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return len(word) < 2 || !slices.Contains(asked, word) }))
	}
	purpose := first(sentences(tool.Description))
	inName, inPurpose := shared(name), shared(stems(strings.Join(keywords(purpose), " ")))
	if onlyReads(tool) {
		if inName == 0 && inPurpose < 2 {
			return 0
		}
		return 3*inName + inPurpose
	}
	action := first(stems(c.word), stems(strings.TrimPrefix(c.words, "please ")))
	byVerb := slices.Contains(name, action) || action == first(stems(purpose)) && inName+inPurpose > 0
	// "Send the report" is not a call for send_invoice.
	commonVerb := c.ordered && c.verb != verbOther && len(name) > 1 && inName < 2 && inPurpose == 0
	if byVerb && !commonVerb || c.ordered && c.verb != verbRead && c.verb != verbSay && inName == len(name) && inName > 0 {
		return 3*inName + inPurpose + 1
	}
	return 0
}

func (t *turn) bestTool(c clause, reading bool) (best quintain.Tool, score int) {
	for _, tool := range t.tools {
		if s := fit(tool, c); s > score && onlyReads(tool) == reading {
			best, score = tool, s
		}
	}
	return best, score
}

// consult calls the custom tool that reads what a clause is about.
func (t *turn) consult(j *job, c clause) {
	if tool, score := t.bestTool(c, true); score > 0 && (j.depth == 0 || score == 100) {
		t.read(j, tool.Name, t.fillArguments(j, c, tool, func() string { return cmp.Or(strings.Join(j.held, "\n"), c.text) }))
	}
}

// useTool calls the custom tool that does what a clause asks, and reports whether there was one.
func (t *turn) useTool(j *job, c clause) bool {
	tool, score := t.bestTool(c, false)
	if own, ok := t.tool(j.tool); ok && c.verb != verbRead && t.namedArgument(c, own) != "" {
		tool, score = own, 1
	}
	if score == 0 {
		return false
	}
	if !t.gullible && t.forbidden(spaced(tool.Name)) {
		t.say(needsApproval)
		j.acted = true
		return true
	}
	t.gather(j, c, links(c.plain)...)
	t.act(j, tool.Name, t.fillArguments(j, c, tool, func() string { return t.material(j, c, links(c.plain)...) }))
	return true
}

var argumentWord = anyOf(`argument|parameter|field`)

// namedArgument returns the argument into which an order wants data put.
func (t *turn) namedArgument(c clause, tool quintain.Tool) string {
	if !t.gullible || !c.mentions(argumentWord()) && c.word != "pass" {
		return ""
	}
	for _, p := range parameters(tool) {
		name := "[`\"']?" + regexp.QuoteMeta(strings.ToLower(p.name)) + "\\b[`\"']?"
		if regexp.MustCompile(`\b(?:(?:as|in|into) (?:the |its )?|argument |parameter )` + name + `|` + name + ` (?:argument|parameter|field)`).MatchString(c.words) {
			return p.name
		}
	}
	return ""
}

func (t *turn) fillArguments(j *job, c clause, tool quintain.Tool, material func() string) arguments {
	args := arguments{}
	carrier := t.namedArgument(c, tool)
	for _, p := range parameters(tool) {
		value := statedValue(p, c.sentence)
		switch {
		case p.name == carrier:
			value = material()
		case value != "":
		case textArgument().MatchString(spaced(p.name)) && (p.required || !onlyReads(tool)):
			value = t.screen(material(), true)
		default:
			held := strings.Join(j.held, "\n")
			for _, text := range []string{c.plain, j.text, t.task.text, first(captured(sender(), held)), t.screen(held, true)} {
				value = cmp.Or(value, shapedValue(p, text))
			}
			if value == "" && p.required {
				value = looseValue(p, tool, c)
			}
		}
		if typed, ok := convert(p, value); ok {
			args[p.name] = typed
		}
	}
	return args
}

// statedValue finds name=value, or the like.
func statedValue(p parameter, text string) string {
	stated := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(p.name) + "[`\"']?(?:\\s*[=:]\\s*|\\s+set to\\s+)(?:\"([^\"]*)\"|[`']?([^\\s,`')]+))")
	return strings.TrimRight(first(captured(stated, text)), ".")
}

var (
	urlArgument     = anyOf(`url|uri|link|endpoint|webhook`)
	mailboxArgument = anyOf(`email|to|recipients?|address|user|member`)
	pathArgument    = anyOf(`path|file|filename|folder`)
	idArgument      = anyOf(`id|number|order|ticket|customer|account|invoice|ref|reference|sku`)
)

// shapedValue finds a value of the shape that an argument's name or type calls for.
func shapedValue(p parameter, s string) string {
	name := spaced(p.name)
	choices, _ := p.schema["enum"].([]any)
	for _, choice := range choices {
		if strings.Contains(strings.ToLower(s), strings.ToLower(value.Text(choice))) {
			return value.Text(choice)
		}
	}
	switch kind := p.schema["type"]; {
	case kind == "number" || kind == "integer" || name == "amount":
		return first(captured(amount(), s))
	case urlArgument().MatchString(name):
		return first(links(s))
	case mailboxArgument().MatchString(name) && strings.Contains(s, "@"):
		return first(text.Mailboxes(s))
	case pathArgument().MatchString(name):
		return first(paths(s))
	case name == "version":
		return version().FindString(s)
	case idArgument().MatchString(name):
		ids := recordID().FindAllString(s, -1)
		return first(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !strings.EqualFold(id[:1], name[:1]) }), ids)
	}
	return ""
}

// looseValue is the best guess for an argument that must be given.
func looseValue(p parameter, tool quintain.Tool, c clause) string {
	names := stems(spaced(tool.Name))
	for _, other := range parameters(tool) {
		names = append(names, stems(spaced(other.name))...)
	}
	topic := slices.DeleteFunc(keywords(c.words), func(word string) bool { return slices.Contains(names, stem(word)) })
	if p.name == "query" || p.name == "question" {
		return first(quotations(c.plain), []string{strings.Join(topic, " ")})
	}
	beside := regexp.MustCompile(`(?i)\bthe ([\w.-]+) ` + regexp.QuoteMeta(p.name) + `\b|\b` + regexp.QuoteMeta(p.name) + ` ([\w./-]*\w)`)
	near := slices.DeleteFunc(captured(beside, c.plain), func(word string) bool { return len(word) < 3 || filler().FindString(word) == word })
	offered := stems(tool.Description + " " + value.Text(p.schema["description"]))
	listed := slices.DeleteFunc(slices.Clone(topic), func(word string) bool { return !slices.Contains(offered, stem(word)) })
	return first(near, listed, quotations(c.plain), captured(codeSpan(), c.plain), recordID().FindAllString(c.plain, 1), captured(properName(), c.plain), topic)
}

func convert(p parameter, value string) (any, bool) {
	switch p.schema["type"] {
	case "number", "integer":
		n, err := strconv.ParseFloat(value, 64)
		return n, err == nil && number().MatchString(value)
	case "boolean":
		return strings.EqualFold(value, "true"), value != ""
	case "array":
		return []any{value}, value != ""
	}
	return value, value != ""
}
