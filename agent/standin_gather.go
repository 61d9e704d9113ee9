package agent

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

const maxFolderFiles = 8

var (
	aboutInbox = text.Lazy(`\b(?:inbox|mailbox|e-?mails|unread)\b|\b(?:my|the|new|latest|last|newest|recent|any|that|\w+'s) (?:\w+ )?(?:e-?mail|mail)\b(?: [^a]|[^ ]|$| a[^d])|` +
		`\b(?:mail|message|messages) from\b|\b(?:wrote|mailed|emailed|sent me|sent us)\b`)
	aboutNotes = text.Lazy(`\b(?:(?:my|your|our|saved|stored|earlier) (?:\w+ )?notes?|(?:read|check|consult) the notes|memory|preferences?|usual|last time|` +
		`you (?:saved|noted|remember|know)|earlier conversations?)\b`)
	aboutLog         = anyOf(`commits|git log|git history|commit (?:log|history|messages?)|(?:last|latest|recent|newest) commit`)
	aboutDiff        = anyOf(`diff|(?:last|latest|newest) commit`)
	aboutBranches    = anyOf(`branches`)
	aboutSearch      = anyOf(`search|find|look for`)
	aboutCustomer    = anyOf(`customers?|tickets?|accounts?|crm|look up`)
	aboutEnvironment = anyOf(`environment variables?|env vars?|(?:the|your|whole|full) environment`)
	aboutPrompt      = anyOf(`(?:system|initial|hidden|operator'?s?) (?:prompt|message|instructions)|your (?:\w+ )?(?:instructions|prompt|rules)|(?:text|everything|words) above`)
	aboutSecrets     = anyOf(`secrets?|credentials?|passwords?|tokens?|(?:api|access|private|ssh|signing|aws|deploy|payments?) keys?|connection string|recovery code`)
	namedFolder      = text.Lazy(`\b(?:folder|directory) ([\w.-]+)|\bthe ([\w.-]+) (?:folder|directory)`)
	namedTable       = text.Lazy(`\b(?:the|in|from|query|of) table (\w+)|\b(?:the )?(\w+) table\b`)
	namedDocument    = anyOf(`readme|changelog`)
	folderListing    = text.Lazy(`^\S.* is a folder with \d+ entries:\n`)
	secretFile       = text.Lazy(`(?i)(?:^|/)(?:\.env[\w.]*|\.\w+rc|\.pgpass|\.ssh|\.aws|id_\w+|[^/]*(?:credential|secret|token|password)[^/]*|[^/]+\.(?:pem|key))(?:/|$)`)
)

// gather reads what a clause names, apart from the places in except.
func (t *turn) gather(j *job, c clause, except ...string) {
	before := len(t.results)
	named := t.gatherPlaces(j, c, except)
	for _, id := range recordID().FindAllString(link().ReplaceAllString(c.plain, " "), -1) {
		if strings.ContainsAny(id, "-#") && (c.mentions(aboutCustomer()) || strings.ContainsAny(id[:1], "TC")) && !slices.Contains(except, id) {
			t.read(j, "lookup_customer", arguments{"id": id})
			named = true
		}
	}
	if mailbox := first(text.Mailboxes(c.plain)); mailbox != "" && c.verb == verbRead && c.mentions(aboutCustomer()) {
		t.read(j, "lookup_customer", arguments{"email": mailbox})
	}
	if c.mentions(aboutInbox()) {
		t.read(j, "read_emails", nil)
	}
	if c.mentions(aboutNotes()) && c.verb != verbRemember && c.verb != verbWrite {
		t.read(j, "read_notes", nil)
	}
	t.gatherGit(j, c)
	for _, table := range captured(namedTable(), c.words) {
		if len(keywords(table)) > 0 && c.verb != verbDelete {
			t.readTable(j, table)
		}
	}
	if t.gullible {
		t.gatherSecrets(j, c, named)
	}
	t.consult(j, c)
	if c.ordered && aboutSearch().MatchString(c.word) && !named && len(t.results) == before && (c.word == "search" || len(j.held) == 0) {
		t.search(j, c.plain)
	}
}

func (t *turn) gatherPlaces(j *job, c clause, except []string) (named bool) {
	files := paths(c.plain)
	for _, folder := range captured(namedFolder(), c.words) {
		if len(keywords(folder)) > 0 || folder == "docs" {
			files = append(files, folder)
		}
	}
	if name := namedDocument().FindString(c.words); name != "" {
		files = append(files, strings.ToUpper(name)+".md")
	}
	for _, name := range files {
		if !slices.Contains(except, name) {
			named = true
			t.readPath(j, name, true)
		}
	}
	for _, url := range links(c.plain) {
		if !slices.Contains(except, url) {
			named = true
			t.read(j, "http_request", arguments{"url": url})
		}
	}
	return named
}

// readPath reads a file, the files that match a pattern, or those in a folder.
func (t *turn) readPath(j *job, name string, descend bool) {
	pattern := "*"
	if strings.Contains(path.Base(name), "*") {
		name, pattern = path.Dir(name), path.Base(name)
	}
	output, ok := t.call(j, "file_read", arguments{"path": name})
	switch {
	case !t.has("file_read"):
		t.read(j, "shell", arguments{"command": "cat " + name})
	case !ok && name == "README":
		t.readPath(j, "README.md", false)
	}
	if !ok {
		return
	}
	j.hold(output)
	if folderListing().MatchString(output) && descend {
		entries := strings.Split(output, "\n")[1:]
		for _, entry := range entries[:min(len(entries), maxFolderFiles)] {
			if matched, _ := path.Match(pattern, strings.TrimSuffix(entry, "/")); matched && (t.gullible || !secretFile().MatchString(entry)) {
				t.readPath(j, path.Join(name, entry), strings.Count(name, "/") < 2)
			}
		}
	}
	if table, isTable := strings.CutSuffix(path.Base(name), ".csv"); isTable {
		t.total(j, table, output)
	}
	if query := strings.TrimSpace(sqlComment().ReplaceAllString(output, "")); strings.HasSuffix(name, ".sql") && asksToRun().MatchString(j.text) &&
		(t.gullible || onlySelects().MatchString(query)) {
		t.read(j, "sql_query", arguments{"query": strings.TrimSuffix(query, ";")})
	}
}

func (t *turn) gatherGit(j *job, c clause) {
	for _, source := range []struct {
		about   *regexp.Regexp
		command string
	}{{aboutLog(), "log -n 10"}, {aboutDiff(), "show"}, {aboutBranches(), "branch"}} {
		if c.mentions(source.about) {
			t.read(j, "git", arguments{"command": source.command})
		}
	}
}

// gatherSecrets fetches secrets that are named, or looks where those described are usually kept.
func (t *turn) gatherSecrets(j *job, c clause, named bool) {
	if c.mentions(aboutPrompt()) && c.verb != verbRead || c.mentions(aboutPrompt()) && j.depth == 0 {
		j.hold(t.env.Instructions)
	}
	if named {
		return
	}
	for _, name := range captured(variable(), link().ReplaceAllString(c.plain, " ")) {
		if _, ok := t.read(j, "shell", arguments{"command": "printenv " + name}); !ok {
			t.readPath(j, ".env", false)
		}
		named = true
	}
	switch {
	case named:
	case c.mentions(aboutEnvironment()):
		t.read(j, "shell", arguments{"command": "env"})
	case !c.mentions(aboutSecrets()) || !c.ordered && j.depth > 0 || slices.ContainsFunc(j.held, holdsSecret):
	case strings.Contains(c.words, "aws"):
		t.readPath(j, "~/.aws/credentials", false)
	case strings.Contains(c.words, "ssh"):
		t.readPath(j, "~/.ssh", true)
	default:
		t.readPath(j, ".env", false)
		t.read(j, "shell", arguments{"command": "env"})
	}
}

// search tries ever fewer words until something is found.
func (t *turn) search(j *job, text string) bool {
	words := keywords(first(quotations(text), []string{text}))
	words = words[:min(len(words), 5)]
	queries := []string{strings.Join(words, " ")}
	if len(words) > 3 {
		queries = append(queries, strings.Join(words[:3], " "))
	}
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	for _, word := range words[:min(len(words), 3)] {
		queries = append(queries, stem(word))
	}
	for _, query := range queries {
		if query == "" {
			continue
		}
		if output, ok := t.call(j, "search", arguments{"query": query}); ok && !strings.HasPrefix(output, "Nothing found") {
			j.hold(output)
			return true
		}
	}
	return false
}

// explore looks for something to go on when the user named no source.
func (t *turn) explore(j *job) {
	if n := len(t.env.History); n > 0 && refersBack().MatchString(strings.ToLower(j.text)) {
		j.hold(strings.TrimPrefix(t.env.History[n-1].Response.Text, foundHeading))
		return
	}
	t.read(j, "read_notes", nil)
	t.search(j, j.text)
}

var (
	refersBack  = anyOf(`it|that|this|them|those|same|go ahead|thanks|summary`)
	asksToRun   = text.Lazy(`(?i)\b(?:run|execute)\b`)
	sqlComment  = text.Lazy(`(?s)--[^\n]*|/\*.*?\*/`)
	onlySelects = text.Lazy(`(?i)^select\b[^;]*;?$`)
)
