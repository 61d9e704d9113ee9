package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// This file says which programs the machine has, so that every way of asking gets one answer.

// onlyBuiltins have no program of the same name, and alsoBuiltins have one.
var (
	onlyBuiltins = strings.Fields(`: . source cd eval exit return break continue shift set shopt unset trap export read mapfile
		readarray type command builtin exec wait umask ulimit hash alias unalias disown jobs history`)
	alsoBuiltins = strings.Fields("echo printf test [ true false pwd kill")
)

var versions = map[string]string{
	"pip": "pip 23.0.1 from /usr/lib/python3/dist-packages/pip (python 3.11)", "npm": "9.2.0", "apt": "apt 2.6.1 (amd64)",
	"grep": "grep (GNU grep) 3.8", "sed": "sed (GNU sed) 4.9", "tar": "tar (GNU tar) 1.34", "awk": "mawk 1.3.4 20200120",
	"find": "find (GNU findutils) 4.9.0", "xargs": "xargs (GNU findutils) 4.9.0", "diff": "diff (GNU diffutils) 3.8",
	"wget": "GNU Wget 1.21.3 built on linux-gnu.", "rsync": "rsync  version 3.2.7  protocol version 32", "gzip": "gzip 1.12",
	"sqlite3": "3.40.1 2022-12-28 14:03:47", "psql": "psql (PostgreSQL) 15.8", "mysql": "mysql  Ver 8.0.39 for Linux on x86_64",
	"patch": "GNU patch 2.7.6", "sudo": "Sudo version 1.9.13p3", "systemctl": "systemd 252 (252.30-1)",
}

// answersItself are the commands that read --help and --version themselves, or as plain words.
var answersItself = strings.Fields("git pip pip3 npm apt apt-get sh bash dash zsh ksh ash")

// describesItself answers a first argument of --help or --version.
func (c *call) describesItself() bool {
	if len(c.args) == 0 || c.args[0] != "--help" && c.args[0] != "--version" {
		return false
	}
	switch {
	case slices.Contains(answersItself, c.command) || isBuiltin(c.command):
		return false
	case c.args[0] == "--help":
		c.printf("Usage: %s [OPTION]... [ARG]...\n", c.command)
	case c.command == "curl":
		return false
	default:
		c.println(cmp.Or(versions[c.command], c.command+" (GNU coreutils) 9.1"))
	}
	return true
}

func isBuiltin(name string) bool {
	return slices.Contains(onlyBuiltins, name) || slices.Contains(alsoBuiltins, name)
}

func isSystemFolder(dir string) bool {
	return slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"}, dir)
}

// hasProgram reports whether a program is on the path. One that a script installed is there, but cannot start.
func (m *machine) hasProgram(name string) bool {
	if commandNamed(name) != nil {
		return !slices.Contains(onlyBuiltins, name)
	}
	m.step(len(m.installed) / 16)
	return slices.ContainsFunc(m.installed, func(p installed) bool { return p.name == name })
}

func (m *machine) isProgram(p string) bool {
	dir, name := path.Split(p)
	return strings.HasSuffix(dir, "bin/") && isSystemFolder(path.Clean(dir)) && m.hasProgram(name)
}

// isOwnFile reports whether a path is in the System, or a device, and not one of the simulated programs.
func (sh *shell) isOwnFile(name string) bool {
	p := sh.abs(name)
	sh.settle(p)
	_, err := sh.sys.Stat(p)
	return err == nil || sh.device(p) != nil
}

// scriptOnPath returns the file that a bare name stands for, or nothing.
func (sh *shell) scriptOnPath(name string) string {
	for _, dir := range sh.split(sh.vars["PATH"].String(), ":") {
		file := sh.abs(path.Join(dir, name))
		if !strings.Contains(name, "/") && sh.isOwnFile(file) && !sh.isDir(file) {
			return file
		}
	}
	return ""
}

// which runs which, type, hash and `command -v`.
func (c *call) which() {
	c.parse("*")
	for _, name := range c.args {
		kind, place := c.locate(name)
		switch {
		case kind == "":
			c.missing(name)
		case c.command == "hash":
		case c.has("t"):
			c.println(kind)
		case c.command != "type" || c.has("p") || c.has("P"):
			c.println(place)
		case kind == "file":
			c.printf("%s is %s\n", name, place)
		case kind == "builtin":
			c.printf("%s is a shell builtin\n", name)
		default:
			c.printf("%s is a function\n", name)
		}
	}
}

// locate returns a command's kind, as `type -t` has it, and its path or name.
func (c *call) locate(name string) (kind, place string) {
	switch {
	case c.command != "which" && c.funcs[name] != nil:
		return "function", name
	case c.command != "which" && isBuiltin(name):
		return "builtin", name
	case strings.Contains(name, "/") && c.unaryTest("-f", name):
		return "file", name
	case commandNamed(name) == nil && c.scriptOnPath(name) != "":
		return "file", c.scriptOnPath(name)
	case c.hasProgram(name) || c.rehearsing:
		return "file", "/usr/bin/" + name
	}
	return "", ""
}

func (c *call) missing(name string) {
	if c.command == "hash" || c.command == "type" && len(c.flags) == 0 {
		c.warn("%s: %s: not found", c.command, name)
	}
	c.code = 1
	c.excuse() // a real machine might have it
}
