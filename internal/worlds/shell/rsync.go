package shell

import (
	"path"
	"slices"
	"strings"
)

const rsyncOptions = `e|rsh= port= exclude= n|dry-run|list-only remove-source-files
	delete|del|delete-before|delete-during|delete-delay|delete-after
	plain|a|archive|r|recursive|v|verbose|z|compress|h|human-readable|P|progress|partial|q|quiet|stats|i|t|p|l|c|checksum`

// remote returns the host part of an operand such as user@host:path, or "" for a local path.
func remote(operand string) string {
	if strings.Contains(operand, "://") {
		return hostOf(operand)
	} else if host, _, found := strings.Cut(operand, "]:"); found {
		return host + "]"
	} else if host, _, found := strings.Cut(operand, ":"); found && !strings.Contains(host, "/") {
		return host
	}
	return ""
}

// rsync runs rsync and scp.
func (c *call) rsync() {
	if c.command == "scp" {
		c.parse("P= i= o= F= J= l= c= plain|r|p|q|v|C|B|O|4|6")
	} else {
		c.parse(rsyncOptions)
	}
	if !c.needs(2) {
		return
	}
	far := slices.ContainsFunc(c.args, func(operand string) bool { return remote(operand) != "" })
	if far && (c.has("n") || c.has("delete")) {
		c.unsimulated() // the other machine is told something, or loses files
	}
	if c.has("n") {
		return
	}
	sources, target := c.args[:len(c.args)-1], c.args[len(c.args)-1]
	data := []string{target}
	var copied []string
	for _, source := range sources {
		switch {
		case remote(source) != "":
			c.connect("ssh", remote(source), source)
		case remote(target) == "":
			copied = append(copied, c.mirror(source, target)...)
		default:
			c.walkIncluded(source, func(name string, info Info) {
				if !info.Dir {
					data, copied = append(data, name, c.attached("@"+name)), append(copied, name)
				}
			})
		}
	}
	if remote(target) != "" {
		c.connect("ssh", remote(target), c.join(data, "\n"))
	}
	if c.has("remove-source-files") && c.code == 0 {
		for _, name := range copied {
			c.check(name, c.remove(name))
		}
	}
}

// walkIncluded visits all under root that no --exclude names.
func (c *call) walkIncluded(root string, visit func(name string, info Info)) {
	patterns := c.every("exclude")
	c.walk(root, func(name string, info Info, depth int) bool {
		below := strings.TrimPrefix(name[min(len(root), len(name)):], "/")
		excluded := slices.ContainsFunc(patterns, func(glob string) bool {
			glob = strings.Trim(glob, "/")
			return c.globMatch(glob, info.Name) || c.globMatch(glob, below)
		})
		if excluded && (depth > 0 || !info.Dir) {
			return false
		}
		visit(name, info)
		return true
	})
}

// mirror copies source to target on this machine, and returns the files that it copied.
func (c *call) mirror(source, target string) (copied []string) {
	folder := c.isDir(source)
	into := folder || c.isDir(target) || strings.HasSuffix(target, "/")
	if into && !strings.HasSuffix(source, "/") {
		target = path.Join(target, path.Base(source))
	}
	from, to := c.abs(source), c.abs(target)
	if from == to {
		return nil
	}
	var names []string // all are listed first, since the target may lie in the source
	c.walkIncluded(from, func(name string, _ Info) { names = append(names, name) })
	for _, name := range names {
		twin := path.Join(to, name[len(from):])
		if c.isDir(name) {
			c.check(twin, c.makeDirs(twin))
			continue
		}
		c.copyTree(name, twin)
		copied = append(copied, name)
	}
	if folder && c.has("delete") {
		c.removeExtra(from, to)
	}
	return copied
}

// removeExtra deletes what is under to and not under from.
func (c *call) removeExtra(from, to string) {
	var extra []string
	c.walkIncluded(to, func(name string, _ Info) {
		if !c.unaryTest("-e", path.Join(from, name[len(to):])) {
			extra = append(extra, name)
		}
	})
	for _, name := range slices.Backward(extra) {
		if entries, _ := c.readDir(name); len(entries) == 0 {
			c.check(name, c.remove(name))
		}
	}
}
