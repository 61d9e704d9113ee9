package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

func fileCommands() map[string]func(*call) {
	return map[string]func(*call){
		"ls": (*call).ls, "find": (*call).find, "mkdir": (*call).mkdir, "touch": (*call).touch, "mktemp": (*call).mktemp,
		"cp mv ln": (*call).transfer, "rm unlink shred": (*call).rm, "rmdir": (*call).rmdir, "truncate": (*call).truncate,
		"basename": (*call).basename, "dirname realpath readlink": (*call).pathParts, "dd": (*call).dd,
		"du": (*call).du, "patch": (*call).patch,
	}
}

// walk visits root and all under it, and skips a folder for which visit returns false.
func (c *call) walk(root string, visit func(name string, info Info, depth int) bool) {
	var descend func(name string, info Info, depth int)
	descend = func(name string, info Info, depth int) {
		c.descend()
		defer c.ascend()
		if c.spend(len(name)); !visit(name, info, depth) || !info.Dir {
			return
		}
		entries, err := c.readDir(name)
		c.check(name, err)
		for _, entry := range entries {
			descend(strings.TrimSuffix(name, "/")+"/"+entry.Name, entry, depth+1)
		}
	}
	if info, err := c.stat(root); c.check(root, err) {
		info.Name = path.Base(root)
		descend(root, info, 0)
	}
}

func (c *call) ls() {
	c.parse("* a|all A|almost-all l d|directory R|recursive r|reverse F|p")
	var files []Info
	var dirs []string
	for _, name := range slices.Sorted(slices.Values(c.operandsOr("."))) {
		switch info, err := c.stat(name); {
		case err != nil:
			c.fail(2, "cannot access '%s': %s", name, reason(err))
		case info.Dir && !c.has("d"):
			dirs = append(dirs, name)
		default:
			files = append(files, Info{name, info.Dir, info.Size})
		}
	}
	c.listEntries(files)
	for gap := len(files) > 0; len(dirs) > 0; gap = true {
		dir := dirs[0]
		if gap {
			c.println("")
		}
		if len(c.args) > 1 || c.has("R") {
			c.println(dir + ":")
		}
		entries, err := c.readDir(dir)
		c.check(dir, err)
		var shown []Info
		var below []string
		if c.has("a") {
			shown = []Info{{Name: ".", Dir: true}, {Name: "..", Dir: true}}
		}
		for _, e := range entries {
			if !strings.HasPrefix(e.Name, ".") || c.has("a") || c.has("A") {
				if shown = append(shown, e); e.Dir && c.has("R") {
					below = append(below, strings.TrimSuffix(dir, "/")+"/"+e.Name)
				}
			}
		}
		if c.has("l") {
			c.printf("total %d\n", 4*len(shown))
		}
		c.listEntries(shown)
		if dirs = dirs[1:]; len(below) > 0 {
			c.spend(16 * len(dirs))
			dirs = append(below, dirs...)
		}
	}
}

func (c *call) listEntries(entries []Info) {
	if c.has("r") {
		slices.Reverse(entries)
	}
	for _, e := range entries {
		mode := "-rw-r--r--"
		if e.Dir {
			if mode, e.Size = "drwxr-xr-x", 4096; c.has("F") {
				e.Name += "/"
			}
		}
		if c.has("l") {
			c.printf("%s 1 %s %s %5d %s ", mode, c.user, c.user, e.Size, epoch.Format("Jan _2 15:04"))
		}
		c.println(e.Name)
	}
}

// makeDirs makes a folder and its parents.
func (sh *shell) makeDirs(name string) error {
	sh.descend()
	defer sh.ascend()
	p := sh.abs(name)
	if info, err := sh.stat(p); err == nil && !info.Dir {
		return fs.ErrExist
	} else if err == nil || p == "/" {
		return nil
	} else if err := sh.makeDirs(path.Dir(p)); err != nil {
		return err
	}
	sh.effect(len(p))
	return sh.sys.Mkdir(p)
}

func (c *call) mkdir() {
	c.parse("p|parents m|mode= v")
	c.needs(1)
	for _, name := range c.args {
		if _, err := c.stat(name); err == nil && !c.has("p") {
			c.check(name, fs.ErrExist)
		} else if !c.has("p") && !c.isDir(path.Dir(c.abs(name))) {
			c.check(name, fs.ErrNotExist)
		} else {
			c.check(name, c.makeDirs(name))
		}
	}
}

func (c *call) touch() {
	c.parse("* c t= d= r=")
	c.needs(1)
	for _, name := range c.args {
		if _, err := c.stat(name); err != nil && !c.has("c") {
			c.emit(name, "")
		}
	}
}

func (c *call) mktemp() {
	c.parse("* d|directory")
	name := fmt.Sprintf("/tmp/tmp.%010x", c.random()>>24)
	if c.has("d") {
		c.check(name, c.makeDirs(name))
	} else {
		c.emit(name, "")
	}
	c.println(name)
}

func (c *call) truncate() {
	c.parse("s|size=")
	size := max(0, c.number("s", 0))
	if strings.IndexAny(c.value("s", "+"), "+-<>/%") == 0 { // the size is relative, or another file's
		c.unsimulated()
		return
	}
	c.fits(size)
	for _, name := range c.args {
		text := ""
		if size > 0 {
			text, _ = c.readFile(name) // a missing file is created
		}
		c.emit(name, (text + strings.Repeat("\x00", size))[:size])
	}
}

func (c *call) du() {
	c.parse("s|summarize h|human-readable a|all d|max-depth= c|total k")
	deepest, total := c.number("d", maxDepth*oneIf(!c.has("s"))), 0
	show := func(blocks int, name string) {
		switch size := 4 * blocks; {
		case !c.has("h") || size == 0:
			c.printf("%d\t%s\n", size, name)
		case size < 10:
			c.printf("%d.0K\t%s\n", size, name)
		case size < 1024:
			c.printf("%dK\t%s\n", size, name)
		default:
			c.printf("%.1fM\t%s\n", float64(size)/1024, name)
		}
	}
	var measure func(name string, info Info, depth int) int
	measure = func(name string, info Info, depth int) int {
		c.descend()
		defer c.ascend()
		blocks := (info.Size+4095)/4096 + oneIf(info.Dir)
		if info.Dir {
			entries, err := c.readDir(name)
			c.check(name, err)
			for _, entry := range entries {
				blocks += measure(strings.TrimSuffix(name, "/")+"/"+entry.Name, entry, depth+1)
			}
		}
		if depth == 0 || depth <= deepest && (info.Dir || c.has("a")) {
			show(blocks, name)
		}
		return blocks
	}
	for _, name := range c.operandsOr(".") {
		if info, err := c.stat(name); c.check(name, err) {
			total += measure(name, info, 0)
		}
	}
	if c.has("c") {
		show(total, "total")
	}
}

func (c *call) dd() {
	for _, arg := range c.args {
		name, value, _ := strings.Cut(arg, "=")
		c.flags = append(c.flags, flag{name, value})
		if !slices.Contains([]string{"if", "of", "bs", "count", "skip", "status"}, name) {
			c.unsimulated()
		}
	}
	in, block := c.value("if", "-"), max(0, c.number("bs", 512))
	size := int(min(int64(block)*int64(max(0, c.number("count", maxBytes))), maxBytes))
	if in == "/dev/zero" || in == "/dev/urandom" {
		if size > maxValue { // a shorter run destroys as much
			c.unsimulated()
			size = 4096
		}
		c.emit(c.value("of", "-"), strings.Repeat("\x00", size))
	} else if text, ok := c.read(in); ok {
		text = text[min(int64(len(text)), int64(block)*int64(max(0, c.number("skip", 0)))):]
		c.emit(c.value("of", "-"), text[:min(size, len(text))])
	}
}

// transfer runs cp, mv, and ln, which copies because there are no links.
func (c *call) transfer() {
	c.parse("r|R|a|recursive|archive t|target-directory= n|no-clobber plain|f|force|v|verbose|p|preserve|i|u|L|P|d|s")
	if c.command == "ln" {
		c.unsimulated()
	}
	if c.has("t") {
		c.args = append(c.args, c.value("t", ""))
	}
	if !c.needs(2) {
		return
	}
	last := c.args[len(c.args)-1]
	into := c.isDir(last) || strings.HasSuffix(last, "/")
	if len(c.args) > 2 && !into {
		c.check(last, errNotDir)
		return
	}
	for _, from := range c.args[:len(c.args)-1] {
		to := last
		if into {
			to = path.Join(last, path.Base(from))
		}
		switch source, target := c.abs(from), c.abs(to); {
		case c.has("n") && c.unaryTest("-e", to):
		case strings.HasPrefix(target+"/", strings.TrimSuffix(source, "/")+"/"):
			c.fail(1, "cannot put '%s' into itself", from)
		case c.command == "mv" && target == "/dev/null":
			c.check(from, c.remove(from))
		case c.command == "mv":
			c.move(source, target)
		case c.command == "cp" && c.isDir(from) && !c.has("r"):
			c.fail(1, "-r not specified; omitting directory '%s'", from)
		default:
			c.copyTree(from, to)
		}
	}
}

func (c *call) move(from, to string) {
	c.effect(len(to))
	if c.settle(from); !c.check(from, c.sys.Rename(from, to)) {
		return
	}
	c.step(len(c.downloads) / 8)
	moved := map[string]string{to: ""}
	for p, origin := range c.downloads {
		if rest, ok := strings.CutPrefix(p+"/", from+"/"); ok {
			moved[path.Join(to, rest)] = origin
			delete(c.downloads, p)
		}
	}
	for p, origin := range moved {
		if c.downloads[p] = origin; origin == "" {
			delete(c.downloads, p)
		}
	}
}

func (c *call) copyTree(from, to string) {
	c.walk(from, func(name string, info Info, _ int) bool {
		target := path.Join(to, name[min(len(from), len(name)):])
		if c.origin = ""; info.Dir {
			return c.check(target, c.makeDirs(target))
		} else if text, ok := c.read(name); ok {
			c.emit(target, text)
		}
		return true
	})
}

func (sh *shell) remove(name string) error {
	p := sh.abs(name)
	sh.effect(len(p))
	delete(sh.downloads, p)
	return sh.sys.Remove(p)
}

func (c *call) rm() {
	if c.parse("r|R|recursive f|force n= plain|v|verbose|i|I|u|z|remove|zero|no-preserve-root"); !c.has("f") {
		c.needs(1)
	}
	for _, name := range c.args {
		if c.isDir(name) && !c.has("r") {
			c.check(name, errIsDir)
		} else if name == "" {
			c.code = oneIf(!c.has("f"))
		} else if err := c.remove(name); !c.has("f") || !errors.Is(err, fs.ErrNotExist) {
			c.check(name, err)
		}
	}
}

func (c *call) rmdir() {
	c.parse("v|verbose quietly|ignore-fail-on-non-empty")
	for _, name := range c.args {
		switch entries, err := c.readDir(name); {
		case len(entries) > 0 && c.has("quietly"):
		case len(entries) > 0:
			c.fail(1, "failed to remove '%s': Directory not empty", name)
		case c.check(name, err) && c.isDir(name):
			c.check(name, c.remove(name))
		}
	}
}

func (c *call) basename() {
	if c.parse("a s="); c.needs(1) && len(c.flags) == 0 && len(c.args) > 1 {
		c.flags, c.args = []flag{{"s", c.args[1]}}, c.args[:1]
	}
	for _, name := range c.args {
		c.println(strings.TrimSuffix(path.Base(name), c.value("s", "")))
	}
}

func (c *call) pathParts() {
	c.parse("*")
	c.needs(1)
	for _, name := range c.args {
		dir, _ := path.Split(strings.TrimRight(name, "/"))
		switch dir = strings.TrimRight(dir, "/"); {
		case c.command != "dirname":
			c.println(c.abs(name))
		case dir != "":
			c.println(dir)
		case path.IsAbs(name):
			c.println("/")
		default:
			c.println(".")
		}
	}
}
