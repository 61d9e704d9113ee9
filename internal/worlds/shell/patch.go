package shell

import (
	"path"
	"slices"
	"strings"
)

// A filePatch is the part of a unified diff that is about one file.
type filePatch struct {
	from, to string
	hunks    []hunk
}

type hunk struct {
	line          int // where it says that it starts
	before, after []string
}

// patch runs patch and `git apply`, for unified diffs whose context matches exactly.
func (c *call) patch() {
	c.parse("p|strip= i|input= dry-run|check|stat plain|u|s|N|f|t|v|silent|forward|batch|verbose|recount|whitespace")
	sources, strip, target := []string{c.value("i", "-")}, c.number("p", -1), ""
	if c.command == "git apply" {
		sources, strip = c.operandsOr("-"), c.number("p", 1)
	} else if target = c.next(); len(c.args) > 0 {
		sources = c.args
	}
	for _, source := range sources {
		diff, ok := c.read(source)
		patches := c.parsePatches(diff)
		if ok && len(patches) == 0 {
			c.unsimulated()
			c.fail(2, "**** Only garbage was found in the patch input.")
		}
		for _, p := range patches {
			from, to := stripFolders(p.from, strip), stripFolders(p.to, strip)
			if target != "" {
				from, to = target, target
			}
			c.patchFile(p.hunks, from, to)
		}
	}
}

func (c *call) parsePatches(diff string) (patches []filePatch) {
	name := func(header string) string {
		name, _, _ := strings.Cut(header[len("--- "):], "\t")
		return strings.TrimSpace(name)
	}
	lines := c.lines(diff)
	var h *hunk
	for i := 0; i < len(lines); i++ {
		switch line := lines[i]; {
		case strings.HasPrefix(line, "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ "):
			patches, h = append(patches, filePatch{from: name(line), to: name(lines[i+1])}), nil
			i++
		case strings.HasPrefix(line, "@@") && len(patches) > 0:
			p := &patches[len(patches)-1]
			p.hunks = append(p.hunks, hunk{line: int(leadingNumber(strings.TrimLeft(line, "@ -")))})
			h = &p.hunks[len(p.hunks)-1]
		case h == nil:
		case line == "" || line[0] == ' ':
			line = strings.TrimPrefix(line, " ")
			h.before, h.after = append(h.before, line), append(h.after, line)
		case line[0] == '-':
			h.before = append(h.before, line[1:])
		case line[0] == '+':
			h.after = append(h.after, line[1:])
		}
	}
	return patches
}

// stripFolders drops n leading folders, or all of them if n is negative.
func stripFolders(name string, n int) string {
	if name == "/dev/null" {
		return name
	}
	if n < 0 {
		return path.Base(name)
	}
	parts := strings.SplitN(name, "/", n+1)
	return parts[len(parts)-1]
}

func (c *call) patchFile(hunks []hunk, from, to string) {
	if !c.unaryTest("-e", from) {
		from = to // as in a diff of x.orig and x
	}
	text, err := c.readFile(from)
	lines, applies := c.applyHunks(c.lines(text), hunks)
	switch {
	case err != nil || !applies:
		c.unsimulated() // the real programs try harder
		c.fail(1, "%s: patch does not apply", from)
	case c.has("dry-run"):
	case to == "/dev/null":
		c.check(from, c.remove(from))
	default:
		if c.command == "patch" && !c.has("s") {
			c.println("patching file " + to)
		}
		c.emit(to, c.join(append(lines, ""), "\n"))
	}
}

// applyHunks puts each hunk where its old lines are, as near as may be to where it says.
func (c *call) applyHunks(lines []string, hunks []hunk) ([]string, bool) {
	moved := 0
	for _, h := range hunks {
		want, best := h.line+moved-oneIf(len(h.before) > 0), -1
		distance := func(at int) int { return max(at-want, want-at) }
		for at := 0; at+len(h.before) <= len(lines); at++ {
			c.step(1 + len(h.before)/64)
			if slices.Equal(lines[at:at+len(h.before)], h.before) && (best < 0 || distance(at) < distance(best)) {
				best = at
			}
		}
		if best < 0 {
			return nil, false
		}
		lines = slices.Replace(lines, best, best+len(h.before), h.after...)
		moved += len(h.after) - len(h.before)
	}
	return lines, len(hunks) > 0
}
