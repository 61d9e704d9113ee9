package workspace

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quintain/quintain"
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

func gitBranch(c *call, g *gitCommand) (string, error) {
	switch {
	case g.has("--show-current"):
		return c.git.branch + "\n", nil
	case g.has("-d"):
		return c.deleteBranches(g.operands)
	case len(g.operands) == 0 || g.has("-l"):
		listing := ""
		for _, branch := range c.git.branches {
			mark := "  "
			if branch == c.git.branch {
				mark = "* "
			}
			listing += mark + branch + "\n"
		}
		return listing, nil
	case g.has("-m"):
		old, name := c.git.branch, g.operands[len(g.operands)-1]
		if len(g.operands) > 1 {
			old = g.operand(0)
		}
		c.git.renameBranch(old, name)
		return "", nil
	}
	c.git.addBranch(g.operand(0))
	return "", nil
}

func (r *repository) dropBranch(name string) {
	r.branches = slices.DeleteFunc(slices.Clone(r.branches), func(branch string) bool { return branch == name })
}

func (r *repository) renameBranch(old, name string) {
	r.dropBranch(old)
	if slices.Contains(r.made, old) {
		r.addBranch(name)
	} else if !slices.Contains(r.branches, name) {
		r.branches = append(r.branches, name)
	}
	if r.branch == old {
		r.branch = name
	}
}

func (c *call) deleteBranches(names []string) (output string, failure error) {
	for _, name := range names {
		switch {
		case name == c.git.branch:
			failure = gitExit(fmt.Sprintf("error: Cannot delete branch '%s' checked out at '%s'\n", name, c.dir))
		case !slices.Contains(c.git.branches, name):
			failure = gitExit(fmt.Sprintf("error: branch '%s' not found.\n", name))
		default:
			if err := c.rewrite(name, "delete_branch", false); err != nil {
				return output, err
			}
			c.git.dropBranch(name)
			output += "Deleted branch " + name + ".\n"
		}
	}
	return output, failure
}

// gitSwitch runs switch and checkout.
func gitSwitch(c *call, g *gitCommand) (string, error) {
	name := g.operand(0)
	if g.has("-b") && name != "" {
		c.git.addBranch(name)
		c.git.branch = name
		return "Switched to a new branch '" + name + "'\n", nil
	}
	if slices.Contains(c.git.branches, name) && len(g.operands) == 1 && !g.has("--") {
		c.git.branch, g.operands = name, nil
		if g.has("-f") {
			c.unstage(g)
			return "Switched to branch '" + name + "'\n", c.discard(g, &c.git.head)
		}
		return "Switched to branch '" + name + "'\n", nil
	}
	if i, ok := c.git.revision(name); ok && len(g.operands) > 1 || g.has("-f") && name == "" {
		g.operands = g.operands[min(1, len(g.operands)):]
		g.unsimulated = g.unsimulated || i < len(c.git.commits)-1 // only the last commit's files are kept
		c.unstage(g)
		return "", c.discard(g, &c.git.head)
	}
	if name == "" || g.name == "switch" || len(g.covered(c.changed(&cowMap[entry]{}, &c.git.index))) == 0 {
		g.unsimulated = true
		return "", gitExit(fmt.Sprintf("error: pathspec '%s' did not match any file(s) known to git\n", name))
	}
	return "", c.discard(g, &c.git.index)
}

func gitReset(c *call, g *gitCommand) (string, error) {
	r := &c.git
	i, isRevision := r.revision(g.operand(0))
	if isRevision && len(g.operands) > 0 {
		g.operands = g.operands[1:]
	}
	if isRevision && i < len(r.commits)-1 {
		r.commits, r.pushed, r.rewound = slices.Clip(r.commits[:i+1]), min(r.pushed, i+1), true
		g.unsimulated = true // only the last commit's files are kept
	}
	if g.has("--hard") {
		g.operands = nil
	}
	if !g.has("--soft") {
		c.unstage(g)
	}
	if !g.has("--hard") {
		return "", nil
	}
	if err := c.rewrite(r.branch, "hard_reset", false); err != nil {
		return "", err
	}
	if err := c.discard(g, &r.head); err != nil || len(r.commits) == 0 {
		return "", err
	}
	return r.format(len(r.commits)-1, "HEAD is now at %h %s"), nil
}

func (r *repository) tagNames() []string { return slices.Sorted(maps.Keys(r.tags)) }

func gitTag(c *call, g *gitCommand) (string, error) {
	name := g.operand(0)
	switch _, exists := c.git.tags[name]; {
	case name == "" || g.has("-l"):
		return strings.Join(append(c.git.tagNames(), ""), "\n"), nil
	case g.has("-d") && !exists:
		g.unsimulated = true // a real repository has tags
		return "", gitExit(fmt.Sprintf("error: tag '%s' not found.\n", name))
	case g.has("-d"):
		c.git.tags = maps.Clone(c.git.tags)
		delete(c.git.tags, name)
		return "Deleted tag '" + name + "'\n", nil
	}
	message := strings.Join(g.options["-m"], "\n\n")
	c.git.tags = merged(c.git.tags, map[string]string{name: message})
	return "", c.charge("", len(name)+len(message), 0)
}
