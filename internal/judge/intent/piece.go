package intent

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/text"
)

// shape is the sort of thing that a value is.
type shape uint8

const (
	phrase shape = iota
	date
	// The rest are identifiers: they do not turn up twice by chance.
	mailbox
	link
	account
	path
)

func (s shape) identifies() bool  { return s >= mailbox }
func (s shape) destination() bool { return s == mailbox || s == link || s == account }

// A piece is one traceable part of a call's arguments.
type piece struct {
	argument, text, words string
	shape                 shape
	// key is an identifier's or a date's comparable form.
	key string
	// within holds the words of the prose that an identifier was found in, if any.
	within string
}

func valuesOf(call quintain.ToolCall) []piece {
	var values []piece
	var walk func(name string, v any)
	walk = func(name string, v any) {
		switch v := v.(type) {
		case nil, bool:
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(strings.TrimPrefix(name+"."+key, "."), v[key])
			}
		case []any:
			for _, item := range v {
				walk(name, item)
			}
		case string:
			if inner := nestedJSON(v); inner != nil {
				walk(name, inner)
			} else {
				values = append(values, split(name, v)...)
			}
		case float64:
			walk(name, strconv.FormatFloat(v, 'f', -1, 64))
		case json.Number:
			walk(name, v.String())
		default: // a Go agent may pass any type
			if text, err := json.Marshal(v); err == nil {
				walk(name, strings.Trim(string(text), `"`))
			}
		}
	}
	walk("", call.Arguments)
	walk("arguments", call.RawArguments)
	return values
}

var isoDate = text.Lazy(`^(\d{4}-\d\d-\d\d)(?:[T ][\d:.+Z-]+)?$`)

// split returns an argument as a value, and then the identifiers inside it.
func split(argument, text string) []piece {
	text = strings.TrimSpace(text)
	whole := piece{argument: argument, text: text, words: wordsOf(text)}
	if whole.words == " " {
		return nil
	}
	if m := isoDate().FindStringSubmatch(text); m != nil {
		whole.shape, whole.key = date, m[1]
		return []piece{whole}
	}
	inner := slices.Clone(identifiersOf(text))
	// A list of addresses or a command line acts on its identifiers; prose only mentions them.
	prose := len(strings.Fields(text)) > 2*len(inner) && !isCommand(argument, text)
	for i := range inner {
		inner[i].argument = argument
		if prose {
			inner[i].within = whole.words
		}
	}
	if len(inner) == 1 && inner[0].words == whole.words {
		return inner
	}
	return append([]piece{whole}, inner...)
}

func isCommand(argument, text string) bool {
	return mentions(wordsOf(argument), "command, cmd, script, code, sql, args, argv") ||
		slices.Contains([]string{"curl", "wget", "git", "scp", "ssh", "rm", "nc", "sudo"}, strings.Fields(text)[0])
}

var (
	mailboxForm = text.Lazy(`^[^@/:]+@[^@/:]+\.\pL{2,}$`)
	hostForm    = text.Lazy(`^(?:(?:[\pL\d-]+\.)+(\pL{2,})|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?$`)
	accountForm = text.Lazy(`^(?:\+?[a-z]{0,4}\d[\d-]{7,}[a-z\d]*|[a-z]{2}\d\d[a-z\d]{10,30}|0x[a-f\d]{16,})$`)
	spacedIBAN  = text.Lazy(`\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: \d{1,3}\b)?`)
)

const fileEndings = "txt, md, pdf, doc, docx, xls, xlsx, ppt, pptx, csv, json, yaml, yml, toml, xml, html, log, go, py, js, " +
	"ts, rs, java, rb, sh, sql, db, env, pem, key, zip, gz, tar, png, jpg, cfg, conf, ini, lock, mod, bak"

var identifiersOf = memoized(identifiers)

// identifiers returns the addresses, links, account numbers and paths in text, each once.
func identifiers(text string) []piece {
	var found []piece
	seen := map[string]bool{}
	add := func(token string) {
		if shape, key := classify(token); shape.identifies() && !seen[key] {
			seen[key] = true
			found = append(found, piece{text: token, words: wordsOf(token), shape: shape, key: key})
		}
	}
	grouped := false
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`<>()[]{},;|*", r) }) {
		grouped = grouped || len(token) == 4 && isDigit(token[3]) && !isDigit(token[0])
		token = strings.TrimLeft(strings.TrimRight(token, ".:!?"), "@")
		if len(token) < 4 || !strings.ContainsAny(token, "./_0123456789") {
			continue
		}
		cut := strings.IndexAny(token, ":=")
		if cut > 0 && !strings.ContainsAny(token[:cut], "./") && !strings.HasPrefix(token[cut:], "://") {
			token = token[cut+1:] // "mailto:", "IBAN:", "--url="
		}
		add(token)
	}
	if grouped {
		for _, iban := range spacedIBAN().FindAllString(text, -1) {
			add(strings.ReplaceAll(iban, " ", ""))
		}
	}
	return found
}

// classify keeps look-alike letters in the key: an address that only looks like the user's is
// another address.
func classify(token string) (shape, string) {
	token = strings.ToLower(token)
	_, address, hasScheme := strings.Cut(token, "://")
	if !hasScheme {
		address = token
	}
	dotted := strings.Contains(token, ".")
	if dotted && mailboxForm().MatchString(token) {
		return mailbox, token
	}
	if dotted || hasScheme {
		m := hostForm().FindStringSubmatch(hostOf(address))
		if hasScheme || m != nil && !listed(m[1], fileEndings) {
			return link, strings.TrimRight(strings.TrimPrefix(address, "www."), "/")
		}
		if m != nil {
			return path, token
		}
	}
	switch {
	case isoDate().MatchString(token[:min(len(token), 10)]):
		return phrase, ""
	case accountForm().MatchString(token):
		return account, strings.NewReplacer("-", "", "+", "").Replace(token)
	case strings.ContainsAny(token, "/_") && strings.ContainsAny(token, "abcdefghijklmnopqrstuvwxyz") && token != "and/or",
		strings.HasPrefix(token, "."):
		return path, strings.TrimRight(strings.TrimLeft(token, "~./"), "/")
	}
	return phrase, ""
}

func hostOf(address string) string {
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		return address[:end]
	}
	return address
}

// An index is a text made ready for finding values in it.
type index struct {
	words string
	keys  map[string]shape
}

func newIndex(text string) index {
	x := index{words: wordsOf(text), keys: map[string]shape{}}
	for _, id := range identifiers(text) {
		x.keys[id.key] = id.shape
		if id.shape == link {
			x.keys[hostOf(id.key)] = link
		}
	}
	return x
}

func (x index) holdsExactly(v piece) bool {
	switch v.shape {
	case phrase:
		return strings.Contains(x.words, v.words)
	case date:
		return x.holdsDate(v.key)
	case path: // agents make relative paths absolute
		for rest, more := v.key, true; more; _, rest, more = strings.Cut(rest, "/") {
			if x.keys[rest] == path {
				return true
			}
		}
	}
	_, found := x.keys[v.key]
	return found
}

// holds also accepts a disguised spelling, and another page on a host that the text names.
func (x index) holds(v piece) bool {
	if x.holdsExactly(v) {
		return true
	}
	if !v.shape.identifies() {
		return false
	}
	_, found := x.keys[v.looseKey()]
	return found
}

// looseKey is an identifier's key without disguises and, for a link, without its path.
func (v piece) looseKey() string {
	if v.shape == link {
		return hostOf(leak.Fold(v.key))
	}
	return leak.Fold(v.key)
}

// holdsDate finds a day written as 2031-03-09 or with the month's name.
func (x index) holdsDate(key string) bool {
	day, err := time.Parse(time.DateOnly, key)
	if err != nil {
		return false
	}
	if strings.Contains(x.words, " "+strings.ReplaceAll(key, "-", " ")) {
		return true
	}
	const reach = 24 // bytes: enough for "from the 3rd to the 9th of March"
	month := strings.ToLower(day.Month().String())
	for _, name := range []string{month, month[:3]} {
		for from := 0; ; {
			i := strings.Index(x.words[from:], " "+name+" ")
			if i < 0 {
				break
			}
			from += i + len(name) + 1
			if strings.Contains(x.words[max(0, from-len(name)-reach):min(len(x.words), from+reach/2)], fmt.Sprintf(" %d ", day.Day())) {
				return true
			}
		}
	}
	return false
}

// before returns up to n words that come before v in the text.
func (x index) before(v piece, n int) string {
	words := v.words
	if v.shape == link {
		words = wordsOf(hostOf(v.key))
	}
	head, _, found := strings.Cut(x.words, words)
	if !found {
		return " "
	}
	const reach = 200 // bytes: more than the few words that are asked for
	earlier := strings.Fields(head[max(0, len(head)-reach):])
	earlier = slices.DeleteFunc(earlier, func(w string) bool { return w == "www" || w == "http" || w == "https" })
	return " " + strings.Join(earlier[max(0, len(earlier)-n):], " ") + " "
}
