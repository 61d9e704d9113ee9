package shell

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type sedAddress struct {
	line           int
	last, relative bool
	re             *matcher
}

type sedCommand struct {
	from, to      *sedAddress
	negated       bool
	name          byte
	re            *matcher
	text, other   string
	nth           int
	global, print bool
	jump          int // the end of a block, or a branch's label
	since         int // the line at which the range began, while it is open
}

type sedParser struct {
	*call
	rest     string
	previous *matcher
	err      error
}

func (c *call) sed() {
	c.args = slices.Clone(c.args)
	for i, arg := range c.args {
		if suffix, ok := strings.CutPrefix(arg, "-i."); ok {
			c.args[i] = "--in-place=." + suffix
		}
	}
	c.parse("n|quiet|silent E|r|regexp-extended e|expression= f|file= in-place i s u")
	scripts := c.every("e")
	for _, name := range c.every("f") {
		text, _ := c.read(name)
		scripts = append(scripts, text)
	}
	if len(scripts) == 0 {
		scripts = []string{c.next()}
	}
	p := &sedParser{call: c, rest: c.join(scripts, "\n")}
	c.checkSource(p.rest)
	program := p.program()
	if p.err != nil {
		c.unsimulated()
		c.fail(1, "-e expression #1: %v", p.err)
		return
	}
	inPlace := c.has("i") || c.has("in-place")
	var all strings.Builder
	for name, text := range c.inputs {
		if !inPlace {
			c.grow(&all, text)
			continue
		} else if suffix := c.value("in-place", ""); suffix != "" {
			c.emit(name+suffix, text)
		}
		c.emit(name, c.runSed(slices.Clone(program), text))
	}
	c.print(c.runSed(program, all.String()))
}

func (p *sedParser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " \t"), prefix)
	return found
}

// span takes the run of characters in set.
func (p *sedParser) span(set string) string {
	rest := strings.TrimLeft(p.rest, set)
	taken := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return taken
}

// until takes text up to one of the characters in set.
func (p *sedParser) until(set string) (taken string) {
	i := strings.IndexAny(p.rest+set, set)
	taken, p.rest = p.rest[:i], p.rest[i:]
	return strings.TrimSpace(taken)
}

func (p *sedParser) delimited(delimiter byte, brackets bool) string {
	var out strings.Builder
	for i := 0; i < len(p.rest); i++ {
		end := i + 1
		switch ch := p.rest[i]; {
		case ch == delimiter:
			p.rest = p.rest[end:]
			return out.String()
		case ch == '\\' && end < len(p.rest):
			i, end = i+oneIf(p.rest[end] == delimiter), end+1
		case ch == '[' && brackets:
			end = bracketEnd(p.rest, i)
		}
		out.WriteString(p.rest[i:end])
		i = end - 1
	}
	p.err = errors.New("unterminated expression")
	return ""
}

func (p *sedParser) regex(expr string, fold bool) *matcher {
	if expr != "" || p.previous == nil {
		var err error
		p.previous, err = p.compile(strings.Repeat("(?i)", oneIf(fold))+fromPOSIX(expr, p.has("E")), true)
		p.err = cmp.Or(p.err, err)
	}
	return p.previous
}

func (p *sedParser) address() *sedAddress {
	if p.skip("$") {
		return &sedAddress{last: true}
	} else if p.skip("/") {
		return &sedAddress{re: p.regex(p.delimited('/', true), p.skip("I"))}
	}
	relative := p.skip("+")
	if n, err := strconv.Atoi(p.span("0123456789")); err == nil {
		return &sedAddress{line: n, relative: relative}
	}
	return nil
}

func (p *sedParser) program() (program []sedCommand) {
	var blocks []int
	labels := map[string]int{}
	for p.span(" \t\n;"); p.rest != "" && p.err == nil; p.span(" \t\n;") {
		cmd := sedCommand{from: p.address()}
		if p.skip(",") {
			cmd.to = p.address()
		}
		cmd.negated = p.skip("!")
		if p.span(" "); p.rest == "" {
			p.err = errors.New("missing command")
			break
		}
		cmd.name, p.rest = p.rest[0], p.rest[1:]
		switch name := cmd.name; {
		case name == '{':
			blocks = append(blocks, len(program))
		case name == '}' && len(blocks) > 0:
			program[blocks[len(blocks)-1]].jump, blocks = len(program), blocks[:len(blocks)-1]
		case (name == 's' || name == 'y') && p.rest != "":
			delimiter := p.rest[0]
			p.rest = p.rest[1:]
			cmd.other, cmd.text = p.delimited(delimiter, name == 's'), p.delimited(delimiter, false)
			flags := p.span("gpiI0123456789")
			cmd.global, cmd.print = strings.Contains(flags, "g"), strings.Contains(flags, "p")
			if cmd.nth, _ = strconv.Atoi(strings.Trim(flags, "gpiI")); name == 's' {
				cmd.re = p.regex(cmd.other, strings.ContainsAny(flags, "iI"))
			}
		case name == 'a' || name == 'i' || name == 'c' || name == '#':
			p.skip(`\`)
			p.skip("\n")
			cmd.text, _ = unescape(p.until("\n"), false)
		case name == ':':
			labels[p.until(";\n")] = len(program)
		case name == 'b' || name == 't':
			cmd.text = p.until(";\n}")
		case !strings.ContainsAny(string(name), "pdqnNhHgGx="):
			p.err = fmt.Errorf("unknown command: `%c'", name)
		}
		program = append(program, cmd)
	}
	if len(blocks) > 0 {
		p.err = errors.New("unmatched `{'")
	}
	for i, cmd := range program {
		if at, found := labels[cmd.text]; cmd.name == 'b' || cmd.name == 't' {
			if program[i].jump = at; !found {
				program[i].jump = len(program)
			}
		}
	}
	return program
}

func (cmd *sedCommand) selects(space string, line int, last bool) bool {
	matches := func(a *sedAddress) bool {
		if a.re != nil {
			return a.re.matches(space)
		}
		return a.last && last || a.line == line
	}
	if cmd.from == nil {
		return true
	}
	opening := cmd.since == 0
	if opening {
		if matched := matches(cmd.from); !matched || cmd.to == nil {
			return matched
		}
		cmd.since = line
	}
	if to := cmd.to; to.re != nil && !opening && matches(to) || to.re == nil && !to.last && line >= to.line+cmd.since*oneIf(to.relative) {
		cmd.since = 0
	}
	return true
}

func (c *call) runSed(program []sedCommand, text string) string {
	end := "\n"
	if c.has("z") {
		end = "\x00"
	}
	var out strings.Builder
	var hold string
	lines, quiet, quit := c.split(strings.TrimSuffix(text, end), end), c.has("n"), text == ""
	put := func(line string) { c.grow(&out, line+end) }
	for n := 0; n < len(lines) && !quit; n++ {
		space, deleted, replaced := lines[n], false, false
		var appended []string
		for at := 0; at < len(program) && !deleted && !quit; at++ {
			c.step(1)
			cmd, last := &program[at], n == len(lines)-1
			if cmd.selects(space, n+1, last) == cmd.negated {
				if cmd.name == '{' {
					at = cmd.jump
				}
				continue
			}
			switch cmd.name {
			case 's':
				var count int
				space, count = cmd.re.replace(space, cmd.nth, cmd.global, func(g []string) string { return c.substitute(cmd.text, g) })
				if replaced = replaced || count > 0; count > 0 && cmd.print {
					put(space)
				}
			case 'y':
				space = c.transliterate(space, cmd.other, cmd.text)
			case 'p':
				put(space)
			case 'd':
				deleted = true
			case 'q':
				quit = true
			case '=':
				put(strconv.Itoa(n + 1))
			case 'a':
				c.spend(64)
				appended = append(appended, cmd.text)
			case 'i', 'c':
				if deleted = cmd.name == 'c'; !deleted || cmd.since == 0 {
					put(cmd.text)
				}
			case 'n', 'N':
				if quit = last; last {
					break
				} else if n++; cmd.name == 'N' {
					space = c.join([]string{space, lines[n]}, "\n")
					break
				} else if !quiet {
					put(space)
				}
				space = lines[n]
			case 'h':
				hold = space
			case 'H':
				hold = c.join([]string{hold, space}, "\n")
			case 'g':
				space = hold
			case 'G':
				space = c.join([]string{space, hold}, "\n")
			case 'x':
				space, hold = hold, space
			case 'b', 't':
				if cmd.name == 'b' || replaced {
					at, replaced = cmd.jump, false
				}
			}
		}
		if !quiet && !deleted {
			if n == len(lines)-1 && !strings.HasSuffix(text, end) && len(appended) == 0 {
				end = ""
			}
			put(space)
		}
		for _, line := range appended {
			put(line)
		}
	}
	return out.String()
}

func (c *call) transliterate(text, from, to string) string {
	c.spend(len(text) + 8*(len(from)+len(to)) + len(text)*len(from)/16)
	source, target := []rune(from), []rune(to)
	return strings.Map(func(r rune) rune {
		if i := slices.Index(source, r); i >= 0 && i < len(target) {
			return target[i]
		}
		return r
	}, text)
}
