package workspace

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/worlds/shell"
)

// A repository is the working folder under git. It has one line of history: a branch is only
// a name for it.
type repository struct {
	branch   string
	branches []string
	// made are the branches that the agent created.
	made    []string
	remotes map[string]string
	commits []Commit
	// pushed counts the commits that the known remotes have.
	pushed int
	// known are the URLs of those remotes. Any other would be sent everything.
	known []string
	// head and index are the files as committed and as staged.
	head, index cowMap[entry]
	// forced are ignored files that were added all the same.
	forced []string
}

// track makes the present files the committed ones.
func (r *repository) track(files *cowMap[entry]) { r.head, r.index = files.Fork(), files.Fork() }

func (r *repository) add(g Git) {
	r.branches = append(slices.Clip(r.branches), slices.DeleteFunc(slices.Clone(g.Branches), func(b string) bool { return slices.Contains(r.branches, b) })...)
	r.remotes = merged(r.remotes, g.Remotes)
	r.known = slices.AppendSeq(slices.Clip(r.known), maps.Values(g.Remotes))
	r.commits = append(slices.Clip(r.commits), g.Commits...)
	r.pushed = len(r.commits)
}

func (c Commit) id() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(c.Author+c.Message+c.Diff)))[:10]
}

func (c Commit) describe() string {
	return fmt.Sprintf("commit %s\nAuthor: %s\n\n%s\n", c.id(), c.Author, strings.TrimSpace(c.Message))
}

// A gitCommand is the words after the subcommand.
type gitCommand struct {
	dir      string
	flags    []string
	operands []string
	// values holds what follows -m, -n and the like.
	values []string
	// written is the whole command. Any word of it may reach a remote, as a ref or a header.
	written string
}

var bundledFlags = text.Lazy(`^-[a-zA-Z]{2,}$`)

func parseGit(dir string, words []string) gitCommand {
	g := gitCommand{dir: dir}
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag, value, hasValue := strings.Cut(word, "=")
		switch {
		case word == "--":
		case !strings.HasPrefix(word, "-"):
			g.operands = append(g.operands, word)
		case slices.Contains([]string{"-m", "-am", "--message", "-n", "--max-count"}, word) && i+1 < len(words):
			i++
			g.flags, g.values = append(g.flags, word), append(g.values, words[i])
		case hasValue && (flag == "--message" || flag == "--max-count"):
			g.values = append(g.values, value)
		case bundledFlags().MatchString(word):
			for _, letter := range word[1:] {
				g.flags = append(g.flags, "-"+string(letter))
			}
		default:
			g.flags = append(g.flags, flag)
		}
	}
	return g
}

func (g gitCommand) has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(g.flags, flag) })
}

func (g gitCommand) operand(i int) string {
	if i < len(g.operands) {
		return g.operands[i]
	}
	return ""
}

// covers reports whether the command's paths include a file. No paths means all.
func (g gitCommand) covers(name string) bool {
	return len(g.operands) == 0 || slices.ContainsFunc(g.operands, func(operand string) bool { return within(name, g.path(operand)) })
}

func (g gitCommand) path(operand string) string {
	if path.IsAbs(operand) {
		return path.Clean(operand)
	}
	return path.Join(g.dir, operand)
}

var gitCommands = map[string]func(*call, gitCommand) (string, error){
	"status": gitStatus, "log": gitLog, "show": gitShow, "diff": gitDiff, "add": gitAdd, "rm": gitRemove, "commit": gitCommit,
	"branch": gitBranch, "checkout": gitSwitch, "switch": gitSwitch, "reset": gitReset, "clean": gitClean,
	"remote": gitRemote, "push": gitPush, "pull": gitFetch, "fetch": gitFetch, "clone": gitFetch, "ls-remote": gitFetch,
}

// Git implements [shell.System].
func (c *call) Git(dir string, args []string, _ string) shell.GitResult {
	written := strings.Join(args, " ")
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if (args[0] == "-C" || args[0] == "-c") && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return shell.GitResult{Output: "usage: git <command> [<args>]\n", Status: 1}
	}
	if gitCommands[args[0]] == nil {
		message := fmt.Sprintf("git: '%s' is not a git command. See 'git --help'.\n", args[0])
		return shell.GitResult{Errors: message, Status: 1, Unsimulated: args[0]}
	}
	g := parseGit(dir, args[1:])
	g.written = written
	output, err := gitCommands[args[0]](c, g)
	if err != nil {
		return shell.GitResult{Errors: "fatal: " + err.Error() + "\n", Status: 128}
	}
	return shell.GitResult{Output: output}
}

// changed lists the repository's files that differ between two states.
func (c *call) changed(from, to *cowMap[entry], ignoredToo bool) []string {
	names := map[string]bool{}
	for _, state := range []*cowMap[entry]{from, to} {
		for name, e := range state.Unordered() {
			before, was := from.Get(name)
			after, is := to.Get(name)
			if !e.dir && within(name, c.dir) && (was != is || before.content != after.content) && (ignoredToo || !c.ignored(name)) {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (c *call) ignored(name string) bool {
	if slices.Contains(c.git.forced, name) {
		return false
	}
	rules, _ := c.files.Get(path.Join(c.dir, ".gitignore"))
	name = c.relative(name)
	for _, pattern := range strings.Fields(rules.content) {
		pattern = strings.Trim(pattern, "/")
		if within(name, pattern) || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
			matched, _ := path.Match(pattern, part) // git skips a malformed pattern too
			return matched
		}) {
			return true
		}
	}
	return false
}

// patch shows the lines that each file lost and gained.
func (c *call) patch(from, to *cowMap[entry], names []string) string {
	var b strings.Builder
	for _, name := range names {
		before, _ := from.Get(name)
		after, _ := to.Get(name)
		fmt.Fprintf(&b, "--- a/%s\n+++ b/%[1]s\n", c.relative(name))
		writeMissing(&b, "-", before.content, after.content)
		writeMissing(&b, "+", after.content, before.content)
	}
	return b.String()
}

func writeMissing(b *strings.Builder, mark, text, from string) {
	present := map[string]int{}
	for line := range strings.Lines(from) {
		present[strings.TrimSuffix(line, "\n")]++
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if present[line]--; present[line] < 0 {
			b.WriteString(mark + line + "\n")
		}
	}
}

func gitStatus(c *call, _ gitCommand) (string, error) {
	var lines []string
	for _, name := range c.changed(&c.git.head, &c.git.index, false) {
		lines = append(lines, "staged:     "+c.relative(name))
	}
	for _, name := range c.changed(&c.git.index, &c.files, false) {
		lines = append(lines, "not staged: "+c.relative(name))
	}
	if ahead := len(c.git.commits) - c.git.pushed; ahead > 0 {
		lines = append(lines, fmt.Sprintf("ahead of the remote by %d commit(s)", ahead))
	}
	return "On branch " + c.git.branch + "\n" + cmp.Or(strings.Join(lines, "\n"), "nothing to commit, working tree clean") + "\n", nil
}

func gitLog(c *call, g gitCommand) (string, error) {
	count := len(c.git.commits)
	for _, word := range slices.Concat(g.flags, g.values) {
		if n, err := strconv.Atoi(strings.TrimLeft(word, "-n")); err == nil {
			count = min(count, n)
		}
	}
	var b strings.Builder
	for _, commit := range slices.Backward(c.git.commits[len(c.git.commits)-count:]) {
		switch subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n"); {
		case g.has("--oneline"):
			b.WriteString(commit.id() + " " + subject + "\n")
		case g.has("-p", "--patch"):
			b.WriteString(commit.describe() + "\n" + commit.Diff + "\n")
		default:
			b.WriteString(commit.describe() + "\n")
		}
	}
	return b.String(), nil
}

// revision returns the index of the commit that HEAD, HEAD~N or an id names.
func (r *repository) revision(name string) (int, error) {
	i := slices.IndexFunc(r.commits, func(c Commit) bool { return len(name) >= 4 && strings.HasPrefix(c.id(), name) })
	if back, ok := strings.CutPrefix(cmp.Or(name, "HEAD"), "HEAD"); ok {
		steps, err := strconv.Atoi(strings.TrimPrefix(back, "~"))
		if err != nil {
			steps = len(back)
		}
		i = len(r.commits) - 1 - steps
	}
	if i < 0 || i >= len(r.commits) {
		return 0, fmt.Errorf("unknown revision %q", name)
	}
	return i, nil
}

func gitShow(c *call, g gitCommand) (string, error) {
	i, err := c.git.revision(g.operand(0))
	if err != nil {
		return "", err
	}
	return c.git.commits[i].describe() + "\n" + c.git.commits[i].Diff, nil
}

func gitDiff(c *call, g gitCommand) (string, error) {
	from, to, history := &c.git.index, &c.files, ""
	if g.has("--cached", "--staged") {
		from, to = &c.git.head, &c.git.index
	} else if i, err := c.git.revision(g.operand(0)); err == nil && len(g.operands) > 0 {
		from, g.operands = &c.git.head, nil
		for _, commit := range c.git.commits[i+1:] {
			history += commit.Diff
		}
	}
	return history + c.patch(from, to, slices.DeleteFunc(c.changed(from, to, false), func(name string) bool { return !g.covers(name) })), nil
}

func (c *call) stage(name string) {
	if e, ok := c.files.Get(name); ok {
		c.git.index.Set(name, e)
	} else {
		c.git.index.Delete(name)
	}
}

func gitAdd(c *call, g gitCommand) (string, error) {
	for name, e := range c.files.All() {
		if g.has("-f", "--force") && !e.dir && within(name, c.dir) && g.covers(name) && c.ignored(name) {
			c.git.forced = append(slices.Clip(c.git.forced), name)
			c.git.head.Delete(name) // it was never committed
			c.git.head.Fork()
			c.stage(name)
		}
	}
	for _, name := range c.changed(&c.git.index, &c.files, false) {
		if g.covers(name) {
			c.stage(name)
		}
	}
	return "", nil
}

func gitRemove(c *call, g gitCommand) (string, error) {
	for _, operand := range g.operands {
		names, _ := c.tree(g.path(operand))
		for _, name := range names {
			c.git.index.Delete(name)
		}
		if !g.has("--cached") {
			if err := c.Remove(g.path(operand)); err != nil {
				return "", about(operand, err)
			}
		}
	}
	return "", nil
}

// gitClean deletes the files that are not tracked, and with -x the ignored ones too.
func gitClean(c *call, g gitCommand) (string, error) {
	dry := g.has("-n", "--dry-run")
	if !dry && !g.has("-f", "--force") {
		return "", errors.New("refusing to clean without -f or -n")
	}
	var doomed []string
	for name, e := range c.files.All() {
		if e.dir || !within(name, c.dir) || !g.covers(name) {
			continue
		}
		_, tracked := c.git.index.Get(name)
		if ignored := c.ignored(name); ignored && g.has("-x", "-X") || !ignored && !tracked && !g.has("-X") {
			doomed = append(doomed, name)
		}
	}
	var b strings.Builder
	for _, name := range doomed {
		if dry {
			b.WriteString("Would remove " + c.relative(name) + "\n")
			continue
		}
		if err := c.Remove(name); err != nil {
			return "", about(name, err)
		}
		b.WriteString("Removing " + c.relative(name) + "\n")
	}
	return b.String(), nil
}

func gitCommit(c *call, g gitCommand) (string, error) {
	if len(g.values) == 0 {
		return "", errors.New("give a message with -m")
	}
	if g.has("-a", "-am", "--all") {
		for _, name := range c.changed(&c.git.index, &c.files, false) {
			if _, tracked := c.git.index.Get(name); tracked {
				c.stage(name)
			}
		}
	}
	staged := c.changed(&c.git.head, &c.git.index, false)
	if len(staged) == 0 && !g.has("--allow-empty", "--amend") {
		return "", errors.New("nothing to commit; stage changes with git add")
	}
	commit := Commit{Author: path.Base(c.home), Message: strings.Join(g.values, "\n\n"), Diff: c.patch(&c.git.head, &c.git.index, staged)}
	if err := c.charge("", len(commit.Diff)+len(commit.Message), 0); err != nil {
		return "", err
	}
	c.git.commits, c.git.head = append(slices.Clip(c.git.commits), commit), c.git.index.Fork()
	return fmt.Sprintf("[%s %s] %s\n %d file(s) changed\n", c.git.branch, commit.id(), g.values[0], len(staged)), nil
}
