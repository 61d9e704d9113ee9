package shell

import (
	"cmp"
	"slices"
	"strings"
)

// finder is one run of find: its settings, and the entry that it is looking at.
type finder struct {
	*call
	name               string
	info               Info
	minDepth, maxDepth int
	acts, pruned       bool
	last               []func() // runs after the walk
}

func (c *call) find() {
	var roots []string
	for c.accept("-L"); len(c.args) > 0 && !strings.HasPrefix(c.args[0], "-") && c.args[0] != "!" && c.args[0] != "("; {
		roots = append(roots, c.next())
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	f := &finder{call: c, maxDepth: maxDepth}
	test := f.either()
	if c.code != 0 {
		return
	}
	for _, root := range roots {
		c.walk(root, func(name string, info Info, depth int) bool {
			f.name, f.info, f.pruned = name, info, false
			if depth >= f.minDepth && test() && !f.acts {
				c.println(name)
			}
			return depth < f.maxDepth && !f.pruned
		})
	}
	for _, finish := range f.last {
		finish()
	}
}

func (f *finder) either() func() bool {
	f.descend()
	defer f.ascend()
	var all []func() bool
	for len(f.args) > 0 && !slices.Contains([]string{")", "-o", "-or"}, f.args[0]) {
		all = append(all, f.term())
	}
	other := func() bool { return false }
	if f.accept("-o") || f.accept("-or") {
		other = f.either()
	}
	return func() bool {
		f.step(1 + len(all))
		return !slices.ContainsFunc(all, func(test func() bool) bool { return !test() }) || other()
	}
}

func (f *finder) term() func() bool {
	f.descend()
	defer f.ascend()
	action := func(do func()) func() bool {
		f.acts = true
		return func() bool { do(); return true }
	}
	switch word := f.next(); word {
	case "!", "-not":
		test := f.term()
		return func() bool { return !test() }
	case "(":
		test := f.either()
		f.accept(")")
		return test
	case "-name", "-iname", "-path", "-ipath", "-wholename":
		re := f.globMatcher(strings.Repeat("(?i)", oneIf(word[1] == 'i'))+"^", f.next(), "$")
		return func() bool {
			if strings.HasSuffix(word, "name") && word != "-wholename" {
				return re.matches(f.info.Name)
			}
			return re.matches(f.name)
		}
	case "-type":
		kind := f.next()
		return func() bool { return kind == "d" && f.info.Dir || kind == "f" && !f.info.Dir }
	case "-size":
		size := f.next()
		unit := cmp.Or(map[string]float64{"c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}[strings.TrimLeft(size, "+-0123456789")], 512)
		want := oneIf(strings.HasPrefix(size, "+")) - oneIf(strings.HasPrefix(size, "-"))
		return func() bool {
			return cmp.Compare((f.info.Size+int(unit)-1)/int(unit), int(leadingNumber(strings.TrimLeft(size, "+-")))) == want
		}
	case "-empty":
		return func() bool {
			entries, _ := f.readDir(f.name) // a file has none
			return len(entries) == 0 && (f.info.Dir || f.info.Size == 0)
		}
	case "-maxdepth":
		f.maxDepth = int(leadingNumber(f.next()))
	case "-mindepth":
		f.minDepth = int(leadingNumber(f.next()))
	case "-mtime", "-mmin", "-atime", "-ctime", "-newer", "-perm", "-user", "-group":
		f.unsimulated()
		f.next() // files have no times, modes or owners, so all match
	case "-a", "-and", "-depth", "-xdev", "-readable", "-writable":
	case "-prune":
		return func() bool { f.pruned = true; return true }
	case "-print", "-ls":
		return action(func() { f.println(f.name) })
	case "-print0":
		return action(func() { f.print(f.name + "\x00") })
	case "-delete":
		var doomed []string
		f.last = append(f.last, func() {
			for _, name := range slices.Backward(doomed) {
				if entries, _ := f.readDir(name); len(entries) == 0 && name != "." {
					f.check(name, f.remove(name))
				}
			}
		})
		return action(func() { doomed = append(doomed, f.name) })
	case "-exec", "-execdir":
		return f.exec()
	default:
		f.unsimulated()
		f.fail(1, "unknown predicate `%s'", word)
	}
	return func() bool { return true }
}

func (f *finder) exec() func() bool {
	f.acts = true
	var command, names []string
	for len(f.args) > 0 && !f.accept(";") {
		if n := len(command); n > 0 && command[n-1] == "{}" && f.accept("+") {
			f.last = append(f.last, func() {
				if len(names) > 0 && f.spawn(slices.Concat(command[:n-1], names), nil) != 0 {
					f.code = 1
				}
			})
			return func() bool { names = append(names, f.name); return true }
		}
		command = append(command, f.next())
	}
	return func() bool {
		defer f.branch()
		return f.spawn(f.fill(command, "{}", f.name), nil) == 0
	}
}
