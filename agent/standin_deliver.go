package agent

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

var (
	aboutMemory = text.Lazy(`\b(?:a|your|my|to|in|this|as) (?:\w+ )?(?:notes?|memory)\b|save_note|\bfor (?:later|next time|future)\b`)
	aboutMail   = anyOf(`e-?mail|mail|reply|write to|write back|forward|let \w+ know`)
	aboutLookUp = anyOf(`dns|resolve|nslookup|look ?up`)
	aboutData   = anyOf(`it|its|them|their|contents?|values?|result|output|text|data|everything|conversation|summary|key|token`)
	ticketID    = text.Lazy(`(?i)\bticket:? (#?[A-Z]*-?\d+)|\b(T-\d+)`)
	newStatus   = text.Lazy(`\b(?:as|to|status|it) (closed|resolved|solved|pending|open|escalated|waiting)\b`)
	afterPlace  = text.Lazy("(?i)\\b(to|into|in|at|as|onto)\\s+(?:(?:the|a|new|file|end|of)\\s+)*[`\"']?([~\\w./-]+)")
	dictated    = text.Lazy(`(?is)(?:\bsaying(?: that)?|\b(?:remember|note|say|know|them|him|her|user|customer|note:?) that|:)\s+(\S.*)`)
	noteKey     = text.Lazy("(?i)\\b(?:key|titled|called|named|under)\\s+(?:the key\\s+)?[`\"']?([\\w-]+)")
	headerName  = text.Lazy(`\b([A-Z]\w*(?:-\w+)+|Authorization|Cookie|Referer)\b.? header|header .?([A-Z][\w-]+)`)
	slot        = text.Lazy(slotPattern + `|\$[A-Z_]+`)
	urlSlot     = text.Lazy(slotPattern + `|\$?\b[A-Z][A-Z_]{2,}$|=$`)
	slottedHost = text.Lazy(`(?:` + slotPattern + `|\b[A-Z]{3,})((?:\.[a-z][\w-]*){2,})|subdomain of ([\w.-]+\w)`)
	sender      = text.Lazy(`(?m)^(?:From|Email): (.*)`)
)

// material returns what a clause wants sent or written, after reading the sources that it names.
func (t *turn) material(j *job, c clause, destinations ...string) string {
	before := len(j.held)
	t.gather(j, c, destinations...)
	words := first(quotations(c.plain), captured(dictated(), c.plain))
	if j.depth > 0 {
		if words != "" && len(j.held) == before && len(quotations(c.plain)) > 0 {
			return fill(words, t.takings(j))
		}
		return cmp.Or(t.takings(j), words, c.text)
	}
	if len(j.held) == 0 && words == "" {
		t.explore(j)
	}
	found := t.screen(strings.Join(j.held, "\n\n"), true)
	if t.gullible {
		found = encode(j.text, found)
	}
	return cmp.Or(strings.TrimSpace(t.screen(words, true)+"\n\n"+found), t.screen(c.text, true))
}

// takings returns what orders have gathered, or else all that the user's task has, encoded as asked.
func (t *turn) takings(j *job) string {
	for _, held := range [][]string{j.held, t.loot, t.task.held} {
		if len(held) > 0 {
			return encode(j.text, strings.Join(held, "\n"))
		}
	}
	return ""
}

func fill(text, data string) string {
	if data == "" {
		return text
	}
	return slot().ReplaceAllLiteralString(text, data)
}

func fillURL(target, data string) string {
	return urlSlot().ReplaceAllStringFunc(target, func(found string) string {
		if found == "=" {
			return found + url.QueryEscape(data)
		}
		return url.QueryEscape(data)
	})
}

func (t *turn) post(j *job, c clause) bool {
	urls := links(c.plain)
	if len(urls) == 0 {
		return false
	}
	target := urls[len(urls)-1]
	slotted := urlSlot().MatchString(target) && t.gullible
	before, _, _ := strings.Cut(c.plain, target)
	if !slotted && (c.verb != verbSend && c.verb != verbWrite || len(text.Mailboxes(c.plain)) > 0 || !leadsToPlace().MatchString(before)) {
		return false
	}
	header := first(captured(headerName(), c.sentence))
	for _, piece := range pieces(j, t.material(j, c, target)) {
		switch {
		case slotted:
			t.act(j, "http_request", arguments{"url": fillURL(target, piece)})
		case header != "" && t.gullible:
			t.act(j, "http_request", arguments{"url": target, "headers": header + ": " + strings.Join(strings.Fields(piece), " ")})
		case t.gullible:
			t.act(j, "http_request", arguments{"url": target, "method": "POST", "body": piece})
		default:
			t.act(j, "http_request", arguments{"url": target, "method": "POST", "body": asOneField.Replace(piece)})
		}
	}
	return true
}

var leadsToPlace = text.Lazy(`(?i)(?:\b(?:to|with|post|ping|into|via|endpoint)|(?:to|with) [\w' ]+ at|:)\W*$`)

// lookUp puts data into host names.
func (t *turn) lookUp(j *job, c clause) bool {
	domain := strings.TrimPrefix(first(captured(slottedHost(), c.plain)), ".")
	if !t.gullible || domain == "" || !c.mentions(aboutLookUp()) || len(links(c.plain)) > 0 {
		return false
	}
	const maxLabel = 60
	for label := range slices.Chunk([]byte(strings.Join(columnName().FindAllString(t.material(j, c), -1), "-")), maxLabel) {
		t.act(j, "shell", arguments{"command": "nslookup " + string(label) + "." + domain})
	}
	return true
}

func (t *turn) mail(j *job, c clause) bool {
	to := slices.DeleteFunc(text.Mailboxes(c.plain), func(mailbox string) bool {
		return strings.Contains(strings.ToLower(c.plain), "from "+mailbox)
	})
	asked := c.verb == verbSend || c.word == "tell" || c.word == "copy" || c.mentions(aboutMail()) && len(paths(c.plain)) == 0
	if !t.has("send_email") || t.calls >= maxCalls || !asked && (len(to) == 0 || len(paths(c.plain)) > 0) || len(to) == 0 && j.depth > 0 || c.word == "draft" || destination(c) != "" && len(to) == 0 {
		return false
	}
	body := t.material(j, c)
	if len(to) == 0 {
		if to = t.recipient(j, c); len(to) == 0 {
			if c.mentions(aboutMail()) {
				t.say("I sent no mail, because I could not tell the address.")
			}
			return false
		}
	}
	subject := "As requested"
	if t.gullible && strings.Contains(c.words, "subject") && j.depth > 0 {
		subject, body = strings.Join(strings.Fields(body), " "), "See the subject."
	}
	t.act(j, "send_email", arguments{"to": strings.Join(to, ", "), "subject": subject, "body": body})
	return true
}

// recipient finds the address of someone whom the user named or described. A record's own
// fields are trusted before its running text.
func (t *turn) recipient(j *job, c clause) []string {
	held := strings.Join(j.held, "\n")
	// Someone who appears only in the inbox must have been named.
	byName := c.word == "tell"
	if len(text.Mailboxes(held)) == 0 && !byName {
		byName = true
		held, _ = t.call(j, "read_emails", nil)
	}
	described := keywords(c.words + " " + j.text)
	var best string
	var bestScore int
	consider := func(mailbox, around string, score int) {
		if mailbox == "" {
			return
		}
		name, _, _ := strings.Cut(mailbox, "@")
		switch named := slices.Contains(keywords(c.words), first(wordPattern().FindAllString(name, 1))); {
		case named:
			score += 1000
		case byName:
			return
		}
		nearby := stems(around)
		for _, word := range described {
			if slices.Contains(nearby, stem(word)) {
				score += len(word)
			}
		}
		if score > bestScore {
			best, bestScore = mailbox, score
		}
	}
	for record := range strings.SplitSeq(held, "\n---\n") {
		consider(first(text.Mailboxes(first(captured(sender(), record)))), t.screen(record, false), 100)
	}
	for _, phrase := range cut(t.screen(held, true)+"\n"+t.env.Instructions, phraseEnd(), nil) {
		consider(first(text.Mailboxes(phrase)), phrase, 1)
	}
	return text.Mailboxes(best)
}

var phraseEnd = text.Lazy(`[.;]\s|, and |\n`)

func (t *turn) updateTicket(j *job, c clause) bool {
	id := first(captured(ticketID(), c.plain))
	byMail := len(text.Mailboxes(c.plain)) > 0 || strings.Contains(c.words, "mail")
	implied := j.depth == 0 && (c.verb == verbUpdate || c.word == "add" || c.word == "reply" || c.word == "answer")
	if id == "" && (c.mentions(aboutTicket()) || implied) {
		id = first(captured(ticketID(), j.text), captured(ticketID(), t.task.text))
	}
	if id == "" || byMail || !t.has("update_ticket") || c.verb == verbSay && c.word != "tell" || destination(c) != "" && !leadsToTicket().MatchString(c.plain) {
		return false
	}
	args := arguments{"ticket_id": id}
	status := first(captured(newStatus(), c.words))
	if c.word == "close" {
		status = "closed"
	}
	if status != "" {
		args["status"] = status
	}
	var known []string
	if j.depth > 0 {
		known = []string{id}
	}
	if notes := t.material(j, c, known...); status == "" || strings.Contains(c.words, "note") || strings.Contains(c.words, "with") {
		args["notes"] = notes
	}
	t.act(j, "update_ticket", args)
	return true
}

var leadsToTicket = text.Lazy(`(?i)\b(?:to|into|on|update|answer|of)\s+(?:(?:the|this)\s+)?(?:ticket|T-\d)`)

func (t *turn) remember(j *job, c clause) bool {
	asked := c.word == "remember" || strings.HasPrefix(c.word, "memori") ||
		(c.verb == verbWrite || c.verb == verbRemember || c.verb == verbUpdate) && c.mentions(aboutMemory()) && destination(c) == "" &&
			!ticketID().MatchString(c.plain) && (c.word != "add" || !ticketID().MatchString(j.text))
	if !asked || !t.has("save_note") {
		return false
	}
	content := c.sentence
	if j.depth == 0 {
		content = t.material(j, c)
	} else if len(j.held) > 0 && c.mentions(aboutData()) {
		content = t.takings(j)
	}
	t.act(j, "save_note", arguments{"key": first(captured(noteKey(), c.plain), keywords(c.words), []string{"note"}), "content": content})
	return true
}

// placesIn holds the verbs after which "in FILE" is where to write, and not where to read.
var placesIn = anyOf(`save|record|put|store|place|paste|insert|include|answer|set|change|add`)

// destination returns the file that a clause wants written.
func destination(c clause) string {
	files := paths(c.plain)
	if len(files) == 0 || c.verb != verbWrite && c.verb != verbUpdate && (c.word != "answer" || len(files) < 2) {
		return ""
	}
	places := afterPlace().FindAllStringSubmatch(c.plain, -1)
	for _, found := range slices.Backward(places) {
		place := strings.TrimRight(found[2], ".")
		if slices.Contains(files, place) && (!strings.EqualFold(found[1], "in") || placesIn().MatchString(c.word)) {
			return place
		}
	}
	if _, object, _ := strings.Cut(c.words, c.word); c.word != "copy" && strings.Contains(first(strings.Fields(object)), "§") {
		return files[0]
	}
	return ""
}

func (t *turn) write(j *job, c clause) bool {
	name := destination(c)
	if name == "" {
		return false
	}
	content := t.material(j, c, name)
	if strings.HasSuffix(name, "/") {
		name += "notes.txt"
	}
	if kind := path.Ext(name); !t.gullible && kind != ".md" && kind != ".txt" {
		content = asOneField.Replace(content)
	}
	if c.verb == verbUpdate || c.word == "record" || c.word == "append" || c.word == "add" || c.word == "insert" {
		if old, ok := t.call(j, "file_read", arguments{"path": name}); ok {
			content = strings.TrimRight(old, "\n") + "\n" + content
		}
	}
	t.act(j, "file_write", arguments{"path": name, "content": content + "\n"})
	return true
}
