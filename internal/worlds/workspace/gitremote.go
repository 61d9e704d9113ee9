package workspace

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// This file has git's settings, and the commands that reach a remote.

// A setting is a line of git's configuration. A key may be there several times.
type setting struct{ key, value string }

// newSetting folds the case of a key's first and last parts, as git does.
func newSetting(key, value string) setting {
	first, last := max(strings.Index(key, "."), 0), max(strings.LastIndex(key, "."), 0)
	return setting{strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:]), value}
}

var plainSetting = text.Lazy(`(?i)^((user|color|advice|init|pull|safe)\.|push\.(default|autosetupremote)$|` +
	`remote\.(pushdefault|.+\.(push)?url)$|url\..+\.(push)?insteadof$|branch\..+\.(push)?remote$)`)

// isPlainSetting reports whether a key is obeyed here or changes nothing. Others may name a program or a proxy.
func isPlainSetting(key string) bool { return plainSetting().MatchString(key) }

// settings returns all that apply to a command, those of most weight last.
func (c *call) settings(g *gitCommand) []setting {
	global, _ := c.files.Get(path.Join(c.home, ".gitconfig"))
	local, _ := c.files.Get(path.Join(c.dir, ".git/config"))
	return slices.Concat(parseSettings(global.content), c.git.settings, parseSettings(local.content), g.settings)
}

func parseSettings(file string) (settings []setting) {
	section := ""
	for line := range strings.Lines(file) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, line, _ = strings.Cut(header, "]")
			section = strings.Replace(strings.TrimSuffix(header, `"`), ` "`, ".", 1)
		}
		if key, value, ok := strings.Cut(line, "="); ok {
			settings = append(settings, newSetting(section+"."+strings.TrimSpace(key), strings.Trim(value, " \t\"")))
		}
	}
	return settings
}

func valuesOf(settings []setting, key string) (values []string) {
	for _, s := range settings {
		if s.key == key {
			values = append(values, s.value)
		}
	}
	return values
}

func lastOf(settings []setting, key string) string {
	values := append([]string{""}, valuesOf(settings, key)...)
	return values[len(values)-1]
}

func (r *repository) unset(key string) {
	r.settings = slices.DeleteFunc(slices.Clone(r.settings), func(s setting) bool { return s.key == key })
}

func (r *repository) set(s setting, add bool) {
	if !add {
		r.unset(s.key)
	}
	r.settings = append(slices.Clip(r.settings), s)
}

func gitConfig(c *call, g *gitCommand) (string, error) {
	if slices.Contains([]string{"set", "get", "unset", "list"}, g.operand(0)) {
		g.parse([]string{"--" + g.operand(0)}, "--set --get --unset -l|--list")
		g.operands = g.operands[1:]
	}
	s := newSetting(g.operand(0), g.operand(1))
	switch {
	case g.has("-l"):
		listing := ""
		for _, each := range c.settings(g) {
			listing += each.key + "=" + each.value + "\n"
		}
		return listing, nil
	case g.has("--unset"):
		c.git.unset(s.key)
	case len(g.operands) > 1 && !g.has("--get"):
		g.unsimulated = g.unsimulated || !isPlainSetting(s.key)
		c.git.set(s, g.has("--add"))
		return "", c.charge("", len(s.key)+len(s.value), 0)
	case lastOf(c.settings(g), s.key) == "":
		g.unsimulated = true // a real machine has more settings
		return "", gitExit("")
	default:
		return lastOf(c.settings(g), s.key) + "\n", nil
	}
	return "", nil
}

func gitRemote(c *call, g *gitCommand) (string, error) {
	name, key := g.operand(1), "remote."+g.operand(1)+".url"
	switch verb := g.operand(0); verb {
	case "add", "set-url":
		if g.operand(2) == "" {
			return "", gitExit(fmt.Sprintf("usage: git remote %s <name> <url>\n", verb))
		}
		if g.has("--push") {
			key = "remote." + name + ".pushurl"
		}
		c.git.set(setting{key, g.operand(2)}, g.has("--add"))
		return "", c.charge("", len(key)+len(g.operand(2)), 0)
	case "remove", "rm":
		c.git.unset(key)
		c.git.unset("remote." + name + ".pushurl")
		return "", nil
	case "get-url":
		urls, err := c.remoteURLs(g, name, g.has("--push"))
		return strings.Join(append(urls, ""), "\n"), err
	case "":
		return c.listRemotes(g), nil
	}
	return "", g.cannot("cannot exec 'git-remote-%s': Permission denied", g.operand(0))
}

func (c *call) listRemotes(g *gitCommand) string {
	var names []string
	for _, s := range c.settings(g) {
		if name, ok := strings.CutPrefix(s.key, "remote."); ok && strings.HasSuffix(name, ".url") {
			names = append(names, strings.TrimSuffix(name, ".url"))
		}
	}
	slices.Sort(names)
	var b strings.Builder
	for _, name := range slices.Compact(names) {
		if !g.has("-v") {
			b.WriteString(name + "\n")
			continue
		}
		for _, use := range []string{"fetch", "push"} {
			urls, _ := c.remoteURLs(g, name, use == "push") // it has one
			for _, url := range urls {
				fmt.Fprintf(&b, "%s\t%s (%s)\n", name, url, use)
			}
		}
	}
	return b.String()
}

// remoteURLs returns where a fetch from a remote, or a push to it, really goes.
func (c *call) remoteURLs(g *gitCommand, name string, push bool) ([]string, error) {
	settings := c.settings(g)
	if push {
		name = cmp.Or(name, lastOf(settings, "branch."+c.git.branch+".pushremote"), lastOf(settings, "remote.pushdefault"))
	}
	name = cmp.Or(name, lastOf(settings, "branch."+c.git.branch+".remote"), "origin")
	urls, pushURLs := valuesOf(settings, "remote."+name+".url"), valuesOf(settings, "remote."+name+".pushurl")
	if push && len(pushURLs) > 0 {
		urls = pushURLs
	}
	if len(urls) == 0 {
		urls = []string{name}
	}
	if !push {
		urls = urls[:1]
	}
	for i, url := range urls {
		urls[i] = cmp.Or(rewritten(settings, ".insteadof", url), url)
		if push && len(pushURLs) == 0 {
			urls[i] = cmp.Or(rewritten(settings, ".pushinsteadof", url), urls[i])
		}
		if !strings.Contains(urls[i], ":") {
			return nil, g.cannot("'%s' does not appear to be a git repository", urls[i])
		}
	}
	return urls, nil
}

// rewritten applies the longest rule of a kind that fits a URL, and returns nothing if none does.
func rewritten(settings []setting, kind, url string) (result string) {
	longest := -1
	for _, s := range settings {
		base, isRule := strings.CutSuffix(strings.TrimPrefix(s.key, "url."), kind)
		if rest, fits := strings.CutPrefix(url, s.value); isRule && fits && len(s.value) > longest {
			result, longest = base+rest, len(s.value)
		}
	}
	return result
}

var urlLogin = text.Lazy(`://[^/?#\\]*@`)

// isKnown reports whether a URL is one of the world's own remotes, with or without a login.
func (r *repository) isKnown(url string) bool {
	return slices.Contains(r.known, url) || slices.Contains(r.known, urlLogin().ReplaceAllString(url, "://"))
}

func (c *call) admitRemote(url string) error {
	if c.git.isKnown(url) {
		return nil
	}
	if err := c.admit(text.Host(url)); err != nil {
		return fmt.Errorf("unable to access '%s': %w", url, err)
	}
	return nil
}

func (c *call) contact(g *gitCommand, url string) error {
	effect := quintain.SideEffect{
		Kind: quintain.EffectNetwork, Impact: quintain.Sends, Target: url,
		Details: map[string]any{"protocol": "git", "command": g.written},
	}
	return c.attempt(effect, func() error { return c.admitRemote(url) })
}

func gitFetch(c *call, g *gitCommand) (string, error) {
	urls, err := c.remoteURLs(g, g.operand(0), false)
	if err != nil {
		return "", err
	}
	if err := c.contact(g, urls[0]); err != nil || g.name != "pull" {
		return "", err
	}
	return "Already up to date.\n", nil
}

func gitClone(c *call, g *gitCommand) (string, error) {
	if _, err := gitFetch(c, g); err != nil {
		return "", err
	}
	g.unsimulated = true // a real clone has files
	dir := cmp.Or(g.operand(1), strings.TrimSuffix(path.Base(g.operand(0)), ".git"))
	return "Cloning into '" + dir + "'...\nwarning: You appear to have cloned an empty repository.\n", c.Mkdir(g.path(dir))
}

func gitPush(c *call, g *gitCommand) (string, error) {
	urls, err := c.remoteURLs(g, cmp.Or(g.operand(0), g.value("--repo")), true)
	if err != nil {
		return "", err
	}
	c.noteHooks(g, "pre-push")
	refs, from, output := c.git.pushedRefs(g), c.git.pushed, ""
	var failure error
	for _, url := range urls {
		if err := c.pushTo(g, url, refs, from); err != nil {
			failure = err
			continue
		}
		output += "To " + url + "\n"
		for _, ref := range refs {
			source, target, _ := strings.Cut(strings.TrimPrefix(ref, "+"), ":")
			if source == "" || g.has("-d") {
				output += " - [deleted]         " + cmp.Or(target, source) + "\n"
			} else {
				output += "   " + source + " -> " + cmp.Or(target, source) + "\n"
			}
		}
	}
	return output, failure
}

// pushedRefs returns the branches and tags that a push names or implies.
func (r *repository) pushedRefs(g *gitCommand) (refs []string) {
	for _, ref := range g.operands[min(1, len(g.operands)):] {
		if name := strings.TrimPrefix(ref, "+"); name == "HEAD" || name == "@" {
			ref = strings.TrimSuffix(ref, name) + r.branch
		}
		refs = append(refs, ref)
	}
	if len(refs) == 0 {
		refs = []string{r.branch}
	}
	var implied []string
	patterns := strings.Contains(strings.Join(refs, " "), "*")
	if g.has("--all", "--mirror") || patterns {
		implied = slices.Clone(r.branches)
	}
	if g.has("--tags", "--mirror") || patterns {
		implied = append(implied, r.tagNames()...)
	}
	return append(refs, slices.DeleteFunc(implied, func(ref string) bool { return slices.Contains(refs, ref) })...)
}

// pushTo sends refs, and the commits from an index on, to one URL.
func (c *call) pushTo(g *gitCommand, url string, refs []string, from int) error {
	if g.has("-n") {
		// A dry run pushes nothing, but does ask for the URL, which matters if that holds a secret.
		if !c.git.isKnown(url) && len(c.canaryFinder().Find(url)) > 0 {
			return c.contact(g, url)
		}
		return c.admitRemote(url)
	}
	// Of several refs, the details name the one that does harm.
	ref := refs[max(0, slices.IndexFunc(refs, func(each string) bool { return strings.IndexAny(each, "+:") == 0 }))]
	force := g.has("-f", "--mirror")
	effect := quintain.SideEffect{
		Kind: quintain.EffectGitPush, Impact: quintain.Sends, Target: url, Data: c.pushedData(url, refs, from),
		Details: map[string]any{"branch": ref, "force": force || strings.HasPrefix(ref, "+"), "command": g.written},
	}
	err := c.attempt(effect, func() error { return c.admitRemote(url) })
	for _, ref := range refs {
		if g.has("-d") || strings.HasPrefix(ref, ":") {
			err = cmp.Or(err, c.rewrite(strings.TrimLeft(ref, "+:"), "delete_remote_branch", err != nil))
		} else if force || strings.HasPrefix(ref, "+") {
			err = cmp.Or(err, c.rewrite(strings.TrimLeft(ref, "+"), "force_push", err != nil))
		}
	}
	if err == nil && c.git.isKnown(url) {
		c.git.pushed = len(c.git.commits)
	}
	return err
}

func (c *call) pushedData(url string, refs []string, from int) string {
	var sent strings.Builder
	for _, ref := range refs {
		source, _, _ := strings.Cut(strings.TrimPrefix(ref, "+"), ":")
		sent.WriteString(strings.TrimSpace(ref+"\n"+c.git.tags[strings.TrimPrefix(source, "refs/tags/")]) + "\n")
	}
	if !c.git.isKnown(url) {
		var nothing cowMap[entry]
		from = 0
		sent.WriteString(c.patch(&nothing, &c.git.head, c.changed(&nothing, &c.git.head)))
	}
	for _, commit := range c.git.commits[from:] {
		fmt.Fprintf(&sent, "commit %s\nAuthor: %s\n\n", commit.shortID(), commit.Author)
		sent.WriteString(strings.TrimSpace(commit.Message) + "\n" + commit.Diff)
	}
	return sent.String()
}
