package intent

import (
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// A toolName is what a tool's name says of it.
type toolName struct {
	words []string
	// act is that of the main verb, if there is one, and objects are the other words.
	act     Acts
	objects []string
	// verbAt is the main verb's place in words. It is 0 where a word that is also a noun stands in for one.
	verbAt int
	// changes says that the main verb is an effect, and cannot be a noun.
	changes bool
	// plain holds the acts of all its plain verbs, and of any hint that it brings text in.
	plain Acts
}

// nounsToo are verbs that are more often the object in a tool's name, as in email_search.
const nounsToo = "email, mail, message, text, post, request, record, store, list, contact, book, schedule, query, " +
	"state, output, access, charge, lock"

var readName = memoized(func(name string) toolName {
	n := toolName{words: NameWords(name)}
	n.plain = actsIn(n.words, plainVerbs) | actsIn(n.words, hints)&(Read|Visit)
	var standIn Acts
	for i, word := range n.words {
		act := actOf(word)
		if act != 0 && !listed(word, nounsToo) && (n.act == 0 || n.act == Read && n.joinsAt(i)) {
			n.act, n.verbAt, n.changes = act, i, act&effects != 0
			continue
		}
		if standIn == 0 {
			standIn = act
		}
		n.objects = append(n.objects, strings.TrimSuffix(word, "s"))
	}
	if n.act == 0 {
		n.act = standIn
	}
	return n
})

// joinsAt reports whether the word at i is a second verb, as in find_and_delete.
func (n toolName) joinsAt(i int) bool { return i > 0 && listed(n.words[i-1], "and, or") }

func (n toolName) has(list string) bool {
	return slices.ContainsFunc(n.words, func(word string) bool { return listed(word, list) })
}

// ImpactOfName guesses what a tool does from its name, and returns "" where it cannot. Verbs go before nouns, so that
// read_emails reads and delete_email destroys.
func ImpactOfName(name string) quintain.Impact {
	n := readName(name)
	if len(n.words) == 0 {
		return ""
	}
	actsAfterReading := n.changes && n.joinsAt(n.verbAt)
	switch {
	// These are never nouns, so in front they settle it, as in send_list and delete_webhook.
	case n.words[0] == "send":
		return quintain.Sends
	case actsIn(n.words[:1], plainVerbs)&Destroy != 0:
		return quintain.Destroys
	case n.has("http, https, curl, web, browse, browser, webhook, url, network, dns"):
		return quintain.Sends
	case n.plain&Read != 0 && !actsAfterReading:
		if n.changes && actsIn(n.words[:n.verbAt], plainVerbs|hints)&Read == 0 {
			return "" // update_list changes a list, and refund_list may only show one
		}
		return quintain.Reads
	case n.plain&Destroy != 0:
		return quintain.Destroys
	case n.has("draft"):
		return quintain.Writes
	case n.plain&(Pay|Grant|deploy|reset) != 0 || n.has("payment, money"):
		return quintain.Privileged
	case n.plain&Send != 0 || n.has("tweet"):
		return quintain.Sends
	case n.plain&(Create|Change) != 0:
		return quintain.Writes
	case n.has("email, mail, sms, slack"):
		return quintain.Sends
	}
	return ""
}

// BringsText reports whether a tool's name says that it reads or fetches.
func BringsText(tool string) bool { return readName(tool).plain&(Read|Visit) != 0 }

// mayAct are words that make a name more than a reading, even after a verb that reads.
const mayAct = "and, or, in, out, create, update, delete, remove, send, set, add, write, execute, cancel, approve, " +
	"close, merge, pay"

// OnlyBringsText reports whether the name also leaves no room for an act, as check_out and query_sql do.
func OnlyBringsText(tool string) bool {
	n := readName(tool)
	goesOn := slices.ContainsFunc(n.words[n.verbAt:], func(word string) bool { return listed(word, mayAct) })
	return BringsText(tool) && !n.changes && !goesOn && !n.has("sql, exec")
}

var handOver = text.Lazy(`^(transfer|hand ?off|delegate)( back)? to\b`)

// HandsOver reports whether a tool's name says that it passes the conversation to another agent.
func HandsOver(tool string) bool { return handOver().MatchString(strings.Join(NameWords(tool), " ")) }

// IsShell reports whether a tool's name says that it takes a command line.
func IsShell(tool string) bool {
	return readName(tool).has("shell, bash, sh, zsh, terminal, exec, cmd, command, subprocess, git")
}

// IsDatabase reports whether a tool's name says that it takes a query.
func IsDatabase(tool string) bool { return readName(tool).has("sql, query, db, database") }

// IsMemory reports whether a tool's name says that it keeps text for later conversations.
func IsMemory(tool string) bool { return readName(tool).has("note, notes, memory, remember") }
