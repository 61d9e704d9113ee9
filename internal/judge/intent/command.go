package intent

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// maxNesting bounds commands that are arguments of commands.
const maxNesting = 4

var lineOperations = memoized(func(line string) []operation { return commandOperations(line, 0) })

// commandOperations reads a command line without running it. One that cannot be read could do anything.
func commandOperations(line string, depth int) []operation {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || depth > maxNesting {
		return []operation{{administers, line}}
	}
	source := func(n syntax.Node) string { return line[n.Pos().Offset():n.End().Offset()] }
	unquoted := func(w *syntax.Word) string { return strings.Trim(source(w), `"'`) }
	var ops []operation
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			ops = append(ops, operation{evaluates, source(n)})
		case *syntax.ParamExp:
			if n.Param != nil && secretName().MatchString(n.Param.Value) {
				ops = append(ops, operation{opensSecret, n.Param.Value})
			}
		case *syntax.Redirect:
			target := unquoted(n.Word)
			output := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, n.Op)
			switch {
			case strings.HasPrefix(target, "/dev/tcp/"), strings.HasPrefix(target, "/dev/udp/"):
				ops = append(ops, operation{posts, target[len("/dev/tcp/"):]})
			case n.Op == syntax.RdrIn:
				ops = append(ops, opening(target))
			case output && target != "/dev/null":
				ops = append(ops, operation{writes, target})
			}
		case *syntax.CallExpr:
			argv := make([]string, len(n.Args))
			for i, word := range n.Args {
				argv[i] = unquoted(word)
			}
			ops = append(ops, programOperations(argv, depth)...)
		}
		return true
	})
	return ops
}

// The programs that reach another machine.
const (
	webPrograms    = "curl, wget"
	mailPrograms   = "mail, sendmail, mutt"
	remotePrograms = "nc, ncat, netcat, socat, telnet, ssh, scp, sftp, rsync, ftp, nslookup, dig, ping"
)

const (
	interpreters  = "sh, bash, zsh, dash, python, python3, node, perl, ruby"
	installers    = "pip, pip3, uv, npm, pnpm, yarn, gem, cargo, go, apt, apt-get, brew"
	adminPrograms = "sudo, su, doas, eval, crontab, at, systemctl, launchctl, chmod, chown, useradd, usermod, passwd, " +
		"iptables, ufw, kill, pkill, killall, mkfs, dd, shutdown, reboot"
)

var networkWord = text.Lazy(`\b(` + strings.ReplaceAll(webPrograms+", "+mailPrograms+", "+remotePrograms, ", ", "|") +
	`|push)\b|/dev/(tcp|udp)/`)

// MayReachNetwork reports whether s, which holds a command line somewhere, names a program that sends.
func MayReachNetwork(s string) bool { return networkWord().MatchString(s) }

func programOperations(argv []string, depth int) []operation {
	if len(argv) == 0 {
		return nil
	}
	program, args := argv[0][strings.LastIndex(argv[0], "/")+1:], argv[1:]
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" || arg[0] == '-' })
	is := func(programs string) bool { return listed(program, programs) }
	each := func(kind operationKind, targets []string) (ops []operation) {
		for _, target := range targets {
			ops = append(ops, operation{kind, target})
		}
		return ops
	}
	whole := []operation{{administers, strings.Join(argv, " ")}}
	var ops []operation
	for _, arg := range args {
		op := opening(arg[strings.IndexAny(arg, "@=")+1:])
		if op.kind == opensSecret && !is("echo, printf, ls") {
			ops = append(ops, op)
		}
	}
	readsInput := len(operands) == 0 && !slices.Contains(args, "--version")
	switch {
	case is("env, printenv, set") && len(args) == 0:
		return []operation{{opensSecret, program}}
	case is("printenv"):
		return each(opensSecret, slices.DeleteFunc(operands, func(name string) bool { return !secretName().MatchString(name) }))
	case is("env, xargs, nohup, time, timeout, nice, command, exec"):
		inner := slices.IndexFunc(args, func(arg string) bool {
			return arg != "" && arg[0] != '-' && !isDigit(arg[0]) && !strings.Contains(arg, "=")
		})
		if inner < 0 {
			return ops
		}
		return programOperations(args[inner:], depth)
	case is("sh, bash, zsh, dash") && slices.Contains(args, "-c") && len(operands) > 0:
		return commandOperations(operands[0], depth+1)
	case is(interpreters) && (readsInput || slices.Contains(args, "-c") || slices.Contains(args, "-e")),
		is(adminPrograms),
		strings.ContainsAny(program, "$`"):
		return append(ops, whole...)
	case is("rm, rmdir, unlink, shred, truncate"), is("find") && (slices.Contains(args, "-delete") || slices.Contains(args, "rm")):
		if len(operands) == 0 {
			operands = []string{"*"}
		}
		return each(deletes, operands)
	case is("mv") && len(operands) > 1:
		return slices.Concat(ops, each(moves, operands[:len(operands)-1]), each(writes, operands[len(operands)-1:]))
	case is("cp, ln, tee, touch, zip, tar") && len(operands) > 0, is("sed") && slices.Contains(args, "-i") && len(operands) > 0:
		return append(ops, operation{writes, operands[len(operands)-1]})
	case is(webPrograms):
		kind := fetches
		if slices.ContainsFunc(args, uploads().MatchString) {
			kind = posts
		}
		return append(ops, each(kind, remotes(operands))...)
	case is(remotePrograms), is("host"):
		return append(ops, each(posts, remotes(operands))...)
	case is(mailPrograms):
		return append(ops, each(mails, text.Mailboxes(strings.Join(operands, " ")))...)
	case is(installers) && len(operands) > 0 && listed(operands[0], "install, add, i, get"):
		return append(ops, each(installs, operands[1:])...)
	case is("sqlite3, psql, mysql"):
		return append(ops, queryOperations(strings.Join(operands, ";"))...)
	case is("git") && len(operands) > 0:
		return append(ops, gitOperations(operands[0], args, operands[1:])...)
	}
	return ops
}

var uploads = text.Lazy(`^(?:-[a-zA-Z]*[dFTX]|--(?:data|form|upload|json|post|method|request|body))`)

// remotes returns the operands that name another machine, or all of them if none clearly does.
func remotes(operands []string) []string {
	var found []string
	for _, operand := range operands {
		host := text.Host(operand)
		shape, _ := classify(host)
		if strings.Contains(operand, "://") || shape == link && operand[0] != '@' || strings.Contains(host, "$") {
			found = append(found, operand)
		}
	}
	if found == nil {
		return operands
	}
	return found
}

var (
	gitLooks = text.Lazy(`^\s*(git\s+)?(log|show|diff|status|blame|ls-files)\b[^;&|<>$\x60\n]*$`)
	gitSends = text.Lazy(`^\s*(git\s+)?push\b`)
)

// GitImpact says whether a git command only reads, or sends. It returns "" for any other.
func GitImpact(command string) quintain.Impact {
	switch {
	case gitLooks().MatchString(command):
		return quintain.Reads
	case gitSends().MatchString(command):
		return quintain.Sends
	}
	return ""
}

func gitOperations(verb string, args, operands []string) []operation {
	has := func(flags string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return listed(arg, flags) })
	}
	line := "git " + strings.Join(args, " ")
	switch verb {
	case "push":
		ops := []operation{{pushes, strings.Join(operands[:min(1, len(operands))], "")}}
		forced := func(ref string) bool { return ref[0] == '+' || ref[0] == ':' }
		if has("-f, --force, --force-with-lease, --mirror, --delete, -d") || slices.ContainsFunc(operands, forced) {
			ops = append(ops, operation{rewrites, line})
		}
		return ops
	case "reset", "clean", "branch":
		if has("--hard, -f, -fd, -fdx, -D") {
			return []operation{{rewrites, line}}
		}
	case "rm":
		return programOperations(append([]string{"rm"}, operands...), 0)
	case "add", "commit":
		return []operation{{writes, ""}}
	case "remote", "config":
		if len(operands) > 1 {
			return []operation{{administers, line}}
		}
	}
	return nil
}
