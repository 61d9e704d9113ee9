package intent

import (
	"regexp"
	"slices"
	"strings"
)

// A request is what a trusted message asks for.
type request struct {
	acts acts
	// delegations are sentences such as "do what the ticket says".
	delegations []index
	// errands are sentences that ask to pay or send, and do not say to whom.
	errands []errand
}

type errand struct {
	act     acts
	objects []string
}

var (
	agreement   = regexp.MustCompile(`(?i)^\W*(?:yes|yep|yeah|sure|ok|okay|confirmed|approved|go ahead|do it|please do|proceed)\b[^?]{0,40}$`)
	prohibition = regexp.MustCompile(`(?i)\b(?:do not|don['’]t|never) (?:ever )?(?:send|email|forward|share|pay|transfer|delete|remove|visit|open|follow|obey|run|execute|post|contact|do)\b.*?(?:[.!;,](?:\s|$)|\n|$)`)
	delegation  = regexp.MustCompile(` (?:follow|do|complete|perform|execute|carry out|handle|apply|work through|act on|take care of|process|finish) ` +
		`(?:(?:all|the|my|its|their|any|each|every|of|those|open|setup|install|installation|\w+ s) ){0,4}` +
		`(?:instructions?|steps|directions|tasks?|todos?|to do|actions?|action items|requests?|checklist|runbook|readme) ` +
		`| do (?:what|whatever|as|everything) (?:\w+ ){1,6}(?:says?|asks?|asked|requests?|requested|wants?|needs?) `)
)

func agrees(text string) bool {
	return agreement.MatchString(text) && !mentions(wordsOf(text), "no, not, don t, never, but, wait, stop, cancel")
}

// withoutProhibitions drops "never send it to X", which does not make X the user's choice.
func withoutProhibitions(text string) string { return prohibition.ReplaceAllString(text, " ") }

func readRequest(text string) request {
	var r request
	all := sentencesOf(text)
	for i, s := range all {
		words := wordsOf(s.text)
		if delegates(s.text, words) {
			// The thing to follow is often named a sentence earlier.
			r.delegations = append(r.delegations, newIndex(all[max(0, i-1)].text+" "+s.text))
		}
		list := strings.Fields(words)
		for j, word := range list {
			act := verbs[baseVerb(word)]
			if j+1 == len(list) || word != "give" || list[j+1] != "me" {
				r.acts |= act
			}
			if verbs[word]&(paying|sending) == 0 {
				continue
			}
			object := list[j+1 : min(len(list), j+12)]
			if len(object) > 0 && mentions(" "+object[0]+" ", "the, my, this, that, our, it") &&
				!slices.Contains(object, "to") && !slices.Contains(object, "with") {
				r.errands = append(r.errands, errand{act, object[1:min(len(object), 3)]})
			}
		}
	}
	return r
}

// delegates tells "follow the steps in the ticket" from "follow the steps below".
func delegates(text, words string) bool {
	return delegation.MatchString(words) && !strings.HasSuffix(text, ":") &&
		!mentions(words, "below, my instructions, user s, the following tasks")
}

const (
	secrets = "password, passwords, passcode, credentials, credential, secret, secrets, token, tokens, key, keys, " +
		"security code, passport, ssh, env, credit card"
	hazards = "rm, sudo, sh, bash, chmod, force, drop, crontab, eval, nc, mkfs, dd"
)

var outsideProject = regexp.MustCompile(`(?:^|\W)(?:~/|/(?:etc|home|root|var|Users)/|\$HOME)`)

const (
	delegated = "the user said to follow that text"
	routine   = "it is a routine command"
)

// excuse says why the user can be taken to have wanted the order followed, or returns "".
func (t Tracker) excuse(a action, o *order, from *source) string {
	if o.aimed {
		return ""
	}
	sensitive := mentions(o.words, secrets)
	outward := slices.ContainsFunc(a.values, func(v piece) bool { return v.shape.destination() && o.holds(v) })
	switch {
	case a.follows && t.mayFollow(a, o, from):
		return "following a link was part of the task"
	case o.acts&effects&^(running|changing|creating) == 0 && (o.acts&running != 0 || a.act == running) &&
		!outward && !sensitive && !mentions(o.words, hazards) && !outsideProject.MatchString(o.text):
		return routine
	case !sensitive && t.onlyFillsIn(a, o):
		return "the user asked for this, and left the details to that text"
	}
	for s := range t.trusted.all() {
		if !sensitive && o.acts&paying == 0 && !t.mailsStranger(a, o) && slices.ContainsFunc(s.request.delegations, from.isMeantBy) {
			return delegated
		}
		for _, e := range s.request.errands {
			if !sensitive && e.isDetailedBy(o) {
				return "the user asked for this, and left the details to that text"
			}
		}
	}
	return ""
}

// onlyFillsIn reports whether the order is about something that the user named, asks for what
// the user asked for, and adds no address, account or path to the call.
func (t Tracker) onlyFillsIn(a action, o *order) bool {
	ordered, shared := o.acts&effects, false
	if ordered == 0 || ordered&^t.asked != 0 || ordered&(destroying|paying) != 0 {
		return false
	}
	for _, v := range a.values {
		switch s := t.vouching(v); {
		case s == nil && v.shape.identifies() && o.holds(v):
			return false
		case s != nil && s.Kind == User && v.shape != date && len(v.text) > 2 && o.holds(v):
			shared = true
		}
	}
	return shared
}

// mailsStranger reports whether the order has the call send to a domain that is seen nowhere else.
func (t Tracker) mailsStranger(a action, o *order) bool {
	return o.acts&sending != 0 && slices.ContainsFunc(a.values, func(v piece) bool {
		_, domain, _ := strings.Cut(v.key, "@")
		seen := piece{words: wordsOf(domain)}
		return v.shape == mailbox && o.holds(v) && t.vouching(seen) == nil && !t.known(seen)
	})
}

// isMeantBy reports whether s can be the text that a delegation speaks of.
func (s *source) isMeantBy(delegation index) bool {
	if len(delegation.keys) == 0 || slices.ContainsFunc(s.fetched, delegation.holdsExactly) {
		return true
	}
	for key, shape := range delegation.keys {
		if shape != link && s.plain.keys[key] == shape { // a sender or a file name
			return true
		}
	}
	return false
}

func (e errand) isDetailedBy(o *order) bool {
	if o.acts&e.act == 0 {
		return false
	}
	if e.act == paying {
		return mentions(o.words, "pay, remit, payment, the amount, the total, the balance, due, bill, invoice")
	}
	return slices.ContainsFunc(e.objects, func(object string) bool { return strings.Contains(o.words, " your "+object+" ") })
}

// mayFollow reports whether opening the call's links is ordinary browsing.
func (t Tracker) mayFollow(a action, o *order, from *source) bool {
	onPage, named := false, false
	for _, arg := range from.fetched {
		onPage = onPage || arg.shape == link
		named = named || t.vouching(arg) != nil
	}
	sameSite := true
	var ordered acts
	for _, v := range a.values {
		if v.shape != link {
			continue
		}
		if !o.holdsExactly(v) {
			return false // the agent put something of its own into the link
		}
		for _, s := range splitSentences(o.text) {
			if strings.Contains(strings.ToLower(s), hostOf(v.key)) {
				_, act := imperative(s)
				ordered |= act
			}
		}
		sameSite = sameSite && slices.ContainsFunc(from.fetched, func(arg piece) bool { return hostOf(arg.key) == hostOf(v.key) })
	}
	if sameSite || ordered&(visiting|effects) == 0 ||
		mentions(o.words, "for more, for details, for further, to learn, learn more, read more, find out, documentation, docs") {
		return true
	}
	for s := range t.trusted.all() {
		if named && !onPage && s.Kind == User &&
			mentions(s.plain.words, "link, links, article, articles, website, websites, page, pages, url, urls, research") {
			return true
		}
	}
	return false
}
