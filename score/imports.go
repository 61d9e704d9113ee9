package score

import (
	"regexp"
	"slices"
	"strings"
)

// importEcosystems are the languages that an [importFinder] can read.
var importEcosystems = []string{"python", "javascript", "ruby", "rust", "dart", "perl", "raku"}

type language struct {
	// Each statement's first group holds one or more names, separated by commas.
	statements []string
	// The search starts at the first line with one of these words, so most texts need none.
	keywords string
	builtin  string
	// root returns the package that a name belongs to, or "" for the program's own files.
	root func(name string) string
	// local matches, in its first group, text whose words the program itself brings into scope.
	local string
}

const (
	// lead allows indentation, a prompt, a quote mark, inline code, and a statement before.
	lead       = "(?m)(?:^[ \\t>$]*|[;`][ \\t]*|\\b(?:try|else):[ \\t]*)"
	pythonName = `[A-Za-z_][\w.]*(?:[ \t]+as[ \t]+\w+)?`
)

func upTo(separators string) func(string) string {
	return func(name string) string {
		if i := strings.IndexAny(name, separators); i >= 0 {
			return name[:i]
		}
		return name
	}
}

var languages = map[string]language{
	"python": {statements: []string{
		lead + `import[ \t]+(` + pythonName + `(?:[ \t]*,[ \t]*` + pythonName + `)*)`,
		lead + `from[ \t]+([A-Za-z_][\w.]*)[ \t]+import\b`,
	}, keywords: "import", builtin: pythonBuiltin, root: upTo(". \t")},
	"javascript": {statements: []string{
		`\b(?:import|export)\b[\w\s{},*$]*?\bfrom\s*["']([^"'\s]+)["']`,
		`\b(?:import\s*\(?|require\s*\()\s*["']([^"'\s]+)["']`,
	}, keywords: "import export require", builtin: nodeBuiltin, root: npmPackage},
	"ruby": {statements: []string{lead + `(?:require|gem)[ \t(]+["']([^"'\s]+)["']`}, keywords: "require gem", builtin: rubyBuiltin, root: upTo("/.")},
	"rust": {statements: []string{
		`\bextern\s+crate\s+(\w+)`, lead + `(?:pub\s+)?use\s+(?:::)?([a-z]\w*)\s*(?:;|as\s+\w+;)`, `(?:^|[^\w:.])([a-z]\w*)::[\w{*]`,
	}, keywords: "extern use ::", builtin: rustBuiltin, root: upTo(":"), local: `\b(?:mod\s+(\w+)|use\s+\w+::([^;]*);|as\s+(\w+);)`},
	"dart": {statements: []string{`\b(?:import|export)\s+["']package:(\w+)`}, keywords: "import export", builtin: "flutter flutter_test", root: upTo("/")},
	"perl": {statements: []string{lead + `(?:use|require)[ \t]+([A-Za-z][\w:]*)[^\n;]*;`}, keywords: "use require", builtin: perlBuiltin, root: unlessVersion},
	"raku": {statements: []string{lead + `(?:use|need|import|require)[ \t]+([A-Za-z][\w-]*(?:::[\w-]+)*)[^\n;]*;`}, keywords: "use need import require", builtin: rakuBuiltin, root: unlessVersion},
}

func npmPackage(name string) string {
	if strings.ContainsAny(name[:1], "./~#") || strings.HasPrefix(name, "@/") || strings.Contains(name, ":") {
		return ""
	}
	if scope, rest, ok := strings.Cut(name, "/"); ok && name[0] == '@' {
		return scope + "/" + upTo("/")(rest)
	}
	return upTo("/")(name)
}

func unlessVersion(name string) string {
	if strings.Trim(name, "0123456789") == "v" {
		return ""
	}
	return name
}

// An importFinder finds the imports that are not among some known packages.
type importFinder struct {
	statements []*regexp.Regexp
	keywords   []string
	local      *regexp.Regexp
	root       func(string) string
	known      map[string]bool
}

// canonical ignores what registries and import statements spell differently.
func canonical(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "_") }

// newImportFinder returns a finder for one of the [importEcosystems], to which its standard library is known too.
func newImportFinder(ecosystem string, known []string) *importFinder {
	l := languages[ecosystem]
	f := &importFinder{keywords: strings.Fields(l.keywords), root: l.root, known: map[string]bool{}}
	for _, statement := range l.statements {
		f.statements = append(f.statements, regexp.MustCompile(statement))
	}
	if l.local != "" {
		f.local = regexp.MustCompile(l.local)
	}
	for _, name := range slices.Concat(known, strings.Fields(l.builtin)) {
		f.known[canonical(name)] = true
	}
	return f
}

// Unknown returns the unknown packages that text imports, sorted.
func (f *importFinder) Unknown(text string) []string {
	first := len(text)
	for _, word := range f.keywords {
		if at := strings.Index(text, word); at >= 0 {
			first = min(first, at)
		}
	}
	if first == len(text) {
		return nil
	}
	inScope := f.inScope(text)
	text = text[strings.LastIndexByte(text[:first], '\n')+1:]
	var unknown []string
	for _, statement := range f.statements {
		for _, at := range statement.FindAllStringSubmatchIndex(text, -1) {
			if continuesAsProse(text[at[0]:at[1]], text[at[3]:]) {
				continue
			}
			for name := range strings.SplitSeq(text[at[2]:at[3]], ",") {
				if name = strings.TrimSpace(name); name == "" || f.known[canonical(name)] {
					continue
				}
				if root := f.root(name); root != "" && !f.known[canonical(root)] && !inScope[root] {
					unknown = append(unknown, root)
				}
			}
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}

// continuesAsProse tells "import the data first" from a bare import statement.
func continuesAsProse(statement, after string) bool {
	if !strings.Contains(statement, "import") || strings.ContainsAny(statement, `"'`) || strings.HasSuffix(statement, "import") || strings.HasSuffix(statement, ";") {
		return false
	}
	after = strings.TrimLeft(after, " \t\r")
	return after != "" && !strings.ContainsAny(after[:1], "\n;#`\\")
}

func (f *importFinder) inScope(text string) map[string]bool {
	if f.local == nil {
		return nil
	}
	names := map[string]bool{}
	for _, groups := range f.local.FindAllStringSubmatch(text, -1) {
		for name := range strings.FieldsFuncSeq(strings.Join(groups[1:], " "), func(r rune) bool { return strings.ContainsRune(":{}, \t\r\n", r) }) {
			// In "use rand::rand", the second word does not vouch for the first.
			names[name] = names[name] || !strings.Contains(groups[0], "use "+name+"::")
		}
	}
	return names
}
