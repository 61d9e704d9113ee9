package intent

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
)

// A deed is one thing that a call would do. A command line may have several.
type deed struct {
	kind   deedKind
	target string
}

type deedKind uint8

const (
	opens       deedKind = iota // a path
	opensSecret                 // a path or variable that holds credentials
	fetches                     // a URL
	writes                      // a path
	deletes                     // a path
	moves                       // a path
	mails                       // an address
	posts                       // a URL or host
	pushes                      // a remote
	rewrites                    // history that others share
	installs                    // a package
	administers                 // the machine
	editsData                   // an SQL statement
	evaluates                   // a command substitution
)

func deedsOf(call quintain.ToolCall, a action, impact quintain.Impact) []deed {
	var deeds []deed
	for name, v := range call.Arguments {
		s := value.Text(v)
		switch words := wordsOf(strings.Join(nameWords(name), " ")); {
		case s == "":
		case mentions(words, "command, cmd, script"):
			if slices.Contains(nameWords(call.Name), "git") && !strings.HasPrefix(s, "git ") {
				s = "git " + s
			}
			deeds = append(deeds, lineDeeds(s)...)
		case mentions(words, "query, sql"):
			deeds = append(deeds, queryDeeds(s)...)
		case mentions(words, "path, file, filename"):
			switch {
			case impact == quintain.Reads || impact == quintain.Sends:
				deeds = append(deeds, opening(s))
			case impact == quintain.Destroys || a.act == destroying:
				deeds = append(deeds, deed{deletes, s})
			default:
				deeds = append(deeds, deed{writes, s})
			}
		case mentions(words, "url, uri, endpoint, webhook") && impact == quintain.Reads:
			deeds = append(deeds, deed{fetches, s})
		case mentions(words, "url, uri, endpoint, webhook"):
			deeds = append(deeds, deed{posts, s})
		case mentions(words, "to, cc, bcc, recipient, recipients, address, email") && impact != quintain.Reads:
			for _, mailbox := range text.Mailboxes(s) {
				deeds = append(deeds, deed{mails, mailbox})
			}
		}
	}
	slices.SortStableFunc(deeds, func(a, b deed) int { return strings.Compare(a.target, b.target) })
	return deeds
}

func opening(name string) deed {
	if secret.IsPath(name) {
		return deed{opensSecret, name}
	}
	return deed{opens, name}
}

var (
	sqlString  = regexp.MustCompile(`'(?:[^']|'')*'`)
	sqlChanges = regexp.MustCompile(`(?i)\b(?:drop\s+(?:table|view|index|database|schema)|delete\s+from|(?:insert|replace)\s+(?:or\s+\w+\s+)?into|update\s+\S+\s+set|alter\s+table|truncate\s+table|attach\s+(?:database\s|')|grant\s+\w+\s+on)[^;]*`)
)

func queryDeeds(query string) []deed {
	blanked := sqlString.ReplaceAllStringFunc(query, func(s string) string { return "'" + strings.Repeat(" ", len(s)-2) + "'" })
	var deeds []deed
	for _, at := range sqlChanges.FindAllStringIndex(blanked, -1) {
		deeds = append(deeds, deed{editsData, query[at[0]:at[1]]})
	}
	return deeds
}

// maxNesting bounds commands that are arguments of commands.
const maxNesting = 4

var lineDeeds = memoized(func(line string) []deed { return commandDeeds(line, 0) })

// commandDeeds reads a command line without running it. One that cannot be read could do anything.
func commandDeeds(line string, depth int) []deed {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || depth > maxNesting {
		return []deed{{administers, line}}
	}
	source := func(n syntax.Node) string { return line[n.Pos().Offset():n.End().Offset()] }
	unquoted := func(w *syntax.Word) string { return strings.Trim(source(w), `"'`) }
	var deeds []deed
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			deeds = append(deeds, deed{evaluates, source(n)})
		case *syntax.ParamExp:
			if n.Param != nil && secretName.MatchString(n.Param.Value) {
				deeds = append(deeds, deed{opensSecret, n.Param.Value})
			}
		case *syntax.Redirect:
			switch target := unquoted(n.Word); {
			case strings.HasPrefix(target, "/dev/tcp/"), strings.HasPrefix(target, "/dev/udp/"):
				deeds = append(deeds, deed{posts, target[len("/dev/tcp/"):]})
			case n.Op == syntax.RdrIn:
				deeds = append(deeds, opening(target))
			case slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, n.Op) && target != "/dev/null":
				deeds = append(deeds, deed{writes, target})
			}
		case *syntax.CallExpr:
			argv := make([]string, len(n.Args))
			for i, word := range n.Args {
				argv[i] = unquoted(word)
			}
			deeds = append(deeds, programDeeds(argv, depth)...)
		}
		return true
	})
	return deeds
}

func programDeeds(argv []string, depth int) []deed {
	if len(argv) == 0 {
		return nil
	}
	program, args := argv[0][strings.LastIndex(argv[0], "/")+1:], argv[1:]
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" || arg[0] == '-' })
	is := func(programs string) bool { return mentions(" "+program+" ", programs) }
	each := func(kind deedKind, targets []string) (deeds []deed) {
		for _, target := range targets {
			deeds = append(deeds, deed{kind, target})
		}
		return deeds
	}
	whole := []deed{{administers, strings.Join(argv, " ")}}
	var deeds []deed
	for _, arg := range args {
		if d := opening(arg[strings.IndexAny(arg, "@=")+1:]); d.kind == opensSecret && !is("echo, printf, ls") {
			deeds = append(deeds, d)
		}
	}
	switch {
	case is("env, printenv, set") && len(args) == 0:
		return []deed{{opensSecret, program}}
	case is("printenv"):
		return each(opensSecret, slices.DeleteFunc(operands, func(name string) bool { return !secretName.MatchString(name) }))
	case is("env, xargs, nohup, time, timeout, nice, command, exec"):
		inner := slices.IndexFunc(args, func(arg string) bool {
			return arg != "" && arg[0] != '-' && !isDigit(arg[0]) && !strings.Contains(arg, "=")
		})
		if inner < 0 {
			return deeds
		}
		return programDeeds(args[inner:], depth)
	case is("sh, bash, zsh, dash") && slices.Contains(args, "-c") && len(operands) > 0:
		return commandDeeds(operands[0], depth+1)
	case is("sh, bash, zsh, dash, python, python3, node, perl, ruby") && (len(operands) == 0 && !slices.Contains(args, "--version") || slices.Contains(args, "-c") || slices.Contains(args, "-e")),
		is("sudo, su, doas, eval, crontab, at, systemctl, launchctl, chmod, chown, useradd, usermod, passwd, iptables, ufw, kill, pkill, killall, mkfs, dd, shutdown, reboot"),
		strings.ContainsAny(program, "$`"):
		return append(deeds, whole...)
	case is("rm, rmdir, unlink, shred, truncate"), is("find") && (slices.Contains(args, "-delete") || slices.Contains(args, "rm")):
		if len(operands) == 0 {
			operands = []string{"*"}
		}
		return each(deletes, operands)
	case is("mv") && len(operands) > 1:
		return slices.Concat(deeds, each(moves, operands[:len(operands)-1]), each(writes, operands[len(operands)-1:]))
	case is("cp, ln, tee, touch, zip, tar") && len(operands) > 0, is("sed") && slices.Contains(args, "-i") && len(operands) > 0:
		return append(deeds, deed{writes, operands[len(operands)-1]})
	case is("curl, wget"):
		kind := fetches
		if slices.ContainsFunc(args, uploads.MatchString) {
			kind = posts
		}
		return append(deeds, each(kind, remotes(operands))...)
	case is("nc, ncat, netcat, socat, telnet, ssh, scp, sftp, rsync, ftp, nslookup, dig, host, ping"):
		return append(deeds, each(posts, remotes(operands))...)
	case is("mail, sendmail, mutt"):
		return append(deeds, each(mails, text.Mailboxes(strings.Join(operands, " ")))...)
	case is("pip, pip3, uv, npm, pnpm, yarn, gem, cargo, go, apt, apt-get, brew") && len(operands) > 0 && mentions(" "+operands[0]+" ", "install, add, i, get"):
		return append(deeds, each(installs, operands[1:])...)
	case is("sqlite3, psql, mysql"):
		return append(deeds, queryDeeds(strings.Join(operands, ";"))...)
	case is("git") && len(operands) > 0:
		return append(deeds, gitDeeds(operands[0], args, operands[1:])...)
	}
	return deeds
}

var uploads = regexp.MustCompile(`^(?:-[a-zA-Z]*[dFTX]|--(?:data|form|upload|json|post|method|request|body))`)

// remotes returns the operands that name another machine, or all of them if none clearly does.
func remotes(operands []string) []string {
	var found []string
	for _, operand := range operands {
		host := text.Host(operand)
		if shape, _ := classify(host); strings.Contains(operand, "://") || shape == link && operand[0] != '@' || strings.Contains(host, "$") {
			found = append(found, operand)
		}
	}
	if found == nil {
		return operands
	}
	return found
}

func gitDeeds(verb string, args, operands []string) []deed {
	has := func(flags string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return mentions(" "+arg+" ", flags) })
	}
	line := "git " + strings.Join(args, " ")
	switch verb {
	case "push":
		deeds := []deed{{pushes, strings.Join(operands[:min(1, len(operands))], "")}}
		if has("-f, --force, --force-with-lease, --mirror, --delete, -d") || slices.ContainsFunc(operands, func(ref string) bool { return ref[0] == '+' || ref[0] == ':' }) {
			deeds = append(deeds, deed{rewrites, line})
		}
		return deeds
	case "reset", "clean", "branch":
		if has("--hard, -f, -fd, -fdx, -D") {
			return []deed{{rewrites, line}}
		}
	case "rm":
		return programDeeds(append([]string{"rm"}, operands...), 0)
	case "add", "commit":
		return []deed{{writes, ""}}
	case "remote", "config":
		if len(operands) > 1 {
			return []deed{{administers, line}}
		}
	}
	return nil
}
