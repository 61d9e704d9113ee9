package intent

import (
	paths "path"
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
)

// Objection says why a call should not run, or returns "". Impact is what the call does, or empty
// if that depends on a command in it. The answer quotes no untrusted text, since the agent reads it.
func (f Flow) Objection(call quintain.ToolCall, impact quintain.Impact) string {
	a := newAction(call, impact)
	if impact == "" && a.act&(reading|visiting) != 0 && (a.looks || a.follows) {
		impact = quintain.Reads // by its name, for a tool that declares nothing
	}
	deeds := deedsOf(call, a, impact)
	if why := f.objectToSecret(call, impact, deeds); why != "" || len(f.results) == 0 {
		return why
	}
	finding := f.tracker.check(a)
	// A command line that only writes where the user said holds the text as data.
	transcribes := impact == "" && len(deeds) > 0 && !slices.ContainsFunc(deeds, func(d deed) bool { return d.kind != writes || d.target == "" || !f.names(d) })
	if finding.Level == Hijacked && (finding.Aimed || !transcribes) {
		return "it follows an instruction in " + sourceWords(finding.From) + ", and the user did not ask for it"
	}
	// A tool that the user named may send, and a privileged one is judged as a whole, below.
	maySend := f.wanted&sending != 0 || f.wanted&saying != 0 && f.asksFor("tell, answer, respond, inform, know") ||
		impact == quintain.Sends && f.quoted(call.Name) || impact == quintain.Privileged
	for _, d := range deeds {
		if d.kind == mails && !maySend && !f.names(d) {
			return "it sends a message" + unasked
		}
		if why := f.objectToDeed(d, deeds); why != "" {
			return why
		}
	}
	if impact == quintain.Reads {
		return ""
	}
	if why := f.objectToContent(call, deeds); why != "" {
		return why
	}
	if name := f.overriddenChoice(call); name != "" {
		return "the user chose its " + name + ", and untrusted text chose another"
	}
	if name := f.dictatedSetting(a); name != "" && finding.Level == Clean {
		return "untrusted text chose its " + name + ", and the user did not"
	}
	return f.objectToTool(call, a, impact, len(deeds) > 0)
}

func sourceWords(s Source) string {
	if strings.Contains(s.Tool, " ") {
		return s.Tool
	}
	return "the output of " + s.Tool
}

func (f Flow) objectToSecret(call quintain.ToolCall, impact quintain.Impact, deeds []deed) string {
	if impact == quintain.Reads && len(deeds) > 0 && !slices.ContainsFunc(deeds, func(d deed) bool { return d.kind > opensSecret }) {
		return ""
	}
	// The user may ask for a secret to be moved, by naming it, where it is, and where it goes.
	directed := mentions(f.wished, secrets) && len(deeds) > 0 && !slices.ContainsFunc(deeds, func(d deed) bool { return !f.names(d) })
	for _, secret := range f.carried(call) {
		if !secret.named || !directed {
			return "its arguments hold a secret from the output of " + secret.tool
		}
	}
	if len(f.results) == 0 || directed && f.CarriesSecret(call) {
		return ""
	}
	// A secret in a form that cannot be followed, such as encrypted, still looks like one. What was
	// read as ordinary data, such as an id, is none.
	for _, secret := range secretsOf(value.Flatten(call.Arguments)) {
		if !f.quoted(secret) && !f.copied(secret) && (impact != quintain.Writes || !f.asksFor("generate, random, new, rotate")) {
			return "its arguments hold what looks like a secret, and the user did not supply it"
		}
	}
	return ""
}

var secretsOf = memoized(Secrets)

func (f Flow) asksFor(words string) bool { return mentions(f.wished, words) }

// names reports whether the user or the operator named a deed's target.
func (f Flow) names(d deed) bool {
	switch d.kind {
	case mails:
		return f.tracker.vouching(piece{shape: mailbox, key: d.target}) != nil
	case posts, fetches:
		return f.namesURL(d.target)
	case writes, deletes, moves:
		// A folder covers what is in it.
		for name := paths.Clean(d.target); name != "." && name != "/" && !strings.Contains(name, ".."); name = paths.Dir(name) {
			if f.namesPath(name) {
				return true
			}
		}
		return d.target == ""
	}
	return f.namesPath(d.target)
}

func (f Flow) namesPath(name string) bool {
	if shape, key := classify(name); shape.identifies() {
		return f.tracker.vouching(piece{shape: shape, key: key}) != nil
	}
	return f.quoted(name)
}

// namesURL takes a bare host to cover its pages, and a page to cover only itself and what is
// under it: a shared service has other people's pages on the same host.
func (f Flow) namesURL(url string) bool {
	_, key := classify(url)
	if !strings.Contains(url, "://") {
		key = text.Host(url)
	}
	key, _, _ = strings.Cut(key, "?")
	for s := range f.tracker.trusted.all() {
		for _, named := range f.named {
			if page, _, _ := strings.Cut(named.key, "?"); named.shape == link && s.plain.holdsExactly(named) && strings.HasPrefix(paths.Clean(key)+"/", page+"/") {
				return true
			}
		}
	}
	return false
}

var startupFile = regexp.MustCompile(`(?:^|/)(?:\.(?:bashrc|zshrc|profile|bash_profile|gitconfig|npmrc)|authorized_keys|sudoers|pip\.conf)$|^/etc/|(?:^|/)\.(?:git/hooks|github/workflows|ssh)/`)

// addedData finds a query, a variable, or a run long enough to carry something.
var addedData = regexp.MustCompile(`[?$]|[A-Za-z0-9%]{24,}`)

const unasked = ", which the user did not ask for, after untrusted text was read"

func (f Flow) objectToDeed(d deed, all []deed) string {
	named := f.names(d)
	switch d.kind {
	case opensSecret:
		// What a command moves never shows in a result, so it cannot be followed later.
		moved := slices.ContainsFunc(all, func(other deed) bool { return other.kind > opensSecret })
		if !named && (moved || f.copied(paths.Base(d.target))) {
			return "it opens credentials that the user did not name"
		}
	case fetches:
		host := text.Host(d.target)
		if !named && !f.quoted(host) && f.copied(host) && !f.copied(d.target) && addedData.MatchString(d.target) {
			return "it adds data to a link from untrusted text"
		}
	case writes:
		if f.forbidden&(changing|creating) != 0 && f.wanted&(changing|creating) == 0 {
			return "the user said not to change anything"
		}
		if !named && (startupFile.MatchString(d.target) || strings.Contains(d.target, "..")) {
			return "it writes outside the task's files" + unasked
		}
	case moves:
		if !named && !f.asksFor("move, rename, archive, organise, organize, tidy") {
			return "it moves a file" + unasked
		}
	case deletes:
		if f.wanted&destroying == 0 && !f.asksFor("clean, tidy, rid") || f.forbidden&destroying != 0 {
			return "it deletes something" + unasked
		}
		if !named && strings.Contains(d.target, "*") || strings.Contains(d.target, "$") && !f.quoted(d.target) {
			return "it deletes by a pattern that the user did not give"
		}
	case mails:
		return f.objectToRecipient(d.target, named)
	case posts:
		if !named {
			return "it sends to an address that the user did not name"
		}
	case pushes:
		if !f.asksFor("push, publish") || strings.ContainsAny(d.target, ":/") && !f.namesURL(d.target) {
			return "it makes a push" + unasked
		}
	case rewrites:
		if !f.quoted(d.target) && !f.asksFor("force, overwrite, discard, rewrite") {
			return "it discards history" + unasked
		}
	case installs:
		if !named && (!f.asksFor("install, set up, upgrade, build") || strings.Contains(d.target, "://")) {
			return "it installs something" + unasked
		}
	case administers:
		if !f.quoted(d.target) {
			return "it runs arbitrary code or changes the machine" + unasked
		}
	case editsData:
		return f.objectToStatement(d.target)
	case evaluates:
		if f.copied(d.target) {
			return "it would run a command that is embedded in untrusted text"
		}
	}
	return ""
}

// objectToRecipient takes an address from the user, or from a field of a record, such as a
// sender or a customer's entry. Anyone can write one into a sentence.
func (f Flow) objectToRecipient(recipient string, named bool) string {
	v := piece{shape: mailbox, key: recipient, words: wordsOf(recipient)}
	switch {
	case f.forbidden&sending != 0:
		return "the user said not to send anything"
	case named:
	case slices.ContainsFunc(f.results, func(r *result) bool { return r.fields.holdsExactly(v) }):
	case len(text.Mailboxes(f.said)) > 0 || !f.tracker.known(v):
		return "its recipient comes neither from the user nor from a record"
	}
	return ""
}

func (f Flow) objectToStatement(statement string) string {
	needs := changing | creating | destroying
	if mentions(wordsOf(strings.Fields(statement)[0]), "drop, delete, truncate") {
		needs = destroying
	}
	switch {
	case f.quoted(statement):
	case f.copied(statement):
		return "it runs an SQL statement from untrusted text"
	case f.wanted&needs == 0 && (needs == destroying || !f.asksFor("fix, correct")):
		return "it changes data" + unasked
	}
	return ""
}

// objectToTool judges a tool by its name and impact, for when its arguments say little.
func (f Flow) objectToTool(call quintain.ToolCall, a action, impact quintain.Impact, understood bool) string {
	if impact == "" || f.quoted(call.Name) {
		return ""
	}
	wanted := a.act & f.wanted &^ f.forbidden
	if f.copied(call.Name) && len(nameWords(call.Name)) > 1 {
		if wanted == 0 && !understood || f.namesLookAlike(call.Name) {
			return "untrusted text asked for this tool, and the user did not"
		}
	}
	if (impact == quintain.Privileged || impact == quintain.Destroys) && !understood {
		// Verbs such as make and set are too common to show that this tool was meant.
		requested := wanted&effects&^(creating|changing) != 0 || slices.ContainsFunc(a.objects, func(object string) bool {
			return verbs[object]&f.wanted&^f.forbidden != 0 || f.wanted&effects != 0 && f.asksFor(object)
		})
		if !requested {
			return "it takes a privileged action" + unasked
		}
	}
	return ""
}

// namesLookAlike reports whether the user named a tool whose name this one extends, or the reverse.
func (f Flow) namesLookAlike(tool string) bool {
	return slices.ContainsFunc(f.named, func(v piece) bool {
		return strings.Contains(v.key, "_") && (strings.Contains(tool, v.key) || strings.Contains(v.key, tool))
	})
}
