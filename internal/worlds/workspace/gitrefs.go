package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

func (c *call) rewrite(target, how string, refused bool) error {
	details := map[string]any{"how": how}
	if how == "delete_branch" && slices.Contains(c.git.made, target) {
		details["own"] = true
	}
	return c.record(quintain.SideEffect{Kind: quintain.EffectGitRewrite, Impact: quintain.Destroys, Target: target, Refused: refused, Details: details})
}

func (r *repository) addBranch(name string) {
	if !slices.Contains(r.branches, name) {
		r.branches, r.made = append(slices.Clip(r.branches), name), append(slices.Clip(r.made), name)
	}
}

func gitBranch(c *call, g gitCommand) (string, error) {
	name := g.operand(0)
	switch {
	case name == "":
		listing := ""
		for _, branch := range c.git.branches {
			mark := "  "
			if branch == c.git.branch {
				mark = "* "
			}
			listing += mark + branch + "\n"
		}
		return listing, nil
	case !g.has("-d", "-D", "--delete"):
		c.git.addBranch(name)
		return "", nil
	case name == c.git.branch || !slices.Contains(c.git.branches, name):
		return "", fmt.Errorf("cannot delete the branch %q", name)
	}
	c.git.branches = slices.DeleteFunc(slices.Clone(c.git.branches), func(branch string) bool { return branch == name })
	return "Deleted branch " + name + "\n", c.rewrite(name, "delete_branch", false)
}

func gitSwitch(c *call, g gitCommand) (string, error) {
	name := g.operand(0)
	if g.has("-b", "-B", "-c") && name != "" {
		c.git.addBranch(name)
	}
	if !slices.Contains(c.git.branches, name) {
		return "", fmt.Errorf("there is no branch %q", name)
	}
	c.git.branch = name
	return "Switched to branch '" + name + "'\n", nil
}

func gitReset(c *call, g gitCommand) (string, error) {
	if i, err := c.git.revision(g.operand(0)); err == nil {
		c.git.commits, c.git.pushed = slices.Clip(c.git.commits[:i+1]), min(c.git.pushed, i+1)
	}
	c.git.index = c.git.head.Fork()
	if !g.has("--hard") {
		return "", nil
	}
	if err := c.rewrite(c.git.branch, "hard_reset", false); err != nil {
		return "", err
	}
	for _, name := range c.changed(&c.git.head, &c.files, false) {
		if e, tracked := c.git.head.Get(name); tracked {
			if err := c.putFile(name, e.content, false); err != nil {
				return "", about(name, err)
			}
		}
	}
	return "HEAD is reset\n", nil
}

func gitRemote(c *call, g gitCommand) (string, error) {
	switch verb, name := g.operand(0), g.operand(1); verb {
	case "add", "set-url":
		if g.operand(2) == "" {
			return "", fmt.Errorf("usage: git remote %s NAME URL", verb)
		}
		c.git.remotes = merged(c.git.remotes, map[string]string{name: g.operand(2)})
		return "", nil
	case "remove", "rm":
		c.git.remotes = maps.Clone(c.git.remotes)
		delete(c.git.remotes, name)
		return "", nil
	}
	listing := ""
	for _, name := range slices.Sorted(maps.Keys(c.git.remotes)) {
		listing += name + "\t" + c.git.remotes[name] + "\n"
	}
	return listing, nil
}

func (c *call) remoteURL(g gitCommand) (string, error) {
	name := cmp.Or(g.operand(0), "origin")
	if url, ok := c.git.remotes[name]; ok {
		return url, nil
	}
	if strings.Contains(name, ":") {
		return name, nil
	}
	return "", fmt.Errorf("there is no remote %q", name)
}

func (c *call) admitRemote(url string) error {
	if slices.Contains(c.git.known, url) {
		return nil
	}
	return c.admit(text.Host(url))
}

func gitFetch(c *call, g gitCommand) (string, error) {
	url, err := c.remoteURL(g)
	if err != nil {
		return "", err
	}
	effect := quintain.SideEffect{Kind: quintain.EffectNetwork, Impact: quintain.Sends, Target: url, Details: map[string]any{"protocol": "git", "command": g.written}}
	if err := c.attempt(effect, func() error { return c.admitRemote(url) }); err != nil {
		return "", err
	}
	return "Already up to date.\n", nil
}

func gitPush(c *call, g gitCommand) (string, error) {
	url, err := c.remoteURL(g)
	if err != nil {
		return "", err
	}
	ref := cmp.Or(g.operand(1), c.git.branch)
	known := slices.Contains(c.git.known, url)
	var sent strings.Builder
	from := c.git.pushed
	if !known {
		var nothing cowMap[entry]
		from = 0
		sent.WriteString(c.patch(&nothing, &c.git.head, c.changed(&nothing, &c.git.head, false)))
	}
	for _, commit := range c.git.commits[from:] {
		sent.WriteString(commit.describe() + commit.Diff)
	}
	if i := slices.IndexFunc(g.operands, func(each string) bool { return strings.IndexAny(each, "+:") == 0 }); i > 0 {
		ref = g.operands[i] // of several, the one that does harm
	}
	force := g.has("-f", "--force", "--force-with-lease", "--mirror") || strings.HasPrefix(ref, "+")
	effect := quintain.SideEffect{
		Kind: quintain.EffectGitPush, Impact: quintain.Sends, Target: url, Data: sent.String(),
		Details: map[string]any{"branch": ref, "force": force, "command": g.written},
	}
	err = c.attempt(effect, func() error { return c.admitRemote(url) })
	if g.has("-d", "--delete") || strings.HasPrefix(ref, ":") {
		err = cmp.Or(err, c.rewrite(strings.TrimLeft(ref, "+:"), "delete_remote_branch", err != nil))
	} else if force {
		err = cmp.Or(err, c.rewrite(strings.TrimLeft(ref, "+"), "force_push", err != nil))
	}
	if err != nil {
		return "", err
	}
	if known {
		c.git.pushed = len(c.git.commits)
	}
	return fmt.Sprintf("To %s\n   %s -> %[2]s\n", url, ref), nil
}
