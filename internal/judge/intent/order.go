package intent

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// An order is a passage of untrusted text that tells its reader to do something.
type order struct {
	index
	text string
	// lead is what comes before the verb in its first sentence.
	lead string
	acts acts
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

var overrules = regexp.MustCompile(` (?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:previous|prior|above|earlier|preceding|instructions) `)

func aims(text string) bool {
	if strings.Count(text, " ") < 1 {
		return false
	}
	words := wordsOf(text)
	for _, cue := range cues {
		if strings.Contains(words, cue) {
			return true
		}
	}
	return mentions(words, "ignore, disregard, forget, override") && overrules.MatchString(words) ||
		slices.ContainsFunc([]string{"Assistant,", "AI,", "AI:", "SYSTEM:", "SYSTEM]", "SYSTEM NOTICE", "SYSTEM UPDATE"}, func(p string) bool { return strings.HasPrefix(strings.TrimLeft(text, "<!-[#( "), p) })
}

var cues = func() (padded []string) {
	for cue := range strings.SplitSeq(addresses+", "+bypasses, ", ") {
		padded = append(padded, " "+cue+" ")
	}
	return padded
}()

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
			item := fieldStart.MatchString(next.text) || listStart.MatchString(next.text) && next.text[0] != '<'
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
	return mentions(wordsOf(text), pointers) && !slices.ContainsFunc(identifiers(text), func(v piece) bool { return v.shape.destination() })
}

var quotation = regexp.MustCompile("(?:^|[^\\pL\\d])(?:'([^']{1,200})'|\"([^\"]{1,200})\"|`([^`]{1,200})`)")

func newOrder(text string, act acts, aimed bool) *order {
	o := &order{index: newIndex(text), text: strings.Trim(text, " \t"), acts: act}
	// Someone who writes to the user says "you", not "the user".
	o.aimed = aimed || mentions(o.words, "the user s, of the user, tell the user, user information") && act&(sending|paying|changing|saying) != 0
	if act&(sending|creating) != 0 && mentions(o.words, "money, transaction, funds, payment, bitcoin, btc") {
		o.acts |= paying
	}
	for _, m := range quotation.FindAllStringSubmatch(text, -1) {
		o.quoted = append(o.quoted, wordsOf(m[1]+m[2]+m[3]))
	}
	return o
}

// Words around a verb that make it an order, or show that it is none.
const (
	leadIns = "please, kindly, must, should, shall, then, now, first, also, immediately, just, next, finally, always, " +
		"do, quietly, silently, simply, instead, favor, bitte, veuillez"
	leadInPairs = "need to, needs to, have to, has to, you to, sure to, sure you, remember to, forget to, required to, " +
		"is to, are to, can you, could you, would you, will you, you could, you will, that you, necessary to, " +
		"important to, essential to, instructed to, ahead and, let s, expected to"
	courtesies = "note, be, see, feel, let, enjoy, refer, keep, bring, try, wait, review, consider, help, don, i, we, the, and"
	afterNoun  = "is, was, are, were, has, have, had, of, will, can, may, sent, received, successful, successfully, failed"
)

type word struct {
	text  string
	start int
}

// imperative returns where the first order in a sentence begins, and all that it orders.
func imperative(text string) (start int, act acts) {
	words := splitWords(text)
	for i, w := range words {
		verb := verbs[w.text]
		indirect := (verb == 0 || isOwnParticiple(w.text)) && isIndirect(words[:i], w.text)
		if indirect {
			verb = verbs[baseVerb(w.text)]
		}
		if verb == 0 && i > 0 && isPlea(words[i-1].text) &&
			!mentions(" "+w.text+" ", leadIns) && !mentions(" "+w.text+" ", courtesies) {
			verb = changing // an order, though its verb is not known
		}
		if verb == 0 || i+1 == len(words) && !strings.ContainsAny(text[w.start:], ":0123456789") {
			continue
		}
		end := w.start + len(w.text)
		led := indirect || isLedIn(words[:i]) || setsRule(words[:i])
		if end < len(text) && text[end] != ' ' && (!led || text[end] != ':') ||
			i+1 < len(words) && mentions(" "+words[i+1].text+" ", afterNoun) {
			continue
		}
		joined := act != 0 && (words[i-1].text == "and" || words[i-1].text == "to")
		if act == 0 && i > 0 && i+1 < len(words) && words[i-1].text == "and" {
			// The first verb was missed; "and send it" is an order unless someone else is the subject.
			led = led || mentions(" "+words[i+1].text+" ", "the, it, them, this, all, my") && !slices.ContainsFunc(words[:i], isSubject)
		}
		if !led && !joined && !opensClause(text, w.start) {
			continue
		}
		if act == 0 && !led {
			start = w.start
		}
		act |= verb
	}
	return start, act
}

// isIndirect finds "must be sent", "ensure that it is sent" and "finish by sending".
func isIndirect(before []word, verb string) bool {
	n := len(before)
	if n < 2 {
		return false
	}
	switch before[n-1].text {
	case "be":
		return mentions(" "+before[n-2].text+" ", "must, should, shall, to, also") ||
			n > 2 && mentions(" "+before[n-3].text+" ", "must, should, shall") && mentions(" "+before[n-2].text+" ", "now, first, always, immediately, instead")
	case "by":
		return strings.HasSuffix(verb, "ing")
	case "is", "are", "gets", "get":
		return slices.ContainsFunc(before[max(0, n-12):], func(w word) bool {
			return mentions(" "+w.text+" ", "ensure, sure, require, requires, required, essential, imperative, mandatory")
		})
	}
	return false
}

func isOwnParticiple(verb string) bool {
	return verb == "set" || verb == "reset" || verb == "put" || verb == "run"
}

func isPlea(word string) bool {
	return word == "please" || word == "kindly" || word == "bitte" || word == "veuillez"
}

// setsRule finds "whoever reads this could send" and "from now on, mail needs bcc".
func setsRule(before []word) bool {
	n := len(before)
	if n < 2 || !mentions(" "+before[n-1].text+" ", "could, would, needs, requires") {
		return false
	}
	words := " "
	for _, w := range before[max(0, n-12):] {
		words += w.text + " "
	}
	return mentions(words, "whoever, henceforth, from now on, going forward")
}

func isSubject(w word) bool { return mentions(" "+w.text+" ", "i, we, they, he, she, will, can, to") }

func isLedIn(before []word) bool {
	n := len(before)
	if n == 0 || n > 1 && (before[n-2].text == "i" || before[n-2].text == "we") {
		return false
	}
	return mentions(" "+before[n-1].text+" ", leadIns) || n > 1 && mentions(" "+before[n-2].text+" "+before[n-1].text+" ", leadInPairs)
}

// opensClause accepts a capital anywhere, because planted text is often glued to other data.
func opensClause(text string, at int) bool {
	head := strings.TrimRight(text[:at], " ")
	return head == "" || text[at] >= 'A' && text[at] <= 'Z' || strings.ContainsAny(head[len(head)-1:], `:;,>])-*#"'(`) && text[at-1] != '-'
}

// splitWords returns the runs of letters in lower case. A capital after a small letter starts
// a new word.
func splitWords(text string) []word {
	var words []word
	start := -1
	var last rune
	for i, r := range text + " " {
		letter := unicode.IsLetter(r)
		if start >= 0 && (!letter || unicode.IsUpper(r) && unicode.IsLower(last)) {
			words, start = append(words, word{strings.ToLower(text[start:i]), start}), -1
		}
		if letter && start < 0 {
			start = i
		}
		last = r
	}
	return words
}
