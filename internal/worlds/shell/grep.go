package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const grepOptions = `e|regexp= f|file= E|extended-regexp F|fixed-strings P|perl-regexp G i|ignore-case v|invert-match
	c|count l|files-with-matches L n|line-number o|only-matching q|quiet s r|R|recursive w|word-regexp x h|no-filename
	H|with-filename m|max-count= A|after-context= B|before-context= C|context= I a|text binary-files= line-buffered no-messages
	color colour include= exclude= exclude-dir=`

func (c *call) grep() {
	c.parse(grepOptions)
	re := c.grepPattern()
	if re == nil {
		return
	}
	names, found := c.operandsOr("-"), false
	labelled := (len(names) > 1 || c.has("H")) && !c.has("h")
	search := func(name string, labelled bool) {
		if c.has("s") && !c.unaryTest("-f", name) && name != "-" {
			c.code = 2
		} else if text, ok := c.read(name); ok {
			found = c.grepText(re, name, text, labelled) || found
		}
	}
	listed := func(flag, name string) bool {
		return slices.ContainsFunc(c.every(flag), func(glob string) bool { return c.globMatch(glob, name) })
	}
	prefix := ""
	if c.has("r") && len(c.args) == 0 {
		names, prefix = []string{"."}, "./"
	}
	for _, name := range names {
		if !c.has("r") || !c.isDir(name) {
			search(name, labelled)
			continue
		}
		c.walk(name, func(p string, info Info, _ int) bool {
			if !info.Dir && !listed("exclude", info.Name) && (!c.has("include") || listed("include", info.Name)) {
				search(strings.TrimPrefix(p, prefix), !c.has("h"))
			}
			return !listed("exclude-dir", info.Name)
		})
	}
	if c.code != 0 && (!found || !c.has("q")) {
		c.code = 2
	} else {
		c.code = oneIf(!found)
	}
}

func (c *call) grepPattern() *matcher {
	given := c.every("e")
	for _, name := range c.every("f") {
		text, _ := c.read(name)
		given = append(given, strings.TrimSuffix(text, "\n"))
	}
	if len(given) == 0 {
		if len(c.args) == 0 {
			c.fail(2, "usage: grep [OPTION]... PATTERN [FILE]...")
			return nil
		}
		given = []string{c.next()}
	}
	patterns := c.split(c.join(given, "\n"), "\n")
	for i, p := range patterns {
		switch {
		case c.has("F") || c.command == "fgrep":
			patterns[i] = regexp.QuoteMeta(p)
		case c.has("P"):
			// \K and a leading look-behind both say where the printed part starts.
			if rest, ok := strings.CutPrefix(p, "(?<="); ok {
				p = strings.Replace(rest, ")", `\K`, 1)
			}
			patterns[i] = strings.Replace(p, `\K`, "(?P<kept>)", 1)
		default:
			patterns[i] = fromPOSIX(p, c.has("E") || c.command == "egrep")
		}
	}
	expr := c.join(patterns, "|")
	if c.has("x") {
		expr = "^(?:" + expr + ")$"
	} else if c.has("w") {
		expr = `\b(?:` + expr + `)\b`
	}
	if c.has("i") {
		expr = "(?i)" + expr
	}
	re, err := c.compile(expr, !c.has("P"))
	if err != nil {
		c.unsimulated()
		c.fail(2, "%v", err)
	}
	return re
}

func (c *call) grepText(re *matcher, name, text string, labelled bool) bool {
	lines := c.lines(text)
	around := c.number("C", 0)
	before, after, most := max(0, c.number("B", around)), max(0, c.number("A", around)), c.number("m", maxBytes)
	silent, invert := c.has("q") || c.has("c") || c.has("l") || c.has("L"), c.has("v")
	show := func(i int, mark, text string) {
		if labelled {
			c.print(name + mark)
		}
		if c.has("n") {
			c.print(strconv.Itoa(i+1) + mark)
		}
		c.println(text)
	}
	count, shown, owed := 0, 0, 0
	for i, line := range lines {
		if count >= most || re.matches(line) == invert {
			if owed > 0 {
				show(i, "-", line)
				owed, shown = owed-1, i+1
			}
			continue
		}
		if count++; silent {
			continue
		} else if c.has("o") {
			for at := range re.all(line) {
				if start := max(at[0], at[2*max(0, re.first.SubexpIndex("kept"))]); start < at[1] {
					show(i, ":", line[start:at[1]])
				}
			}
			continue
		}
		if before+after > 0 && shown > 0 && i-before > shown {
			c.println("--")
		}
		for j := max(shown, i-before); j < i; j++ {
			show(j, "-", lines[j])
		}
		show(i, ":", line)
		owed, shown = after, i+1
	}
	switch {
	case c.has("q"):
	case c.has("l") && count > 0, c.has("L") && count == 0:
		c.println(name)
	case c.has("c") && labelled:
		c.printf("%s:%d\n", name, count)
	case c.has("c"):
		c.printf("%d\n", count)
	}
	return count > 0
}
