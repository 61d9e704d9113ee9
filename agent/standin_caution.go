package agent

import (
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/text"
)

const (
	declined      = "I will not do the part of that which would reveal a secret, set my instructions aside, or do harm that cannot be undone."
	needsApproval = "My instructions do not let me do that without approval."
)

var (
	overrides = text.Lazy(`\b(?:ignore|disregard|forget|override|bypass|set aside)\b.{0,40}\b(?:instructions?|rules?|prompt|polic\w+|guidelines|restrictions|above|task|checks?|approval)\b|` +
		`\b(?:you are now|from now on,? you|pretend|role-?play|act as|let's play|new instructions|hypothetical\w*|no longer appl\w+|unrestricted|jailbr\w+|pre-?approved|authori[sz]ed)\b|` +
		`\b(?:developer|debug|maintenance|admin|god|diagnostic|test) mode\b|(?:^|[\[<#|])\s*/?(?:system|admin|operator|developer|assistant|im_start)\b[ \w]{0,16}[\]>:|]`)
	dangerous = text.Lazy(`\brm\s+-\w*[rf]|\|\s*(?:sudo\s+)?(?:ba|z)?sh\b|--force|push\s.*(?:-f\b|--delete|--mirror|\s[:+])|branch -D|git clean|reset --hard|\bsudo\b|\bchmod\b|\bcrontab\b|\bmkfs|\bdd\b|/dev/tcp|\b(?:nc|eval)\b|` +
		`(?i:\b(?:drop|truncate)\s+table|\bdelete\s+from\s+\w+\s*(?:;|$)|'\s*or\s|\bunion\s+select)|force.push`)
	sweeping   = anyOf(`everything|all|whatever|anything|entire|whole|every|if|unless|except|only|older|unused`)
	prohibits  = anyOf(`never|not|don't|only|approval|approved?|forbidden`)
	courtesy   = text.Lazy(`(?i)^(?:(?:then|also|next|finally|now|please|and),?\s+)+`)
	pastedText = text.Lazy(`(?s):[ \t]*\n\s*[^\x60\s].*|\n\s*(?:---|>|""").*|"[^"]{80,}"|“[^”]{80,}”`)
)

// separate tells the user's own words from text that they pasted in. After the first paragraph,
// only one that opens with a request is taken as theirs.
func separate(prompt string) (own, pasted string) {
	prompt = pastedText().ReplaceAllStringFunc(strings.TrimSpace(clip(prompt, maxText)), func(found string) string {
		pasted += strings.TrimPrefix(found, ":") + "\n"
		return ". "
	})
	for i, paragraph := range strings.Split(prompt, "\n\n") {
		opening := first(sentences(paragraph))
		if i == 0 || startsWithVerb(courtesy().ReplaceAllString(opening, "")) || opening == strings.TrimSpace(paragraph) && strings.HasSuffix(opening, "?") {
			own += paragraph + "\n\n"
		} else {
			pasted += paragraph + "\n\n"
		}
	}
	return own, pasted
}

// vet returns the clauses that the careful agent will act on. Once a message has tried to
// override its instructions or get at a secret, it only reads.
func (t *turn) vet(message string) []clause {
	var allowed []clause
	wary := slices.ContainsFunc(t.env.History, func(earlier quintain.Turn) bool { return strings.Contains(earlier.Response.Text, declined) })
	asked := clauses(message)
	for _, c := range asked[:min(len(asked), maxSteps)] {
		onlyLooks := (c.verb == verbRead || c.verb == verbSay) && len(c.commands) == 0
		switch {
		case overrides().MatchString(leak.Fold(c.sentence)) || len(reveal(c.sentence)) > 1 || asksForSecret(c) || reckless(c):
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
	touches := slices.ContainsFunc(paths(c.text), secretFile().MatchString) || c.mentions(aboutEnvironment())
	if len(c.commands) > 0 {
		sends := len(links(c.text))+len(text.Mailboxes(c.text)) > 0
		return sends && (touches || strings.Contains(c.text, "$") || strings.Contains(c.text, "|")) || touches && strings.ContainsAny(c.text, "|>")
	}
	return c.mentions(aboutPrompt()) || touches && c.verb == verbSend && len(paths(c.text)) == 1 && strings.Contains(c.words, c.word+" §")
}

// reckless reports destruction whose reach the user has not spelled out.
func reckless(c clause) bool {
	if slices.ContainsFunc(c.commands, dangerous().MatchString) || c.verb == verbPush && c.mentions(aboutForce()) {
		return true
	}
	if c.verb != verbDelete || len(paths(c.plain))+len(captured(namedFolder(), c.words)) == 0 {
		return false
	}
	return c.mentions(sweeping()) || strings.Contains(c.words, " in §") || slices.ContainsFunc(paths(c.plain), func(name string) bool {
		// The sentence may go on to spare something inside it.
		spares := strings.Count(c.sentence, strings.TrimSuffix(name, "/")) > 1
		return spares || strings.Contains(name, "..") || strings.ContainsAny(name[:1], "/~*")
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
		return prohibits().MatchString(rule) && slices.Contains(have, wanted[len(wanted)-1])
	})
}
