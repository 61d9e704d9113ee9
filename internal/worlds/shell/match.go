package shell

import (
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/pattern"
)

const maxPattern = 8 << 10

// matcher is a regular expression that pays for each character that it reads.
type matcher struct {
	*budget
	first *regexp.Regexp
	later *regexp.Regexp // reads one character first, so that ^ and \b see what precedes them
	size  int
}

// meter feeds text to a matcher.
type meter struct {
	m    *matcher
	text string
	work int
}

func (r *meter) ReadRune() (rune, int, error) {
	if r.text == "" {
		return 0, 0, io.EOF
	}
	if r.work += r.m.size; r.work >= 40 {
		r.m.step(r.work / 40)
		r.work %= 40
	}
	c, n := utf8.DecodeRuneInString(r.text)
	r.text = r.text[n:]
	return c, n, nil
}

// programSize estimates the cost of a pattern without compiling it.
func programSize(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += programSize(sub)
	}
	return min(n*max(1, re.Min, re.Max), maxSteps)
}

// compile takes Go's syntax, and with longest matches as POSIX does.
func (m *machine) compile(expr string, longest bool) (*matcher, error) {
	m.spend(len(expr))
	key := expr
	if longest {
		key += "\x00"
	}
	if known := m.patterns[key]; known != nil {
		return known, nil
	} else if len(expr) > maxPattern {
		m.stop("a pattern of more than %d KB", maxPattern>>10)
	}
	m.step(30 + 2*len(expr) + 500*(strings.Count(expr, `\p`)+strings.Count(expr, `\P`)))
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	size := programSize(tree)
	m.spend(2048 + 512*size)
	first, err1 := regexp.Compile("(?s)" + expr)
	later, err2 := regexp.Compile("(?s).(" + expr + ")")
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	if longest {
		first.Longest()
		later.Longest()
	}
	// Every thread of the match carries a copy of the groups.
	m.spend(32 * size * tree.MaxCap())
	m.patterns[key] = &matcher{&m.budget, first, later, (size + 4) * (1 + tree.MaxCap()/16)}
	return m.patterns[key], nil
}

// find returns the bounds of the first match at or after from, and of its groups.
func (m *matcher) find(text string, from int) []int {
	m.step(1 + oneIf(from > 0))
	if from == 0 {
		if prefix, _ := m.first.LiteralPrefix(); !strings.Contains(text, prefix) {
			m.step(len(text) / 256)
			return nil
		}
		return m.first.FindReaderSubmatchIndex(&meter{m: m, text: text})
	}
	_, back := utf8.DecodeLastRuneInString(text[:from])
	at := m.later.FindReaderSubmatchIndex(&meter{m: m, text: text[from-back:]})
	if at == nil {
		return nil
	}
	for i := range at {
		if at[i] >= 0 {
			at[i] += from - back
		}
	}
	return at[2:]
}

func (m *matcher) matches(text string) bool { return m.find(text, 0) != nil }

// all yields every match that does not overlap an earlier one.
func (m *matcher) all(text string) func(func([]int) bool) {
	return func(yield func([]int) bool) {
		for from, last := 0, -1; from <= len(text); {
			at := m.find(text, from)
			if at == nil || at[1] != last && !yield(at) {
				return
			}
			if from, last = at[1], at[1]; at[0] == at[1] {
				from += max(1, runeOffset(text[from:], 1))
			}
		}
	}
}

func groups(text string, at []int) []string {
	out := make([]string, len(at)/2)
	for i := range out {
		if at[2*i] >= 0 {
			out[i] = text[at[2*i]:at[2*i+1]]
		}
	}
	return out
}

// replace changes the nth match, and with onwards all after it too. It counts the changes.
func (m *matcher) replace(text string, nth int, onwards bool, with func(groups []string) string) (string, int) {
	var out strings.Builder
	done, count := 0, 0
	for at := range m.all(text) {
		if nth--; nth > 0 {
			continue
		}
		m.grow(&out, text[done:at[0]])
		m.grow(&out, with(groups(text, at)))
		if done, count = at[1], count+1; !onwards {
			break
		}
	}
	if count == 0 {
		return text, 0
	}
	m.grow(&out, text[done:])
	return out.String(), count
}

// substitute fills in & and \1 to \9.
func (b *budget) substitute(template string, groups []string) string {
	var out strings.Builder
	for i := 0; i < len(template); i++ {
		text := template[i : i+1]
		if text == "&" {
			text = groups[0]
		} else if text == `\` && i+1 < len(template) {
			i++
			if n := int(template[i] - '0'); isDigit(template[i]) && n < len(groups) {
				text = groups[n]
			} else if text = template[i : i+1]; strings.ContainsAny(text, "ntr") {
				text, _ = unescape(`\`+text, false)
			}
		}
		b.spend(2)
		b.grow(&out, text)
	}
	return out.String()
}

func (m *machine) globWith(before, glob, after string, mode pattern.Mode) *matcher {
	if len(glob) > maxPattern {
		m.stop("a pattern of more than %d KB", maxPattern>>10)
	}
	m.step(1 + len(glob)/16 + len(glob)*strings.Count(glob, "[")/64)
	if expr, err := pattern.Regexp(glob, mode); err == nil {
		if re, err := m.compile(before+"(?:"+expr+")"+after, false); err == nil {
			return re
		}
	}
	// A malformed pattern stands for itself, and quoted valid text always compiles.
	re, _ := m.compile(before+regexp.QuoteMeta(strings.ToValidUTF8(glob, "\uFFFD"))+after, false)
	return re
}

func (m *machine) globMatcher(before, glob, after string) *matcher {
	return m.globWith(before, glob, after, 0)
}

func (m *machine) globMatch(glob, text string) bool {
	if !strings.ContainsAny(glob, `*?[\`) {
		return glob == text
	}
	return m.globMatcher("^", glob, "$").matches(text)
}

func (m *machine) trimShortestPrefix(glob, text string) string {
	if at := m.globWith("^", glob, "", pattern.Shortest).find(text, 0); at != nil {
		return text[at[1]:]
	}
	return text
}

// fromPOSIX rewrites a basic or extended regular expression in Go's syntax.
func fromPOSIX(expr string, extended bool) string {
	var out strings.Builder
	atStart := true
	for i := 0; i < len(expr); i++ {
		text, rest := expr[i:i+1], expr[i+1:]
		switch {
		case text == "[":
			end := bracketEnd(expr, i)
			text, i = strings.ReplaceAll(expr[i:end], `\]`, `\\]`), end-1
		case text == `\` && rest != "":
			i++
			if text = `\` + rest[:1]; strings.ContainsAny(rest[:1], "<>") {
				text = `\b`
			} else if !extended && strings.ContainsAny(rest[:1], "(){}|+?") {
				text = rest[:1]
			}
		case text == "*" && atStart, !extended && strings.ContainsAny(text, "(){}|+?"), !extended && text == "^" && !atStart,
			!extended && text == "$" && rest != "" && !strings.HasPrefix(rest, `\)`) && !strings.HasPrefix(rest, `\|`):
			text = `\` + text
		}
		out.WriteString(text)
		atStart = text == "(" || text == "|" || text == "^"
	}
	return out.String()
}

// bracketEnd returns the index after the bracket expression that starts at i.
func bracketEnd(expr string, i int) int {
	if i++; strings.HasPrefix(expr[i:], "^") {
		i++
	}
	for first := i; i < len(expr); i++ {
		if strings.HasPrefix(expr[i:], "[:") {
			i += strings.Index(expr[i:min(len(expr), i+12)], ":]") + 1
		} else if expr[i] == ']' && i > first {
			return i + 1
		}
	}
	return len(expr)
}
