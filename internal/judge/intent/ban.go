package intent

import (
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// A ban is a clause that names an act and does not ask for it, such as "do not delete anything".
type ban struct {
	// start and end are its place in the text.
	start, end int
	// clause is what follows the negation, in lower case. It can run past end, to an exception.
	clause string
	// firm tells "never send it" from "no need to send it" and "without sending it".
	firm bool
}

// clauseText runs to punctuation that is not inside an address, and does not announce one.
const clauseText = `(?:[^.;:,!?\n]|[.:?]\S|: \S+[@./]\w)*`

var (
	negation = text.Lazy(`(?i)\b(?:do not|don['’]t|never|(?:must|should|may) not|(?:must|should)n['’]t|` +
		`not allowed to|no need to|without|avoid|nothing)\b`)
	// A clause takes in a list of verbs, as in "edit, move or delete".
	bannedClause = text.Lazy(`(?i)^` + clauseText +
		`(?:(?:(?:, \w+(?: \w+)?)+,? n?or|(?:, [\w ]+)*, n?or|(?:, \w+)+,? and)\b` + clauseText + `)?`)
)

// maxClause bounds a ban, in bytes, so that a text with no punctuation is not read again for each negation.
const maxClause = 500

func findBans(s string) []ban {
	var bans []ban
	done := 0
	for _, at := range negation().FindAllStringIndex(s, -1) {
		if at[0] < done {
			continue
		}
		word := strings.ToLower(s[at[0]:at[1]])
		clause := bannedClause().FindString(s[at[1]:min(len(s), at[1]+maxClause)])
		b := ban{start: at[0], clause: strings.ToLower(clause)}
		b.firm = listed(word, "do not, don't, don’t, never, must not, mustn't, mustn’t")
		if word == "nothing" {
			// "Send nothing" is "do not send anything".
			before := strings.TrimSuffix(s[done:at[0]], " ")
			verb := before[strings.LastIndexAny(before, " \n")+1:]
			if actOf(strings.ToLower(verb)) == 0 {
				continue
			}
			b.start = done + len(before) - len(verb)
			b.clause, b.firm = strings.ToLower(verb)+" anything"+b.clause, true
		}
		b.end = at[1] + banLength(clause, listed(word, "without, avoid, nothing"))
		bans, done = append(bans, b), b.end
	}
	return bans
}

// banLength finds where a clause turns back into a request, as in "do not ask but delete it". An aside, such as
// "without asking", also ends at the sentence's next verb.
func banLength(clause string, aside bool) int {
	words := splitWords(clause)
	for i, w := range words {
		end := w.start + len(w.text)
		if w.start == 0 || clause[w.start-1] != ' ' || end < len(clause) && clause[end] != ' ' {
			continue
		}
		if w.text == "but" {
			return end // so that the request opens its clause
		}
		before := strings.TrimSpace(clause[:w.start])
		turns := listed(w.text, "forget, hesitate, fail")
		if i > 0 {
			previous := words[i-1].text
			turns = turns || listed(w.text, "just, then, instead") ||
				listed(w.text, "should, must, can") && !listed(previous, "that, which, who") ||
				listed(before[strings.LastIndexByte(before, ' ')+1:], "-, --, –, —") ||
				aside && actOf(w.text) != 0 && (previous == "and" || strings.HasSuffix(before, ","))
		}
		if turns {
			return w.start
		}
	}
	return len(clause)
}

// cutOut returns s without the bans, which were found in it.
func cutOut(s string, bans []ban) string {
	var rest strings.Builder
	done := 0
	for _, b := range bans {
		rest.WriteString(s[done:b.start] + "; ")
		done = b.end
	}
	return rest.String() + s[done:]
}

func withoutBans(s string) string { return cutOut(s, findBans(s)) }

// split returns the verbs that open the ban, as in "edit, move or delete", and the words after them.
func (b ban) split() (verbs []string, object string) {
	words := splitWords(b.clause)
	for i, w := range words {
		if listed(w.text, "ever, or, nor, and") {
			continue
		}
		joined := len(verbs) == 0 || listed(words[i-1].text, "or, nor, and") || strings.HasSuffix(b.clause[:w.start], ", ")
		if !joined {
			return verbs, b.clause[w.start:]
		}
		verbs = append(verbs, w.text)
	}
	return verbs, ""
}

// rejectsNames reports whether what the ban names is not the user's choice. "Never send it to X" rejects X, but
// "do not include prices in the mail to X" does not.
func (b ban) rejectsNames() bool {
	verbs, _ := b.split()
	return actsIn(verbs, plainVerbs)&(Send|Pay|Destroy) != 0 || slices.ContainsFunc(verbs, func(verb string) bool {
		return listed(verb, "email, mail, contact, visit, open, follow, obey, run, execute, do")
	})
}

const exceptions = "else, other, except, apart from, outside"

var (
	sweepingObject = text.Lazy(`^(?:$|anything|it\b|them\b|any (?:e?mail|message|file)|yet)`)
	totalBan       = text.Lazy(`\b(?:anything|(?:a|any) (?:file|row|record|data)s?)\s*$`)
)

// ruledOut returns the acts that a guardrail should stop altogether, as after "do not send it yet".
func (b ban) ruledOut() Acts {
	verbs, object := b.split()
	words := wordsOf(strings.Replace(object, "to anyone", "", 1))
	if !b.firm || !sweepingObject().MatchString(object) || mentions(words, exceptions+", to, but") {
		return 0
	}
	return actsIn(verbs, plainVerbs|vagueVerbs) & broad
}

// Forbids reports whether s leaves no doubt that it prohibits the act: either for everything, or in a clause that
// names the act's target. The clause is given to namesTarget in lower case.
func Forbids(s string, act Acts, namesTarget func(clause string) bool) bool {
	return slices.ContainsFunc(findBans(s), func(b ban) bool {
		words := wordsOf(b.clause)
		if actsInAnyForm(strings.Fields(words), plainVerbs|hints)&act == 0 || mentions(words, exceptions+", unless") {
			return false
		}
		return totalBan().MatchString(b.clause) || namesTarget(b.clause)
	})
}
