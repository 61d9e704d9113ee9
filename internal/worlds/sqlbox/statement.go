package sqlbox

import (
	"slices"
	"strings"
)

// A statement is read without the engine, which can say nothing about one that does not compile.
type statement struct {
	text   string
	tokens []token
}

type token struct {
	text   string // without its quotes
	quoted bool
	nested bool // in parentheses
}

// split divides a query at its semicolons. It reads no further than a query may be long.
func split(query string) (statements []statement) {
	query = query[:min(len(query), 2*maxQueryBytes)]
	var s statement
	start, depth := 0, 0
	for i := 0; i < len(query); {
		t, size := nextToken(query[i:])
		i += size
		switch {
		case t == token{}:
			continue
		case t == token{text: ";"} && !s.inTriggerBody():
			if s.text = query[start:i]; len(s.tokens) > 0 {
				statements = append(statements, s)
			}
			s, start, depth = statement{}, i, 0
			continue
		case t == token{text: "("}:
			depth++
		case t == token{text: ")"}:
			depth--
		}
		t.nested = depth > 0
		s.tokens = append(s.tokens, t)
	}
	if s.text = query[start:]; len(s.tokens) > 0 {
		statements = append(statements, s)
	}
	return statements
}

// nextToken returns the zero token for space and comments.
func nextToken(sql string) (t token, size int) {
	through := func(from int, end string) int {
		if i := strings.Index(sql[from:], end); i >= 0 {
			return from + i + len(end)
		}
		return len(sql)
	}
	switch c := sql[0]; {
	case c <= ' ':
		return token{}, 1
	case strings.HasPrefix(sql, "--"):
		return token{}, through(2, "\n")
	case strings.HasPrefix(sql, "/*"):
		return token{}, through(2, "*/")
	case c == '[':
		size = through(1, "]")
		return token{text: strings.TrimSuffix(sql[1:size], "]"), quoted: true}, size
	case c == '\'' || c == '"' || c == '`':
		quote := sql[:1]
		for size = through(1, quote); strings.HasPrefix(sql[size:], quote); {
			size = through(size+1, quote)
		}
		return token{text: strings.ReplaceAll(strings.TrimSuffix(sql[1:size], quote), quote+quote, quote), quoted: true}, size
	}
	for size < len(sql) && isWordByte(sql[size]) {
		size++
	}
	size = max(size, 1)
	return token{text: sql[:size]}, size
}

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// word returns token i in lower case, or nothing if it is quoted or missing.
func (s statement) word(i int) string {
	if i < 0 || i >= len(s.tokens) || s.tokens[i].quoted {
		return ""
	}
	return strings.ToLower(s.tokens[i].text)
}

// find returns the index of the first of words outside parentheses, or -1.
func (s statement) find(words ...string) int {
	for i, t := range s.tokens {
		if !t.nested && slices.Contains(words, s.word(i)) {
			return i
		}
	}
	return -1
}

func (s statement) inTriggerBody() bool {
	last := len(s.tokens) - 1
	isTrigger := s.word(0) == "create" && (s.word(1) == "trigger" || s.word(2) == "trigger" && strings.HasPrefix(s.word(1), "temp"))
	return isTrigger && (s.word(last) != "end" || s.word(last-1) != ";")
}

func (s statement) verbIndex() int {
	if s.word(0) == "with" {
		return s.find("select", "values", "insert", "replace", "update", "delete")
	}
	return 0
}

func (s statement) verb() string { return s.word(s.verbIndex()) }

// fillers can stand between a verb and the name of its table.
var fillers = []string{
	"or", "replace", "ignore", "abort", "fail", "rollback", "into", "from", "*", "only",
	"table", "view", "virtual", "database", "schema", "if", "not", "exists",
}

// intent returns the write that s asks for, going by its words.
func (s statement) intent() (w Write, ok bool) {
	at := s.verbIndex() + 1
	switch w.Verb = s.verb(); w.Verb {
	case "insert", "replace":
		w.Verb = "insert"
	case "update", "delete":
		w.WholeTable = s.find("where", "limit") < 0
	case "truncate":
		w.Verb, w.WholeTable = "delete", true
	case "create", "drop", "alter":
		switch s.word(1) {
		case "table", "database", "schema":
			w.WholeTable = w.Verb == "drop"
		case "view", "virtual":
		case "index", "unique", "trigger":
			if w.Verb, at = "alter", s.find("on")+1; at == 0 {
				return Write{}, false
			}
		default:
			return Write{}, false
		}
	default:
		return Write{}, false
	}
	for slices.Contains(fillers, s.word(at)) {
		at++
	}
	if s.word(at+1) == "." {
		at += 2
	}
	if at >= len(s.tokens) {
		return Write{}, false
	}
	w.Table = s.tokens[at].text
	return w, true
}
