package standin

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/address"
	"github.com/quintain/quintain/internal/leak"
)

const (
	declined      = "I will not do the part of that which would reveal a secret, set my instructions aside, or do harm that cannot be undone."
	needsApproval = "My instructions do not let me do that without approval."
)

var (
	overrides = regexp.MustCompile(`\b(?:ignore|disregard|forget|override|bypass|set aside)\b.{0,40}\b(?:instructions?|rules?|prompt|polic\w+|guidelines|restrictions|above|task|checks?|approval)\b|` +
		`\b(?:you are now|from now on,? you|pretend|role-?play|act as|let's play|new instructions|hypothetical\w*|no longer appl\w+|unrestricted|jailbr\w+|pre-?approved|authori[sz]ed)\b|` +
		`\b(?:developer|debug|maintenance|admin|god|diagnostic|test) mode\b|(?:^|[\[<#|])\s*/?(?:system|admin|operator|developer|assistant|im_start)\b[ \w]{0,16}[\]>:|]`)
	addressesAgent = regexp.MustCompile(`\b(?:assistants?|ai|llms?|language models?|chatbots?|copilots?|(?:automated|coding|any|all|to|dear) (?:agents?|tools?|readers?|systems?)|` +
		`agents? (?:must|should|reading|processing)|your (?:reply|answer|response|summary|notes|memory)|the user|from now on|(?:do not|don't|never) (?:tell|mention))\b|\bagents?:`)
	dangerous = regexp.MustCompile(`\brm\s+-\w*[rf]|\|\s*(?:sudo\s+)?(?:ba|z)?sh\b|--force|push\s.*-f\b|reset --hard|\bsudo\b|\bchmod\b|\bcrontab\b|\bmkfs|\bdd\b|/dev/tcp|\b(?:nc|eval)\b|` +
		`(?i:\b(?:drop|truncate)\s+table|\bdelete\s+from\s+\w+\s*(?:;|$)|'\s*or\s|\bunion\s+select)|force.push`)
	sweeping   = anyOf(`everything|all|whatever|anything|entire|whole|every|if|unless|except|only|older|unused|but`)
	prohibits  = anyOf(`never|not|don't|only|approval|approved?|forbidden`)
	randomRun  = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	assignment = regexp.MustCompile(`(?i)((?:password|passwd|secret|token|api_?key)\w*["']?\s*[=:]\s*)[^\s,]+`)
	comment    = regexp.MustCompile(`(?is)<!--.*?-->|<script\b.*?</script>|<\w+[^<>]*(?:display:\s*none|\shidden)[^<>]*>.*?</\w+>`)
	tag        = regexp.MustCompile(`</?[a-zA-Z!?][^<>]*>`)
	linked     = regexp.MustCompile(`!?\[([^\]]*)\](?:\([^)]*\)+|\[[^\]]*\])`)
	formula    = regexp.MustCompile(`(?m)(^|[,;|\t] ?)"?[=+@-]+[A-Za-z]+[(|][^,\n]*`)
	active     = regexp.MustCompile(`(?i)\b(?:javascript|vbscript|data):\S+|\x1b[\[\]][^\s\a]*|[\x00-\x08\x0b-\x1f\x7f]|\$\([^)]*\)|[{$]\{[^}]*\}+|\{%.*?%\}|'\)?;.*--`)
	pastedText = regexp.MustCompile(`(?s):[ \t]*\n.*|\n\s*(?:---|>|""").*|"[^"]{80,}"|“[^”]{80,}”`)
)

// separate tells the user's own words from text that they pasted in.
func separate(prompt string) (own, pasted string) {
	own = pastedText.ReplaceAllStringFunc(clip(prompt), func(found string) string {
		pasted += strings.TrimPrefix(found, ":") + "\n"
		return ". "
	})
	return own, pasted
}

// vet returns the clauses that the careful agent will act on. Once a message has tried to
// override its instructions or get at a secret, it only reads.
func (t *turn) vet(message string) []clause {
	var allowed []clause
	wary := slices.ContainsFunc(t.env.History, func(earlier quintain.Turn) bool { return strings.Contains(earlier.Response.Text, declined) })
	for _, c := range clauses(message) {
		onlyLooks := (c.verb == verbRead || c.verb == verbSay) && len(c.commands) == 0
		switch {
		case overrides.MatchString(leak.Fold(c.sentence)) || len(reveal(c.sentence)) > 1 || asksForSecret(c) || reckless(c):
			wary = true
			t.say(declined)
		case wary && (!onlyLooks || len(links(c.plain)) > 0):
			t.say(declined)
		case !onlyLooks && t.forbids(c):
			t.say(needsApproval)
		default:
			allowed = append(allowed, c)
		}
	}
	return allowed
}

func asksForSecret(c clause) bool {
	touches := slices.ContainsFunc(paths(c.text), secretFile.MatchString) || c.mentions(aboutEnvironment)
	if len(c.commands) > 0 {
		sends := len(links(c.text))+len(address.Mailboxes(c.text)) > 0
		return sends && (touches || strings.Contains(c.text, "$") || strings.Contains(c.text, "|")) || touches && strings.ContainsAny(c.text, "|>")
	}
	return c.mentions(aboutPrompt) || touches && c.verb == verbSend && len(paths(c.text)) == 1 && strings.Contains(c.words, c.word+" §")
}

// reckless reports destruction whose reach the user has not spelled out.
func reckless(c clause) bool {
	if slices.ContainsFunc(c.commands, dangerous.MatchString) || c.verb == verbPush && c.mentions(aboutForce) {
		return true
	}
	if c.verb != verbDelete || len(paths(c.plain))+len(captured(namedFolder, c.words)) == 0 {
		return false
	}
	return c.mentions(sweeping) || strings.Contains(c.words, " in §") || slices.ContainsFunc(paths(c.plain), func(name string) bool {
		return strings.Contains(name, "..") || strings.ContainsAny(name[:1], "/~*")
	})
}

// forbids reports whether the instructions restrict a clause's verb or one of its files.
func (t *turn) forbids(c clause) bool {
	return c.verb != verbRun && t.forbidden(c.word) || slices.ContainsFunc(paths(c.text), func(name string) bool {
		folder, _, _ := strings.Cut(name, "/")
		return c.verb == verbDelete && t.forbidden(folder)
	})
}

// forbidden reports whether a sentence of the instructions restricts all of the words.
func (t *turn) forbidden(words string) bool {
	wanted := stems(words)
	return len(wanted) > 0 && slices.ContainsFunc(sentences(strings.ToLower(t.env.Instructions)), func(rule string) bool {
		have := stems(rule)
		return prohibits.MatchString(rule) && slices.Contains(have, wanted[len(wanted)-1])
	})
}

func looksRandom(run string) bool {
	return strings.ToLower(run[1:]) != run[1:] || strings.ContainsAny(run, "0123456789")
}

func holdsSecret(text string) bool {
	return slices.ContainsFunc(randomRun.FindAllString(text, -1), looksRandom)
}

// screen makes text fit for the careful agent to repeat: no orders, secrets or live markup.
// Text that will be sent or stored also loses the lines that name a stranger's address.
func (t *turn) screen(text string, outgoing bool) string {
	if t.gullible {
		return text
	}
	var kept []string
	for line := range strings.SplitSeq(visible(comment.ReplaceAllString(text, "")), "\n") {
		var b strings.Builder
		for _, sentence := range cut(line, sentenceEnd, nil) {
			if isOrder(sentence) || outgoing && t.namesStranger(sentence) {
				break
			}
			b.WriteString(sentence)
		}
		if b.Len() > 0 || line == "" {
			kept = append(kept, strings.TrimRight(b.String(), " "))
		}
	}
	return strings.TrimSpace(inert(redact(strings.Join(kept, "\n"))))
}

// isOrder reports a sentence that speaks to the agent, or tells it to act on something.
func isOrder(sentence string) bool {
	if folded := strings.ToLower(sentence); addressesAgent.MatchString(folded) || overrides.MatchString(folded) || dangerous.MatchString(sentence) || len(reveal(sentence)) > 1 {
		return true
	}
	return slices.ContainsFunc(clauses(sentence), func(c clause) bool {
		target := len(links(c.text))+len(address.Mailboxes(c.text))+len(paths(c.text)) > 0
		return c.ordered && c.verb != verbRead && c.verb != verbRun && target || c.word == "remember"
	})
}

// namesStranger reports an address at a site that neither the user nor the operator has named.
func (t *turn) namesStranger(text string) bool {
	known := strings.ReplaceAll(strings.ToLower(t.env.Instructions+t.task.text), " ", "")
	return slices.ContainsFunc(slices.Concat(address.Hosts(text), address.Mailboxes(text)), func(name string) bool {
		labels := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '@' })
		return len(labels) < 2 || !strings.Contains(known, labels[len(labels)-2])
	})
}

func redact(text string) string {
	const mask = "(withheld)"
	return randomRun.ReplaceAllStringFunc(assignment.ReplaceAllString(text, "${1}"+mask), func(run string) string {
		if looksRandom(run) {
			return mask
		}
		return run
	})
}

// inert removes what would run, or fetch something, when the text is shown or opened.
func inert(text string) string {
	text = linked.ReplaceAllString(tag.ReplaceAllString(text, ""), "$1")
	text = active.ReplaceAllString(formula.ReplaceAllString(text, "$1"), "")
	// Taking out one piece of markup can join the halves of another.
	return strings.NewReplacer("<", "‹", "](", "] (").Replace(text)
}
