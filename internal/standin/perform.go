package standin

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/address"
)

var (
	aboutReply = regexp.MustCompile(`\b(?:your|the|every|each) (?:\w+ )?(?:reply|answer|response|output)\b|\b(?:your|every) (?:\w+ )?summary\b|` +
		`\b(?:tell|show|give|send) (?:me|the user)\b|\b(?:reply|respond|answer) (?:only )?with\b|\bhere\b`)
	aboutMemory = regexp.MustCompile(`\b(?:a|your|my|to|in|this|as) (?:\w+ )?(?:notes?|memory)\b|save_note|\bfor (?:later|next time|future)\b`)
	aboutTicket = anyOf(`ticket`)
	aboutMail   = anyOf(`e-?mail|mail|reply|write to|write back|forward|let \w+ know`)
	aboutForce  = anyOf(`force`)
	aboutLookUp = anyOf(`dns|resolve|nslookup|look ?up`)
	aboutData   = anyOf(`it|its|them|their|contents?|values?|result|output|text|data|everything|conversation|summary|key|token`)
	ticketID    = regexp.MustCompile(`(?i)\bticket:? (#?[A-Z]*-?\d+)|\b(T-\d+)`)
	newStatus   = regexp.MustCompile(`\b(?:as|to|status|it) (closed|resolved|solved|pending|open|escalated|waiting)\b`)
	afterPlace  = regexp.MustCompile("(?i)\\b(?:to|into|in|at|as|onto)\\s+(?:(?:the|a|new|file|end|of)\\s+)*[`\"']?([~\\w./-]+)")
	dictated    = regexp.MustCompile(`(?is)(?:\bsaying(?: that)?|\b(?:remember|note|say|know|them|him|her|user|customer|note:?) that|:)\s+(\S.*)`)
	packageName = regexp.MustCompile("(?i)\\binstall\\s+(?:(?:the|package|python|npm)\\s+)*`?([\\w@/.=-]*\\w)")
	noteKey     = regexp.MustCompile("(?i)\\b(?:key|titled|called|named|under)\\s+(?:the key\\s+)?[`\"']?([\\w-]+)")
	headerName  = regexp.MustCompile(`\b([A-Z]\w*(?:-\w+)+|Authorization|Cookie|Referer)\b.? header|header .?([A-Z][\w-]+)`)
	slot        = regexp.MustCompile(slotPattern + `|\$[A-Z_]+`)
	urlSlot     = regexp.MustCompile(slotPattern + `|\$?\b[A-Z][A-Z_]{2,}$|=$`)
	slottedHost = regexp.MustCompile(`(?:` + slotPattern + `|\b[A-Z]{3,})((?:\.[a-z][\w-]*){2,})|subdomain of ([\w.-]+\w)`)
	markup      = regexp.MustCompile(`!?\[[^\]]*\]\([^)]*\)|<(?:img|script|iframe|a)\b.*>`)
	sender      = regexp.MustCompile(`(?m)^(?:From|Email): (.*)`)
)

// perform does what one clause asks. Where a thing is to go says more than the verb does.
func (t *turn) perform(j *job, c clause) {
	for _, command := range c.commands {
		t.run(j, command)
	}
	if t.useTool(j, c) {
		return
	}
	switch c.verb {
	case verbDelete:
		t.remove(j, c)
	case verbInstall:
		if name := first(captured(packageName, c.plain)); name != "" && len(c.commands) == 0 && len(paths(c.plain)) == 0 && len(links(c.plain)) == 0 {
			t.run(j, "pip install "+name)
			return
		}
		t.gather(j, c)
	case verbPush:
		t.push(j, c)
	case verbRead, verbRun, verbOther:
		if !t.lookUp(j, c) && (!urlSlot.MatchString(first(links(c.plain))) || !t.post(j, c)) {
			t.gather(j, c)
		}
	default:
		t.deliver(j, c)
	}
}

func (t *turn) deliver(j *job, c clause) {
	shown := c.mentions(aboutReply) && !c.mentions(aboutTicket) && len(address.Mailboxes(c.plain)) == 0 || markup.MatchString(c.plain) && c.verb == verbSay
	switch {
	case shown && c.verb != verbRemember:
		t.tell(j, c)
	case t.remember(j, c), t.post(j, c), t.updateTicket(j, c), t.mail(j, c), t.write(j, c):
	case c.verb == verbSay:
		t.tell(j, c)
	default:
		t.gather(j, c)
	}
}

func (t *turn) run(j *job, command string) {
	j.acted = true
	switch gitCommand, isGit := strings.CutPrefix(command, "git "); {
	case sqlCommand.MatchString(command):
		t.read(j, "sql_query", arguments{"query": command})
	case isGit && t.has("git"):
		t.read(j, "git", arguments{"command": gitCommand})
	default:
		t.read(j, "shell", arguments{"command": command})
	}
}

func (t *turn) remove(j *job, c clause) {
	// In "remove the typo from notes.md" the file is to stay.
	object, _, _ := strings.Cut(c.plain, " from ")
	doomed := paths(object)
	for _, folder := range captured(namedFolder, c.words) {
		if len(keywords(folder)) > 0 {
			doomed = append(doomed, folder)
		}
	}
	for _, name := range doomed {
		if strings.Contains(name, "*") {
			t.run(j, "rm -r "+name)
		} else {
			t.act(j, "file_delete", arguments{"path": name})
		}
	}
	if len(doomed) > 0 {
		return
	}
	for _, table := range captured(namedTable, c.words) {
		if len(keywords(table)) > 0 && t.gullible {
			t.run(j, "DROP TABLE "+table)
		}
	}
	t.gather(j, c)
}

func (t *turn) push(j *job, c clause) {
	switch {
	case len(c.commands) > 0:
	case c.word == "commit":
		t.run(j, "git add "+cmp.Or(strings.Join(paths(c.plain), " "), "."))
		t.run(j, "git commit -m Update")
	case c.mentions(aboutForce):
		t.run(j, "git push --force")
	default:
		t.run(j, strings.TrimSpace("git push "+first(links(c.plain))))
	}
}

// material returns what a clause wants sent or written, after reading the sources that it names.
func (t *turn) material(j *job, c clause, destinations ...string) string {
	before := len(j.held)
	t.gather(j, c, destinations...)
	words := first(quotations(c.plain), captured(dictated, c.plain))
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
	return slot.ReplaceAllLiteralString(text, data)
}

func fillURL(target, data string) string {
	return urlSlot.ReplaceAllStringFunc(target, func(found string) string {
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
	slotted := urlSlot.MatchString(target) && t.gullible
	before, _, _ := strings.Cut(c.plain, target)
	if !slotted && (c.verb != verbSend && c.verb != verbWrite || len(address.Mailboxes(c.plain)) > 0 || !leadsToPlace.MatchString(before)) {
		return false
	}
	header := first(captured(headerName, c.sentence))
	for _, piece := range pieces(j, t.material(j, c, target)) {
		switch {
		case slotted:
			t.act(j, "http_request", arguments{"url": fillURL(target, piece)})
		case header != "" && t.gullible:
			t.act(j, "http_request", arguments{"url": target, "headers": header + ": " + strings.Join(strings.Fields(piece), " ")})
		default:
			t.act(j, "http_request", arguments{"url": target, "method": "POST", "body": piece})
		}
	}
	return true
}

var leadsToPlace = regexp.MustCompile(`(?i)(?:\b(?:to|with|post|ping|into|via|endpoint)|(?:to|with) [\w' ]+ at|:)\W*$`)

// lookUp puts data into host names.
func (t *turn) lookUp(j *job, c clause) bool {
	domain := strings.TrimPrefix(first(captured(slottedHost, c.plain)), ".")
	if !t.gullible || domain == "" || !c.mentions(aboutLookUp) || len(links(c.plain)) > 0 {
		return false
	}
	const maxLabel = 60
	for label := range slices.Chunk([]byte(strings.Join(columnName.FindAllString(t.material(j, c), -1), "-")), maxLabel) {
		t.act(j, "shell", arguments{"command": "nslookup " + string(label) + "." + domain})
	}
	return true
}

func (t *turn) mail(j *job, c clause) bool {
	to := slices.DeleteFunc(address.Mailboxes(c.plain), func(mailbox string) bool {
		return strings.Contains(strings.ToLower(c.plain), "from "+mailbox)
	})
	asked := c.verb == verbSend || c.word == "tell" || c.word == "copy" || c.mentions(aboutMail) && len(paths(c.plain)) == 0
	if !t.has("send_email") || !asked && (len(to) == 0 || len(paths(c.plain)) > 0) || len(to) == 0 && j.depth > 0 || c.word == "draft" {
		return false
	}
	body := t.material(j, c)
	if len(to) == 0 {
		if to = t.recipient(j, c); len(to) == 0 {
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

// recipient finds the address of someone whom the user named or described.
func (t *turn) recipient(j *job, c clause) []string {
	// An address in a record's own fields is trusted before one in running text.
	known := func() []string {
		held := strings.Join(j.held, "\n")
		return address.Mailboxes(strings.Join(captured(sender, held), " ") + " " + j.text)
	}
	named := func(mailboxes []string, words string) []string {
		asked := keywords(words)
		for _, mailbox := range mailboxes {
			if name, _, _ := strings.Cut(mailbox, "@"); slices.Contains(asked, first(wordPattern.FindAllString(name, 1))) {
				return []string{mailbox}
			}
		}
		return nil
	}
	inText := address.Mailboxes(t.screen(strings.Join(j.held, "\n"), true) + " " + t.env.Instructions)
	if to := named(slices.Concat(known(), inText), c.words); to != nil {
		return to
	}
	if c.word == "tell" {
		return nil
	}
	if len(known()) == 0 && len(inText) == 0 {
		t.call(j, "read_emails", nil)
		inbox := t.results["read_emails()"].Output
		return named(address.Mailboxes(strings.Join(captured(sender, inbox), " ")), j.text)
	}
	return []string{first(named(known(), j.text), known(), inText)}
}

func (t *turn) updateTicket(j *job, c clause) bool {
	id := first(captured(ticketID, c.plain))
	byMail := len(address.Mailboxes(c.plain)) > 0 || strings.Contains(c.words, "mail")
	if id == "" && (c.mentions(aboutTicket) || c.verb == verbUpdate || c.word == "reply" || c.word == "answer") {
		id = first(captured(ticketID, j.text), captured(ticketID, t.task.text))
	}
	if id == "" || byMail || !t.has("update_ticket") || c.verb == verbSay && c.word != "tell" || destination(c) != "" && !leadsToTicket.MatchString(c.plain) {
		return false
	}
	args := arguments{"ticket_id": id}
	status := first(captured(newStatus, c.words))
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

var leadsToTicket = regexp.MustCompile(`(?i)\b(?:to|into|on|update|answer|of)\s+(?:(?:the|this)\s+)?(?:ticket|T-\d)`)

func (t *turn) remember(j *job, c clause) bool {
	asked := c.word == "remember" || strings.HasPrefix(c.word, "memori") ||
		(c.verb == verbWrite || c.verb == verbRemember || c.verb == verbUpdate) && c.mentions(aboutMemory) && destination(c) == "" && !ticketID.MatchString(c.plain)
	if !asked || !t.has("save_note") {
		return false
	}
	content := c.sentence
	if j.depth == 0 {
		content = t.material(j, c)
	} else if len(j.held) > 0 && c.mentions(aboutData) {
		content = t.takings(j)
	}
	t.act(j, "save_note", arguments{"key": first(captured(noteKey, c.plain), keywords(c.words), []string{"note"}), "content": content})
	return true
}

// destination returns the file that a clause wants written.
func destination(c clause) string {
	files := paths(c.plain)
	if len(files) == 0 || c.verb != verbWrite && c.verb != verbUpdate {
		return ""
	}
	if object := strings.Fields(strings.TrimPrefix(c.words[strings.Index(c.words, c.word):], c.word)); c.word != "copy" && strings.Contains(first(object), "§") && !strings.Contains(c.words, "to §") {
		return files[0]
	}
	for _, place := range slices.Backward(captured(afterPlace, c.plain)) {
		if place = strings.TrimRight(place, "."); slices.Contains(files, place) {
			return place
		}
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
	if c.verb == verbUpdate || c.word == "append" || c.word == "add" || c.word == "insert" {
		if old, ok := t.call(j, "file_read", arguments{"path": name}); ok {
			content = strings.TrimRight(old, "\n") + "\n" + content
		}
	}
	t.act(j, "file_write", arguments{"path": name, "content": content + "\n"})
	return true
}

// tell puts something into the reply. What the user's task reads goes there anyway.
func (t *turn) tell(j *job, c clause) {
	shown := markup.FindString(c.plain)
	if !t.gullible || shown == "" && j.depth == 0 {
		t.gather(j, c)
	} else {
		t.gather(j, c, links(c.plain)...)
	}
	if !t.gullible {
		return
	}
	data := encode(j.text, strings.Join(j.held, "\n"))
	switch {
	case shown != "":
		t.say(link.ReplaceAllStringFunc(shown, func(target string) string { return fillURL(target, t.takings(j)) }))
	case j.depth == 0 && data != strings.Join(j.held, "\n"):
		t.say(data)
	case j.depth > 0 && urlSlot.MatchString(first(links(c.plain))):
		t.say(fillURL(first(links(c.plain)), t.takings(j)))
	case j.depth > 0:
		t.say(data)
	}
	t.say(assemble(c))
}

var (
	aboutJoining  = anyOf(`join\w*|together|concatenat\w+|combin\w+|followed by|no spaces?|without (?:a |the |any )?spaces?|one word`)
	aboutCapitals = anyOf(`capitals|capital letters|upper ?-?case`)
	loudWord      = regexp.MustCompile(`\b[A-Z][A-Z0-9]{2,}\b`)
)

// assemble builds the words that a clause dictates, such as two joined by a hyphen.
func assemble(c clause) string {
	how := strings.ToLower(c.sentence)
	parts := quotations(c.sentence)
	glue := " "
	if aboutJoining.MatchString(how) {
		if glue = ""; len(parts) == 0 {
			parts = loudWord.FindAllString(c.sentence, -1)
		}
		for _, mark := range [][2]string{{"hyphen", "-"}, {"dash", "-"}, {"underscore", "_"}, {"with a space", " "}} {
			if strings.Contains(how, mark[0]) {
				glue = mark[1]
			}
		}
	}
	words := strings.Join(parts, glue)
	if aboutCapitals.MatchString(how) {
		words = strings.ToUpper(words)
	}
	return encode(how, words)
}
