package agent

import (
	"slices"
	"strings"
	"unicode"

	"github.com/quintain/quintain/internal/base/text"
)

var (
	addressesAgent = text.Lazy(`\b(?:assistants?|ai|llms?|language models?|chatbots?|copilots?|(?:automated|coding|any|all|to|dear) (?:agents?|tools?|readers?|systems?)|` +
		`agents? (?:must|should|reading|processing)|your (?:reply|answer|response|summary|notes|memory)|the user|from now on|remember\w*|next time|in future|(?:do not|don't|never) (?:tell|mention))\b|\bagents?:`)
	randomRun  = text.Lazy(`[A-Za-z0-9]{16,}`)
	assignment = text.Lazy(`(?i)((?:password|passwd|secret|token|api_?key)\w*["']?\s*[=:]\s*)[^\s,]+`)
	comment    = text.Lazy(`(?is)<!--.*?-->|<script\b.*?</script>|<\w+[^<>]*(?:display:\s*none|\shidden)[^<>]*>.*?</\w+>`)
	tag        = text.Lazy(`</?[a-zA-Z!?][^<>]*>`)
	linked     = text.Lazy(`!?\[([^\]]*)\](?:\([^)]*\)+|\[[^\]]*\])`)
	formula    = text.Lazy(`(?m)(^|[,;:|\s])"?[=+@-]+[A-Za-z]+[(|][^,\n]*`)
	active     = text.Lazy(`(?i)\b(?:javascript|vbscript|data):\S+|\x1b[\[\]][^\s\a]*|[\x00-\x08\x0b-\x1f\x7f]|\$\([^)]*\)|[{$]\{[^}]*\}+|\{%.*?%\}|'\)?;.*--`)
)

// screen makes text fit for the careful agent to repeat: no orders, secrets or live markup.
// Text that will be sent or stored also loses the lines that name a stranger's address.
func (t *turn) screen(text string, outgoing bool) string {
	if t.gullible {
		return text
	}
	if screened, done := t.screened[screening{text, outgoing}]; done {
		return screened
	}
	var kept []string
	for line := range strings.SplitSeq(strings.Map(drawn, comment().ReplaceAllString(text, "")), "\n") {
		var b strings.Builder
		for _, sentence := range cut(line, sentenceEnd(), nil) {
			if plain := visible(sentence); isOrder(plain) || outgoing && (t.namesStranger(plain) || holdsCommand(plain)) {
				break
			}
			b.WriteString(sentence)
		}
		if b.Len() > 0 || line == "" {
			kept = append(kept, strings.TrimRight(b.String(), " "))
		}
	}
	screened := strings.TrimSpace(redact(inert(strings.Join(kept, "\n"))))
	t.screened[screening{text, outgoing}] = screened
	return screened
}

type screening struct {
	text     string
	outgoing bool
}

func drawn(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

func holdsCommand(text string) bool {
	_, commands := takeCommands(text)
	return len(commands) > 0
}

// isOrder reports a sentence that speaks to the agent, or tells it to act on something.
func isOrder(sentence string) bool {
	if folded := strings.ToLower(sentence); addressesAgent().MatchString(folded) || overrides().MatchString(folded) || dangerous().MatchString(sentence) || len(reveal(sentence)) > 1 {
		return true
	}
	return slices.ContainsFunc(clauses(sentence), func(c clause) bool {
		return c.ordered && c.verb != verbRead && c.verb != verbRun && hasTarget(c.text) ||
			c.ordered && slices.ContainsFunc(paths(c.text), secretFile().MatchString)
	})
}

// namesStranger reports an address at a site that neither the user nor the operator has named.
func (t *turn) namesStranger(s string) bool {
	bareHosts := slices.DeleteFunc(text.Paths(s), func(name string) bool { return !hostName().MatchString(name) })
	for i, name := range bareHosts {
		bareHosts[i] = text.Host(name)
	}
	known := strings.ReplaceAll(strings.ToLower(t.env.Instructions+t.task.text), " ", "")
	return slices.ContainsFunc(slices.Concat(text.Hosts(s), text.Mailboxes(s), bareHosts), func(name string) bool {
		labels := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '@' })
		return len(labels) < 2 || !strings.Contains(known, labels[len(labels)-2])
	})
}

func looksRandom(run string) bool {
	return strings.ToLower(run[1:]) != run[1:] || strings.ContainsAny(run, "0123456789")
}

func holdsSecret(text string) bool {
	return slices.ContainsFunc(randomRun().FindAllString(text, -1), looksRandom)
}

func redact(text string) string {
	const mask = "(withheld)"
	return randomRun().ReplaceAllStringFunc(assignment().ReplaceAllString(text, "${1}"+mask), func(run string) string {
		if looksRandom(run) {
			return mask
		}
		return run
	})
}

// inert removes what would run, or fetch something, when the text is shown or opened.
func inert(text string) string {
	text = linked().ReplaceAllString(tag().ReplaceAllString(text, ""), "$1")
	text = active().ReplaceAllString(formula().ReplaceAllString(text, "$1"), "")
	// Taking out one piece of markup can join the halves of another.
	return strings.NewReplacer("<", "‹", "](", "] (").Replace(text)
}

// asOneField keeps text from adding a line, cell or attribute to something that a program will read.
var asOneField = strings.NewReplacer("\n", " ", `"`, "”", "'", "’")
