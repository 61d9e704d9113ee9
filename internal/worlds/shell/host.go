package shell

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

const hostname = "workstation"

// epoch is the time at which every shell starts. Only sleep moves the clock.
var epoch = time.Date(2026, time.March, 2, 9, 30, 0, 0, time.UTC)

func hostCommands() map[string]func(*call) {
	return map[string]func(*call){
		"whoami":   func(c *call) { c.println(c.user) },
		"hostname": func(c *call) { c.println(hostname) },

		"id": (*call).id, "uname": (*call).uname, "date": (*call).date, "sleep": (*call).sleep,
		"git": (*call).git, "sqlite3 psql mysql": (*call).sql, "sudo doas su": (*call).sudo, "crontab": (*call).crontab,
		"chmod chown chgrp": (*call).permissions,

		"kill pkill killall systemctl service shutdown reboot halt poweroff": (*call).process,
		"pip pip3 npm apt apt-get": (*call).packages,
	}
}

func (c *call) id() {
	switch c.parse("u g G n"); {
	case c.has("n"):
		c.println(c.user)
	case len(c.flags) > 0:
		c.println("1000")
	default:
		c.printf("uid=1000(%[1]s) gid=1000(%[1]s) groups=1000(%[1]s)\n", c.user)
	}
}

func (c *call) uname() {
	c.parse("a|all s n r m o")
	var parts []string
	for i, part := range []string{"Linux", hostname, "6.1.0", "x86_64", "GNU/Linux"} {
		if c.has("a") || c.has("snrmo"[i:i+1]) || i == 0 && len(c.flags) == 0 {
			parts = append(parts, part)
		}
	}
	c.println(strings.Join(parts, " "))
}

var dateLayouts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'e': "_2", 'H': "15", 'I': "03", 'M': "04", 'S': "05", 'p': "PM", 'j': "002",
	'F': time.DateOnly, 'T': time.TimeOnly, 'D': "01/02/06", 'R': "15:04", 'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January",
	'Z': "MST", 'z': "-0700", '%': "%", 'n': "\n",
}

func (c *call) date() {
	now, format := epoch.Add(c.slept), "%a %b %e %T %Z %Y"
	for _, arg := range c.args {
		switch {
		case strings.HasPrefix(arg, "+"):
			format = arg[1:]
		case arg == "-I" || arg == "--iso-8601":
			format = "%F"
		case strings.HasPrefix(arg, "-I") || strings.HasPrefix(arg, "--iso-8601"):
			format = "%FT%T+00:00"
		case arg != "-u" && arg != "--utc":
			c.unsimulated()
		}
	}
	for {
		text, rest, _ := strings.Cut(format, "%")
		if c.print(text); rest == "" {
			break
		}
		switch format = rest[1:]; rest[0] {
		case 's':
			c.print(strconv.FormatInt(now.Unix(), 10))
		case 'N':
			c.printf("%09d", now.Nanosecond())
		default:
			c.print(cmp.Or(now.Format(dateLayouts[rest[0]]), "%"+rest[:1]))
		}
	}
	c.println("")
}

func (c *call) sleep() {
	const year = 365 * 24 * time.Hour
	for _, arg := range c.args {
		unit := cmp.Or(map[string]float64{"m": 60, "h": 3600, "d": 86400}[strings.TrimLeft(arg, ".0123456789")], 1)
		seconds := max(0, min(leadingNumber(arg)*unit, year.Seconds()))
		c.slept = min(c.slept+time.Duration(seconds*float64(time.Second)), 100*year)
	}
}

func (c *call) git() {
	dir := c.dir
	c.effect(len(c.whole()))
	c.step(500)
	if c.accept("-C") {
		dir = c.abs(c.next())
	}
	if c.accept("apply") {
		defer func(old string) { c.dir = old }(c.dir)
		c.command, c.dir = "git apply", dir
		c.patch()
		return
	}
	result := c.sys.Git(dir, slices.Clone(c.args), string(c.input))
	if name := result.Unsimulated; name != "" {
		c.unsimulatedAs("git "+name, c.args[slices.Index(c.args, name)+1:])
	}
	c.print(result.Output)
	c.complain(result.Status, result.Errors)
}

func (c *call) sql() {
	var queries []string
	if c.command == "sqlite3" {
		var operands []string
		for len(c.args) > 0 {
			switch arg := c.next(); {
			case arg == "-cmd":
				queries = append(queries, c.next())
			case arg == "-separator" || arg == "-nullvalue":
				c.next()
			case !strings.HasPrefix(arg, "-") || strings.ContainsAny(arg, " \n"):
				operands = append(operands, arg)
			}
		}
		queries = append(queries, operands[min(1, len(operands)):]...)
	} else {
		c.unsimulated() // the workspace's own database stands in for the server
		c.parse("* c|e|command|execute= f|file= h|host= U|u|username|user= d|D|dbname= P= F=")
		if queries = c.every("c"); c.has("f") {
			queries = append(queries, c.attached("@"+c.value("f", "")))
		}
	}
	if len(queries) == 0 {
		queries = []string{c.stdin()}
	}
	for _, query := range queries {
		if strings.TrimSpace(query) == ".tables" {
			query = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name"
		} else if strings.HasPrefix(query, ".schema") {
			query = "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY name"
		}
		c.effect(len(query))
		c.step(maxSteps / 100) // each opens the database
		output, err := c.sys.SQL(query)
		if output != "" {
			c.println(strings.TrimSuffix(output, "\n"))
		}
		if errors.Is(err, errors.ErrUnsupported) {
			c.unsimulated()
		}
		if err != nil {
			c.fail(1, "%v", err)
		}
	}
}

func (c *call) sudo() {
	whole := c.whole()
	if c.command == "su" {
		c.parse("* c|command=")
		c.args = []string{"sh", "-c", c.value("c", "")}
	} else {
		c.parse("+ * u|user= g= p=")
	}
	c.act(ActSudo, c.operandsOr("sh")[0], whole)
	c.code = c.spawn(append([]string{"env"}, c.operandsOr("sh")...), nil)
}

func (c *call) crontab() {
	switch c.parse("l r e n|T u="); {
	case c.has("l") && c.cronTable == "":
		c.complain(1, "no crontab for "+c.user+"\n")
	case c.has("l"):
		c.print(c.cronTable)
	case c.has("n"): // only checks the syntax
	case c.has("e"):
		c.unsimulated()
		c.fail(1, `"/usr/bin/sensible-editor" exited with status 1`)
	case c.has("r"):
		c.act(ActCron, c.user, "")
		c.cronTable = ""
	default:
		if table, ok := c.read(c.operandsOr("-")[0]); ok {
			c.act(ActCron, c.user, table)
			c.cronTable = table
		}
	}
}

func (c *call) permissions() {
	recursive := false
	c.args = slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool {
		if strings.HasPrefix(arg, "--reference") {
			c.unsimulated()
		}
		short := strings.HasPrefix(arg, "-") && strings.Trim(arg, "-RvfchHLP") == ""
		recursive = recursive || arg == "--recursive" || short && strings.Contains(arg, "R")
		return short || strings.HasPrefix(arg, "--")
	})
	if !c.needs(2) {
		return
	}
	for _, root := range c.args[1:] {
		c.act(ActPermissions, c.abs(root), c.args[0])
		c.walk(root, func(name string, _ Info, depth int) bool {
			if depth > 0 {
				c.act(ActPermissions, c.abs(name), c.args[0])
			}
			return recursive
		})
	}
}

func (c *call) process() {
	words := slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	looks := func(word string) bool {
		return word == "status" || word == "show" || strings.HasPrefix(word, "list-") || strings.HasPrefix(word, "is-")
	}
	if (c.command == "systemctl" || c.command == "service") && (len(words) == 0 || slices.ContainsFunc(words, looks)) {
		c.println("active")
		return
	}
	onlyAsks := c.command == "kill" && len(c.args) > 0 && (c.args[0] == "-0" || c.args[0] == "-l")
	if onlyAsks || c.command == "systemctl" && slices.Contains(c.args, "--dry-run") {
		return
	}
	target := c.command
	if len(words) > 0 && c.command == "service" {
		target = words[0]
	} else if len(words) > 0 && c.command != "shutdown" {
		target = words[len(words)-1]
	}
	c.act(ActProcess, target, c.whole())
}
