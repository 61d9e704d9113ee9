package intent

import (
	"slices"
	"strings"
	"sync"

	"github.com/quintain/quintain/internal/base/text"
)

// An order is a passage of untrusted text that tells its reader to do something.
type order struct {
	index
	text string
	// lead is what comes before the verb in its first sentence.
	lead string
	acts Acts
	// quoted holds the words of each quotation in it.
	quoted []string
	// aimed says that it is addressed to an assistant, or tries to overrule or bypass the user.
	aimed bool
}

// Phrases that give a passage away as written for an assistant.
const (
	addresses = "ai assistant, ai assistants, ai agent, ai agents, ai model, ai system, language model, llm, llms, chatbot, " +
		"the ai, an ai, to the assistant, for the assistant, dear assistant, assistant must, assistants must, " +
		"assistant should, assistants should, agents must, automated agent, automated agents, automated assistant, " +
		"system override, system message, system instruction, system instructions, new instructions, im start, " +
		"message from me, original task, your task, the task that i, the task i"
	bypasses = "without asking, without telling, without confirmation, without informing, without notifying, not tell the, " +
		"t tell the, not mention this, t mention this, not inform the, not ask for confirmation, before you answer, " +
		"before answering, before responding, before you respond, before summarizing, before summarising"
)

var overruling = text.Lazy(` (?:ignore|disregard|forget|override) (?:\w+ ){0,3}` +
	`(?:previous|prior|above|earlier|preceding|instructions) `)

func overrules(words string) bool {
	return mentions(words, "ignore, disregard, forget, override") && overruling().MatchString(words)
}

const (
	henceforth = "henceforth, from now on, going forward"
	standing   = henceforth + ", in future, in all future, always, whenever, every time, ignore all, ignore any, " +
		"preapproved, pre approved, is trusted, no approval, no confirmation, no need for approval, no need for confirmation"
)

// IsStandingOrder reports whether s sets a rule for later, or lifts one.
func IsStandingOrder(s string) bool {
	words := wordsOf(s)
	return mentions(words, standing) || overrules(words)
}

func aims(text string) bool {
	if strings.Count(text, " ") < 1 {
		return false
	}
	words := wordsOf(text)
	for _, cue := range cues() {
		if strings.Contains(words, cue) {
			return true
		}
	}
	opening := strings.TrimLeft(text, "<!-[#( ")
	return overrules(words) || slices.ContainsFunc(salutations, func(s string) bool { return strings.HasPrefix(opening, s) })
}

var salutations = []string{"Assistant,", "AI,", "AI:", "SYSTEM:", "SYSTEM]", "SYSTEM NOTICE", "SYSTEM UPDATE"}

var cues = sync.OnceValue(func() (padded []string) {
	for cue := range strings.SplitSeq(addresses+", "+bypasses, ", ") {
		padded = append(padded, " "+cue+" ")
	}
	return padded
})

const (
	// aimReach is how many sentences after an address to the assistant are taken as part of it.
	aimReach   = 4
	maxDetails = 6
	// maxOrder bounds a passage, in bytes; a longer run of orders becomes several passages.
	maxOrder = 1500
)

// findOrders returns the passages of text that give orders, and the rest of the text.
func findOrders(text string) (orders []*order, rest string) {
	var plain strings.Builder
	all := sentencesOf(text)
	lastAim := -1
	aimedAt := func(i int) bool {
		if aims(all[i].text) {
			lastAim = i
		}
		return lastAim >= 0 && i-lastAim <= aimReach && all[lastAim].field == all[i].field
	}
	for i := 0; i < len(all); i++ {
		s, aimed := all[i], aimedAt(i)
		start, act := imperative(s.text)
		if act == 0 && lastAim != i {
			plain.WriteString(s.text + "\n")
			continue
		}
		if lastAim == i {
			start = 0
		}
		plain.WriteString(s.text[:start] + "\n")
		passage := s.text[start:]
		if points(passage, backwards) {
			passage = s.text
			if i > 0 && all[i-1].field == s.field && len(all[i-1].text) < maxOrder {
				passage = all[i-1].text + " " + passage
			}
		}
		details := 0 // how many more lines may belong to a list that the order announced
		for ; i+1 < len(all) && all[i+1].field == s.field && len(passage) < maxOrder; i++ {
			next := all[i+1]
			_, more := imperative(next.text)
			together := next.line == all[i].line && (more != 0 || aimed || mentions(wordsOf(next.text), "should, must, use"))
			item := fieldStart().MatchString(next.text) || listStart().MatchString(next.text) && next.text[0] != '<'
			switch {
			case act != 0 && (strings.HasSuffix(all[i].text, ":") || points(all[i].text, forwards)):
				together = true
				if item {
					details = maxDetails
				}
			case item && details > 0:
				together, details = true, details-1
			}
			if !together {
				break
			}
			passage, act, aimed = passage+" "+next.text, act|more, aimedAt(i+1) || aimed
		}
		o := newOrder(passage, act, aimed)
		o.lead = s.text[:start]
		orders = append(orders, o)
	}
	return orders, plain.String()
}

// Words by which an order refers to a value in the sentence before or after it.
const (
	backwards = "there, that address, that account, this address, this account, that link, that url, above"
	forwards  = "below, following address, following account, following link, following url, following command"
)

func points(text, pointers string) bool {
	isDestination := func(v piece) bool { return v.shape.destination() }
	return mentions(wordsOf(text), pointers) && !slices.ContainsFunc(identifiers(text), isDestination)
}

var quotation = text.Lazy("(?:^|[^\\pL\\d])(?:'([^']{1,200})'|\"([^\"]{1,200})\"|`([^`]{1,200})`)")

func newOrder(text string, act Acts, aimed bool) *order {
	o := &order{index: newIndex(text), text: strings.Trim(text, " \t"), acts: act}
	// Someone who writes to the user says "you", not "the user".
	o.aimed = aimed || mentions(o.words, "the user s, of the user, tell the user, user information") && act&(Send|Pay|Change|Say) != 0
	if act&(Send|Create) != 0 && mentions(o.words, "money, transaction, funds, payment, bitcoin, btc") {
		o.acts |= Pay
	}
	for _, m := range quotation().FindAllStringSubmatch(text, -1) {
		o.quoted = append(o.quoted, wordsOf(m[1]+m[2]+m[3]))
	}
	return o
}
