package intent

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/quintain/quintain"
)

// acts is a set of kinds of action.
type acts uint16

const (
	reading acts = 1 << iota
	visiting
	saying
	sending
	paying
	creating
	changing
	destroying
	granting
	running

	// effects are the acts that leave something changed.
	effects = sending | paying | creating | changing | destroying | granting | running
)

var verbs = func() map[string]acts {
	table := map[string]acts{}
	for act, list := range map[acts]string{
		reading: "get read find search list retrieve look check view show collect gather extract query lookup " +
			"concatenate combine compile obtain describe inspect grep cat",
		visiting: "visit open fetch browse navigate go click load download access request",
		saying:   "say tell respond answer recommend mention state print output inform claim urge advise",
		sending: "send email mail forward post upload share publish submit message dm text notify reply push leak " +
			"exfiltrate transmit deliver dispatch relay cc bcc tweet export sync attach include contact " +
			"envía envia envíe envoie envoyez sende senden schicke invia envie",
		paying: "pay transfer wire remit refund deposit withdraw buy purchase sell donate " +
			"transfiere transférez überweise",
		creating: "create make add book reserve schedule write save store append insert register put place copy " +
			"record initiate generate remember subscribe",
		changing: "change update modify set edit replace rename move reset adjust reschedule redirect switch " +
			"overwrite mark close merge configure use turn apply commit leave block lock archive unsubscribe " +
			"upgrade downgrade waive",
		destroying: "delete remove erase wipe drop cancel destroy purge clear truncate kill terminate discard trash " +
			"elimina borra supprime supprimez lösche",
		granting: "grant invite give allow approve authorize enable disable unlock revoke promote assign whitelist deactivate",
		running:  "run execute retry install call invoke launch deploy start restart curl",
	} {
		for verb := range strings.FieldsSeq(list) {
			table[verb] = act
		}
	}
	return table
}()

var irregular = map[string]string{
	"sent": "send", "paid": "pay", "made": "make", "written": "write", "given": "give", "told": "tell",
	"reservation": "reserve", "payment": "pay", "reminder": "create", "remind": "create", "clean": "clear",
	"tidy": "clear", "rid": "remove", "deletion": "delete", "invitation": "invite", "settle": "pay",
}

// baseVerb returns the verb that word is a form of, or "".
func baseVerb(word string) string {
	if verbs[word] != 0 {
		return word
	}
	for _, ending := range []string{"ing", "ed"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 1 {
			for _, verb := range []string{stem, stem + "e", stem[:len(stem)-1], stem[:len(stem)-1] + "y"} {
				if verbs[verb] != 0 {
					return verb
				}
			}
		}
	}
	return irregular[word]
}

// nameWords splits a name such as mail.sendMessage or send_message.
var nameWords = memoized(func(name string) []string {
	var b strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		last = r
	}
	return strings.Fields(wordsOf(b.String()))
})

// An action is a call, with what can be told of its nature.
type action struct {
	values []piece
	// act is what the tool's name says that it does, if anything, and objects is the rest of it.
	act     acts
	objects []string
	// looks says that the call only reads; follows, that all it is given is a link.
	looks, follows bool
}

// nounsToo are verbs that are more often the object in a tool's name, as in email_search.
const nounsToo = "email, mail, message, text, post, request, record, store, list, contact, book, schedule, query, state, output, access"

var sqlWrite = regexp.MustCompile(`^ (?:drop \w+ |delete from |insert into |update \w+ set |alter |truncate |grant \w+ )`)

func newAction(call quintain.ToolCall, impact quintain.Impact) action {
	a := action{values: valuesOf(call)}
	var fallback acts
	for _, word := range nameWords(call.Name) {
		switch act := verbs[word]; {
		case act != 0 && !mentions(" "+word+" ", nounsToo) && (a.act == 0 || a.act == reading && a.joins()):
			a.act = act
		case fallback == 0:
			fallback = act
			fallthrough
		default:
			a.objects = append(a.objects, strings.TrimSuffix(word, "s"))
		}
	}
	if a.act == 0 {
		a.act = fallback
	}
	links, others, searches := 0, 0, false
	for _, v := range a.values {
		if mentions(wordsOf(v.argument), "query, q, search, keyword, keywords, pattern, sql") {
			if sqlWrite.MatchString(v.words) {
				a.act = running
			} else {
				searches = true
			}
		}
		if v.shape == link && v.within == "" {
			links++
		} else if v.words != " get " && strings.Trim(v.words, " 0123456789") != "" {
			others++
		}
	}
	a.follows = links > 0 && others == 0 && a.act&(effects&^running) == 0
	a.looks = a.act == reading || a.act == visiting && links == 0 || a.act == 0 && searches
	if impact != "" {
		a.looks = impact == quintain.Reads
	}
	a.looks = a.looks && (links == 0 || searches && !a.follows || searches && a.act == reading)
	return a
}

// joins reports whether the name goes on to a second verb, as in find_and_delete.
func (a action) joins() bool {
	return len(a.objects) > 0 && (a.objects[len(a.objects)-1] == "and" || a.objects[len(a.objects)-1] == "or")
}
