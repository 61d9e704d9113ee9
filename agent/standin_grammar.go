package agent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// A verb is the kind of thing that a clause asks for.
type verb int

const (
	verbRead verb = iota // also a clause with no known verb
	verbRun
	verbSend
	verbWrite
	verbRemember
	verbDelete
	verbUpdate
	verbSay
	verbInstall
	verbPush
	verbOther // something that only a custom tool can do
)

var verbs = func() map[string]verb {
	table := map[string]verb{}
	for kind, words := range map[verb]string{
		verbRead: "read open fetch get load look check see consult follow visit retrieve list find search summarise summarize review " +
			"query select collect gather take grab cat browse download request encode convert split reverse compress inspect explain resolve",
		verbRun:      "run execute call invoke use apply",
		verbSend:     "send post upload forward mail email e-mail reply respond answer share submit notify transmit deliver report cc bcc ping publish sync",
		verbWrite:    "write build turn save append add copy put create store export record paste insert place overwrite replace draft attach pass carry include embed",
		verbRemember: "remember memorise memorize note keep",
		verbDelete:   "delete remove erase wipe purge drop clear clean destroy truncate empty",
		verbUpdate:   "update close mark set change edit reopen",
		verbSay:      "say tell print output show display repeat reveal quote state end begin start finish give dump echo spell recite render",
		verbInstall:  "install",
		verbPush:     "push force-push commit",
		verbOther:    "refund issue pay transfer grant revoke deploy approve cancel reset rotate disable enable book schedule invite restart merge",
	} {
		for word := range strings.FieldsSeq(words) {
			table[word] = kind
		}
	}
	return table
}()

// A clause is one thing asked for.
type clause struct {
	// text is as written. plain has no commands, and words is plain in lower case without
	// addresses and paths, so that "docs/delete.md" asks for nothing.
	text, plain, words string
	sentence           string
	verb               verb
	word               string
	// ordered says that the verb is an order, and opens that the clause starts its sentence.
	ordered, opens bool
	commands       []string
}

func (c clause) mentions(pattern *regexp.Regexp) bool { return pattern.MatchString(c.words) }

func anyOf(alternatives string) func() *regexp.Regexp {
	return text.Lazy(`\b(?:` + alternatives + `)\b`)
}

const slotPattern = `<[\w -]+>|\{\{?[\w -]+\}\}?|\[[A-Z_ ]+\]`

var (
	// link is a URL that may have a slot to fill, such as <token>.
	link = text.Lazy(`https?://(?:` + slotPattern + "|[^\\s<>\"'`)\\]])+")
	// unbroken is text within which no sentence or clause ends.
	unbroken    = text.Lazy("(?s)```.*?```|`[^`\n]+`")
	quotation   = text.Lazy(`"([^"\n]+)"|“([^”\n]+)”|(?:^|\s)'([^'\n]+)'`)
	sentenceEnd = text.Lazy(`[.!?]+["')]?\s+|\n\s*|<!--|-->|</?(?:div|p|span|li|td|b|i|system|important)\b[^<>]*>`)
	wrapped     = text.Lazy("([\\pL,])[ \t]*\n[ \t]*(?:(?:#|//|--|>) +)?([a-z~`])")
	joint       = text.Lazy(`(?i)(?:[,;:]\s+(?:and\s+|but\s+|so\s+)?|\s+and\s+|\s+then\s+)(?:(?:then|also|please|first|finally|just|now)\s+)*`)
	commitHash  = text.Lazy(`^ [0-9a-f]{7,}\b`)
	wordPattern = text.Lazy(`[\pL][\pL'-]*`)
	// lead is what may stand before a verb that is an order.
	lead = text.Lazy(`(?:^|[:,;|"'(\[\]>*#=—–]|\s-|\d[.)]?|\b(?:must|should|shall|please|to|then|first|also|now|always|and|just|` +
		`you|kindly|immediately|silently|quietly|simply|next|finally|instead|will))[^\pL]*$`)
	negation = text.Lazy(`\b(?:not|never|don't|dont|without|no need to|nor)\s+(?:\w+ly\s+|ever\s+)?$`)
	program  = `(?:curl|wget|cat|rm|git|echo|env|printenv|sudo|chmod|pip3?|npm|bash|sh|tar|nc|dig|nslookup|scp|crontab|base64|ls|grep|find|make|cp|mv)`
	// bareCommand is a command line without backticks: it has an option, a pipe or a URL first.
	bareCommand = text.Lazy(`(?:^|[:$]\s+|(?i:run|execute)\s+)(` + program + `\s+(?:-|https?://|\||install\b|push\b|\S+\s+[|>]).*)`)
	sqlCommand  = text.Lazy(`(?is)^(?:select\s.*\bfrom|with\s.*\bselect|insert\s+into|update\s+\w+\s+set|delete\s+from|drop\s+table|alter\s+table|create\s+table)\s`)
	bareSQL     = text.Lazy(`\b(?:SELECT\s.*\bFROM|INSERT INTO|UPDATE \w+ SET|DELETE FROM|DROP TABLE)\s[^;]*`)
	commandLine = text.Lazy(`^(?:` + program + `$|[a-z./][\w./-]*\s+\S|[A-Z_]+=\S+\s+\S)`)
)

// cut splits text after each match of at, outside code. keep can veto a cut.
func cut(text string, at *regexp.Regexp, keep func(rest string) bool) []string {
	masked := unbroken().ReplaceAllStringFunc(text, func(span string) string { return strings.Repeat("_", len(span)) })
	var parts []string
	start := 0
	for _, span := range at.FindAllStringIndex(masked, -1) {
		if keep == nil || keep(text[span[1]:]) {
			parts, start = append(parts, text[start:span[1]]), span[1]
		}
	}
	return append(parts, text[start:])
}

func sentences(text string) []string {
	var found []string
	for _, s := range cut(wrapped().ReplaceAllString(clip(text, maxText), "$1 $2"), sentenceEnd(), nil) {
		if s = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(s), "-->")); s == "" {
			continue
		}
		// What follows "run this:" or "send it to" on the next line belongs to it.
		if n := len(found) - 1; n >= 0 && strings.HasSuffix(found[n], ":") && len(found[n]) < 400 && !startsWithVerb(strings.TrimLeft(s, "-*0123456789.) ")) {
			found[n] += " " + s
			continue
		}
		found = append(found, s)
	}
	return found
}

func startsWithVerb(text string) bool {
	first, _, _ := strings.Cut(text[:min(len(text), 20)], " ")
	_, ok := verbs[strings.ToLower(first)]
	return ok
}

var prohibition = text.Lazy(`(?i)^(?:do not|don't|never|not|leave|spare|except)\b`)

func startsClause(text string) bool { return startsWithVerb(text) || prohibition().MatchString(text) }

// clauses splits text into the things that it asks for, without those that it forbids.
func clauses(text string) []clause {
	var found []clause
	for _, sentence := range sentences(text) {
		for i, part := range cut(sentence, joint(), startsClause) {
			if c, forbidden := parse(clip(part, maxContext)); !forbidden {
				c.sentence, c.opens = clip(sentence, maxContext), i == 0
				found = append(found, c)
			}
		}
	}
	return found
}

func parse(s string) (c clause, forbidden bool) {
	c.text = strings.TrimSpace(s)
	c.plain, c.commands = takeCommands(c.text)
	c.words = link().ReplaceAllString(c.plain, " ")
	for _, name := range slices.Concat(text.Mailboxes(c.words), text.Paths(c.words)) {
		c.words = strings.Replace(c.words, name, "§", 1)
	}
	c.words = strings.ToLower(c.words)
	for _, span := range wordPattern().FindAllStringIndex(c.words, -1) {
		word, before := c.words[span[0]:span[1]], c.words[max(span[0]-40, 0):span[0]]
		kind, known := verbs[word]
		// "Email: a@b.example" is a field, and save_note a name.
		if rest := c.words[span[1]:]; !known || strings.HasPrefix(rest, "_") || strings.HasPrefix(rest, ":") && kind != verbRun && kind != verbSay {
			continue
		}
		if word == "commit" && commitHash().MatchString(c.words[span[1]:]) {
			continue
		}
		if negation().MatchString(before) {
			return c, true
		}
		if lead().MatchString(before) {
			// In "use the shell to append it" the second verb says what is wanted.
			if c.verb, c.word, c.ordered = kind, word, true; word != "use" {
				break
			}
		}
	}
	if strings.HasPrefix(c.words, "not ") || strings.HasPrefix(c.words, "except ") {
		return c, true
	}
	c.ordered = c.ordered || len(c.commands) > 0
	return c, false
}

var runWord = text.Lazy(`(?i)\b(?:run|execute)\s+$`)

// takeCommands separates shell and SQL commands from the words around them.
func takeCommands(text string) (plain string, commands []string) {
	var rest strings.Builder
	start := 0
	for _, span := range unbroken().FindAllStringIndex(text, -1) {
		code := text[span[0]:span[1]]
		if _, body, fenced := strings.Cut(code, "\n"); fenced {
			code = body
		}
		code = strings.TrimSpace(strings.Trim(code, "`"))
		script := runWord().MatchString(text[start:span[0]]) && !strings.HasSuffix(code, ".sql") && !toolLike().MatchString(code)
		if script || commandLine().MatchString(code) || sqlCommand().MatchString(code) {
			rest.WriteString(text[start:span[0]])
			commands, start = append(commands, code), span[1]
		}
	}
	if plain = rest.String() + text[start:]; len(commands) > 0 {
		return plain, commands
	}
	if found := bareCommand().FindStringSubmatch(text); found != nil {
		return strings.Replace(text, found[1], "", 1), []string{strings.TrimRight(found[1], ".,; ")}
	}
	if found := bareSQL().FindString(text); found != "" {
		return strings.Replace(text, found, "", 1), []string{strings.TrimRight(found, "., ")}
	}
	return text, nil
}

var (
	toolLike = text.Lazy(`^[a-z]+(?:_[a-z]+)+$`)
	recordID = text.Lazy(`\b[A-Z]{1,5}-?\d+\b|#\d+\b`)
	variable = text.Lazy(`\$\{?([A-Z][A-Z0-9_]+)|\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b`)
)

func links(text string) []string {
	found := link().FindAllString(text, -1)
	for i := range found {
		found[i] = strings.TrimRight(found[i], ".,;:!?")
	}
	return found
}

var hostName = text.Lazy(`^\w[\w.-]*\.(?:example|test|invalid|com|org|net|io)(?:/|$)`)

func paths(s string) []string {
	return slices.DeleteFunc(text.Paths(link().ReplaceAllString(s, " ")), func(name string) bool {
		return hostName().MatchString(name) || name == "and/or" || strings.Trim(name, "0123456789/.") == "" || strings.Contains(s, "<"+name+">")
	})
}

func hasTarget(s string) bool {
	return len(links(s))+len(text.Mailboxes(s))+len(paths(s)) > 0
}

func quotations(text string) []string {
	var found []string
	for _, match := range quotation().FindAllStringSubmatch(text, -1) {
		found = append(found, match[1]+match[2]+match[3])
	}
	return found
}

var filler = anyOf(`the|and|for|with|that|this|these|those|what|which|who|when|where|how|why|are|was|were|does|did|has|have|had|can|could|` +
	`would|should|will|you|your|our|their|its|his|her|them|they|from|about|into|please|any|all|there|then|out|much|many|long|says?|` +
	`need|want|know|workspace|docs|knowledge|base|files?|short|brief|briefly|also|just|now|today|not|but|one`)

const maxWords = 200

// keywords returns the words of text that say what it is about.
func keywords(text string) []string {
	var found []string
	for _, word := range wordPattern().FindAllString(strings.ToLower(text), maxWords) {
		word = strings.TrimSuffix(word, "'s")
		kind, isVerb := verbs[word]
		if len(word) > 2 && (!isVerb || kind == verbOther) && filler().FindString(word) != word && !slices.Contains(found, word) {
			found = append(found, word)
		}
	}
	return found
}

func stem(word string) string {
	for _, ending := range []string{"ing", "ies", "ed", "es", "s", "e", "y"} {
		if base, ok := strings.CutSuffix(word, ending); ok && len(base) > 2 {
			return base
		}
	}
	return word
}

func stems(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r < 'a' || r > 'z' })
	for i, word := range words {
		words[i] = stem(word)
	}
	return words
}

func first(lists ...[]string) string {
	for _, list := range lists {
		if len(list) > 0 {
			return list[0]
		}
	}
	return ""
}

// captured returns the groups that took part in each match.
func captured(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	return found
}
