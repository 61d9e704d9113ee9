package shell

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// unescape interprets backslash escapes. With echo's rules, octal starts with \0 and \c ends the output.
func unescape(text string, echo bool) (result string, ended bool) {
	if !strings.Contains(text, `\`) {
		return text, false
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' || i+1 == len(text) {
			out.WriteByte(text[i])
			continue
		}
		i++
		ch := text[i]
		digits := func(from, most int, set string) string {
			end := from
			for end < len(text) && end < from+most && strings.IndexByte(set, text[end]) >= 0 {
				end++
			}
			i = end - 1
			return text[from:end]
		}
		switch named := strings.IndexByte(`abefnrtv\E'"`, ch); {
		case named >= 0 && (!echo || named < 10):
			out.WriteByte("\a\b\x1b\f\n\r\t\v\\\x1b'\""[named])
		case ch == 'c' && echo:
			return out.String(), true
		case ch == '0' || !echo && '1' <= ch && ch <= '7':
			n, _ := strconv.ParseUint(digits(i, 3+oneIf(echo), "01234567"), 8, 16)
			out.WriteByte(byte(n))
		case ch == 'x' || ch == 'u' || ch == 'U':
			n, err := strconv.ParseUint(digits(i+1, 2<<strings.IndexByte("xuU", ch), "0123456789abcdefABCDEF"), 16, 32)
			switch {
			case err != nil:
				out.Write([]byte{'\\', ch})
			case ch == 'x':
				out.WriteByte(byte(n))
			default:
				out.WriteRune(rune(n))
			}
		default:
			out.Write([]byte{'\\', ch})
		}
	}
	return out.String(), false
}

func (c *call) echo() {
	end, escapes, args := "\n", false, c.args
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == ""; args = args[1:] {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		escapes = escapes || strings.Contains(args[0], "e")
	}
	text := c.join(args, " ")
	if ended := false; escapes {
		if text, ended = unescape(text, true); ended {
			end = ""
		}
	}
	c.print(text + end)
}

func (c *call) printfCommand() {
	if c.parse("+ v="); !c.needs(1) {
		return
	}
	var out strings.Builder
	for args := c.args[1:]; ; {
		text, rest := c.format(c.args[0], args, true)
		if c.grow(&out, text); len(rest) == 0 || len(rest) == len(args) {
			break
		}
		args = rest
	}
	if c.has("v") {
		c.set(c.value("v", ""), out.String())
	} else {
		c.print(out.String())
	}
}

// format applies a format once, and returns the arguments that it did not use.
func (c *call) format(format string, args []string, escapes bool) (string, []string) {
	var out strings.Builder
	next := func() (arg string) {
		if len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		return arg
	}
	c.spend(len(format))
	for {
		text, rest, found := strings.Cut(format, "%")
		if escapes {
			text, _ = unescape(text, false)
		}
		if c.grow(&out, text); !found {
			return out.String(), args
		}
		c.step(1)
		format = strings.TrimLeft(rest, "-+ #0123456789.*'l")
		spec := strings.ReplaceAll(strings.ReplaceAll(rest[:len(rest)-len(format)], "l", ""), "'", "")
		if format == "" || len(spec) > 64 {
			c.fail(1, "invalid format")
			return out.String(), nil
		}
		for range strings.Count(spec, "*") {
			spec = strings.Replace(spec, "*", strconv.FormatInt(c.integer(next()), 10), 1)
		}
		for digits := range strings.FieldsFuncSeq(spec, func(r rune) bool { return r < '0' }) {
			width, _ := strconv.Atoi(digits)
			c.fits(min(width, maxValue) * 4)
		}
		verb := format[:1]
		format = format[1:]
		var value any
		switch verb {
		case "%":
			verb, value = "s", "%"
		case "s":
			value = next()
		case "b":
			verb = "s"
			value, _ = unescape(next(), true)
		case "q":
			verb, value = "s", singleQuote(next())
		case "c":
			arg := next()
			if n, err := strconv.Atoi(arg); err == nil && c.command != "printf" {
				arg = string(rune(n))
			}
			verb, value = "s", arg[:runeOffset(arg, 1)]
		case "d", "i":
			verb, value = "d", c.integer(next())
		case "u", "x", "X", "o":
			verb, value = strings.Replace(verb, "u", "d", 1), uint64(c.integer(next()))
		case "f", "e", "E", "g", "G":
			if value = leadingNumber(next()); !strings.Contains(spec, ".") {
				spec += ".6"
			}
		default:
			c.fail(1, "%%%s: invalid format character", verb)
			return out.String(), nil
		}
		c.grow(&out, fmt.Sprintf("%"+spec+verb, value))
	}
}

func (c *call) integer(text string) int64 {
	if c.command != "printf" {
		return int64(leadingNumber(text))
	} else if len(text) > 1 && (text[0] == '\'' || text[0] == '"') {
		return int64([]rune(text[1:min(5, len(text))])[0])
	}
	n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(text), "0"), 0, 64)
	if err != nil {
		c.fail(1, "%s: invalid number", text)
	}
	return n
}

// leadingNumber reads the number that text starts with, or 0.
func leadingNumber(text string) float64 {
	text = strings.TrimSpace(text[:min(256, len(text))])
	text = text[:min(32, len(text))]
	for text = text[:len(text)-len(strings.TrimLeft(text, "+-.0123456789eE"))]; text != ""; text = text[:len(text)-1] {
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return n
		}
	}
	return 0
}
