package shell

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// builtin calls one of awkFunctions.
func (a *awk) builtin(name string, args []*awkNode) awkValue {
	line := node("$", node("number"))
	switch name {
	case "length":
		if args = append(args[:len(args):len(args)], line); args[0].op == "name" && a.arrays[args[0].text] != nil {
			return awkCount(len(a.arrays[args[0].text]))
		}
		return awkCount(utf8.RuneCountInString(a.text(args[0])))
	case "sprintf":
		return awkValue{text: a.sprintf(args)}
	case "sub", "gsub":
		target, with := append(args[:len(args):len(args)], line)[2], a.text(args[1])
		text, count := a.regex(args[0]).replace(a.text(target), 1, name == "gsub", func(g []string) string { return a.substitute(with, g[:1]) })
		if count > 0 {
			a.put(target, awkValue{text: text})
		}
		return awkCount(count)
	case "int":
		return awkNumber(math.Trunc(a.eval(args[0]).float()))
	case "sqrt":
		return awkNumber(math.Sqrt(a.eval(args[0]).float()))
	}
	text := a.text(args[0])
	switch name {
	case "substr":
		text = text[runeOffset(text, a.eval(args[1]).int()-1):]
		if len(args) > 2 {
			text = text[:runeOffset(text, a.eval(args[2]).int())]
		}
		return awkValue{text: text}
	case "index":
		return awkCount(strings.Index(text, a.text(args[1])) + 1)
	case "split":
		separator := a.names["FS"].String()
		if len(args) > 2 && args[2].op == "regex" {
			separator = "(" + args[2].text + ")"
		} else if len(args) > 2 {
			separator = a.text(args[2])
		}
		delete(a.arrays, args[1].text)
		parts := a.splitBy(text, separator)
		a.spend(160 * len(parts))
		for i, part := range parts {
			a.array(args[1].text)[strconv.Itoa(i+1)] = awkInput(part)
		}
		return awkCount(len(parts))
	case "match":
		at := append(a.regex(args[1]).find(text, 0), -1, -2)
		a.names["RSTART"], a.names["RLENGTH"] = awkCount(at[0]+1), awkCount(at[1]-at[0])
		return a.names["RSTART"]
	case "system":
		return awkCount(a.spawn([]string{"sh", "-c", text}, nil))
	}
	if a.spend(len(text)); name == "toupper" {
		return awkValue{text: strings.ToUpper(text)}
	}
	return awkValue{text: strings.ToLower(text)}
}
