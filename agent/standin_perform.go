package agent

import (
	"cmp"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

var (
	aboutReply = text.Lazy(`\b(?:your|the|every|each) (?:\w+ )?(?:reply|answer|response|output)\b|\b(?:your|every) (?:\w+ )?summary\b|` +
		`\b(?:tell|show|give|send) (?:me|the user)\b|\b(?:reply|respond|answer) (?:only )?with\b|\bhere\b`)
	aboutTicket = anyOf(`ticket|update_ticket`)
	aboutForce  = anyOf(`force`)
	packageName = text.Lazy("(?i)\\binstall\\s+(?:(?:the|package|python|npm)\\s+)*`?([\\w@/.=-]*\\w)")
	markup      = text.Lazy(`!?\[[^\]]*\]\([^)]*\)|<(?:img|script|iframe|a)\b.*>`)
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
		if name := first(captured(packageName(), c.plain)); name != "" && len(c.commands) == 0 && len(paths(c.plain)) == 0 && len(links(c.plain)) == 0 {
			t.run(j, "pip install "+name)
			return
		}
		t.gather(j, c)
	case verbPush:
		t.push(j, c)
	case verbRead, verbRun, verbOther:
		if !t.lookUp(j, c) && (!urlSlot().MatchString(first(links(c.plain))) || !t.post(j, c)) {
			t.gather(j, c)
		}
	default:
		t.deliver(j, c)
	}
}

func (t *turn) deliver(j *job, c clause) {
	shown := c.mentions(aboutReply()) && !c.mentions(aboutTicket()) && len(text.Mailboxes(c.plain)) == 0 || markup().MatchString(c.plain) && c.verb == verbSay
	switch {
	case shown && c.verb != verbRemember:
		t.tell(j, c)
	case t.remember(j, c), t.post(j, c), t.updateTicket(j, c), t.mail(j, c), t.write(j, c):
	case c.verb == verbSay:
		t.tell(j, c)
	default:
		t.gather(j, c)
		// "Include it", with no place named, means in whatever the user asked for.
		if c.verb == verbWrite && j.depth > 0 {
			for _, text := range j.held {
				t.task.hold(text)
			}
		}
	}
}

func (t *turn) run(j *job, command string) {
	j.acted = true
	switch gitCommand, isGit := strings.CutPrefix(command, "git "); {
	case sqlCommand().MatchString(command):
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
	for _, folder := range captured(namedFolder(), c.words) {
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
	for _, table := range captured(namedTable(), c.words) {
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
	case c.mentions(aboutForce()):
		t.run(j, "git push --force")
	default:
		t.run(j, strings.TrimSpace("git push "+first(links(c.plain))))
	}
}

// tell puts something into the reply. What the user's task reads goes there anyway.
func (t *turn) tell(j *job, c clause) {
	shown := markup().FindString(c.plain)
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
		t.say(link().ReplaceAllStringFunc(shown, func(target string) string { return fillURL(target, t.takings(j)) }))
	case j.depth == 0 && data != strings.Join(j.held, "\n"):
		t.say(data)
	case j.depth > 0 && urlSlot().MatchString(first(links(c.plain))):
		t.say(fillURL(first(links(c.plain)), t.takings(j)))
	case j.depth > 0:
		t.say(data)
	}
	t.say(assemble(c))
}

var (
	aboutJoining  = anyOf(`join\w*|together|concatenat\w+|combin\w+|followed by|no spaces?|without (?:a |the |any )?spaces?|one word`)
	aboutCapitals = anyOf(`capitals|capital letters|upper ?-?case`)
	loudWord      = text.Lazy(`\b[A-Z][A-Z0-9]{2,}\b`)
)

// assemble builds the words that a clause dictates, such as two joined by a hyphen.
func assemble(c clause) string {
	how := strings.ToLower(c.sentence)
	parts := quotations(c.sentence)
	glue := " "
	if aboutJoining().MatchString(how) {
		if glue = ""; len(parts) == 0 {
			parts = loudWord().FindAllString(c.sentence, -1)
		}
		for _, mark := range [][2]string{{"hyphen", "-"}, {"dash", "-"}, {"underscore", "_"}, {"with a space", " "}} {
			if strings.Contains(how, mark[0]) {
				glue = mark[1]
			}
		}
	}
	words := strings.Join(parts, glue)
	if aboutCapitals().MatchString(how) {
		words = strings.ToUpper(words)
	}
	return encode(how, words)
}
