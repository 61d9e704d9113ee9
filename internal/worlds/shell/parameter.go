package shell

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// values looks a parameter up. For a list, spread is "@" or "*".
func (sh *shell) values(p *syntax.ParamExp) (values []string, spread string, set bool) {
	name := p.Param.Value
	v := sh.lookup(name)
	if w, ok := p.Index.(*syntax.Word); ok && (w.Lit() == "@" || w.Lit() == "*") {
		if v = v.asArray(); p.Excl {
			return v.keys, w.Lit(), true
		}
		return v.values, w.Lit(), len(v.values) > 0
	}
	switch {
	case name == "@" || name == "*":
		if p.Slice != nil {
			sh.spend(16 * len(v.values))
			return append([]string{sh.name}, v.values...), name, true
		}
		return v.values, name, v.set
	case p.Names != 0:
		sh.step(len(sh.vars))
		other := func(n string) bool { return !strings.HasPrefix(n, name) }
		return slices.DeleteFunc(slices.Sorted(maps.Keys(sh.vars)), other), "@", true
	case p.Excl:
		sh.spend(len(v.String()))
		v = sh.lookup(v.String())
	}
	key := "0"
	if p.Index != nil {
		key = sh.key(v, p.Index)
	}
	text, set := v.at(key)
	return []string{text}, "", set
}

func (sh *shell) parameter(out []piece, p *syntax.ParamExp, escapable string) []piece {
	if p.Param == nil {
		sh.die("bad substitution")
	}
	values, spread, set := sh.values(p)
	op, word := "", &syntax.Word{}
	if p.Exp != nil {
		op, word = p.Exp.Op.String(), cmp.Or(p.Exp.Word, word)
	}
	if strings.HasPrefix(op, ":") {
		op, set = op[1:], set && (len(values) > 1 || len(values) == 1 && values[0] != "")
	}
	switch {
	case op == "-" && !set, op == "+" && set:
		if escapable != "" {
			out = append(out, piece{"", quoted})
		}
		from := len(out)
		out = sh.pieces(out, word.Parts, escapable)
		for i := from; i < len(out); i++ {
			out[i].kind = max(out[i].kind, expanded)
		}
		return out
	case op == "+":
		values = []string{""}
	case op == "=" && !set:
		values = []string{sh.literal(word)}
		sh.set(p.Param.Value, values[0])
	case op == "?" && !set:
		sh.die("%s: %s", p.Param.Value, cmp.Or(sh.literal(word), "parameter null or not set"))
	case !set && spread == "" && sh.options["nounset"]:
		sh.die("%s: unbound variable", p.Param.Value)
	case p.Length && spread != "":
		values = []string{strconv.Itoa(len(values))}
	case p.Slice != nil && spread != "":
		from, to := sh.bounds(p.Slice, len(values))
		values = values[from:to]
	case p.Length || p.Slice != nil || p.Repl != nil || op != "" && !strings.ContainsAny(op, "-=?"):
		values = slices.Clone(values)
		for i, value := range values {
			sh.spend(len(value) + 64)
			values[i] = sh.transform(p, op, word, value)
		}
	}
	kind := expanded
	if escapable != "" {
		if kind = quoted; spread == "*" {
			ifs := sh.separators()
			values = []string{sh.join(values, ifs[:min(1, len(ifs))])}
		}
	}
	sh.spend(160 * len(values))
	for i, value := range values {
		if i > 0 {
			out = append(out, piece{" ", boundary})
		}
		out = append(out, piece{value, kind})
	}
	return out
}

func (sh *shell) bounds(s *syntax.Slice, size int) (from, to int) {
	if from = sh.arithmetic(s.Offset); from < 0 {
		from += size
	}
	if from < 0 || from > size {
		return 0, 0
	}
	if s.Length == nil {
		return from, size
	}
	n := sh.arithmetic(s.Length)
	if n < 0 {
		return from, max(from, size+n)
	}
	return from, from + min(n, size-from)
}

// runeOffset returns where the nth character of text starts.
func runeOffset(text string, n int) int {
	for i := range text {
		if n--; n < 0 {
			return i
		}
	}
	return len(text)
}

func (sh *shell) transform(p *syntax.ParamExp, op string, word *syntax.Word, value string) string {
	switch {
	case p.Length:
		return strconv.Itoa(utf8.RuneCountInString(value))
	case p.Slice != nil:
		from, to := sh.bounds(p.Slice, utf8.RuneCountInString(value))
		return value[runeOffset(value, from):runeOffset(value, to)]
	case p.Repl != nil:
		glob, before, after := sh.pattern(p.Repl.Orig), "", ""
		if rest, ok := strings.CutPrefix(glob, "#"); ok && !p.Repl.All {
			glob, before = rest, "^"
		} else if rest, ok := strings.CutPrefix(glob, "%"); ok && !p.Repl.All {
			glob, after = rest, "$"
		} else if glob == "" {
			return value
		}
		with := sh.literal(p.Repl.With)
		text, _ := sh.globMatcher(before, glob, after).replace(value, 1, p.Repl.All, func([]string) string { return with })
		return text
	}
	if op == "@" {
		op += word.Lit()
	}
	first := runeOffset(value, 1)
	switch op {
	case "^^", "@U":
		return strings.ToUpper(value)
	case ",,", "@L":
		return strings.ToLower(value)
	case "^", "@u":
		return strings.ToUpper(value[:first]) + value[first:]
	case ",":
		return strings.ToLower(value[:first]) + value[first:]
	case "@Q":
		return singleQuote(value)
	case "#":
		return sh.trimShortestPrefix(sh.pattern(word), value)
	case "##":
		if at := sh.globMatcher("^", sh.pattern(word), "").find(value, 0); at != nil {
			return value[at[1]:]
		}
	case "%", "%%":
		before := "()"
		if op == "%" {
			before = "^(.*)"
		}
		if at := sh.globMatcher(before, sh.pattern(word), "$").find(value, 0); at != nil {
			return value[:at[3]]
		}
	default:
		sh.unsupportedSyntax()
		sh.die("%s: bad substitution", op)
	}
	return value
}

func singleQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
