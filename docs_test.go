package quintain_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// declaredNames returns package.Name and package.Type.Member for all that the packages declare.
func declaredNames(t *testing.T, dirs ...string) map[string]bool {
	names := map[string]bool{}
	for _, dir := range dirs {
		paths, _ := filepath.Glob(dir + "/*.go") // the pattern is valid
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			add := func(owner string, idents ...*ast.Ident) {
				for _, ident := range idents {
					names[file.Name.Name+"."+owner+ident.Name] = true
				}
			}
			ast.Inspect(file, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.FuncDecl:
					add(receiver(node), node.Name)
					return false
				case *ast.ValueSpec:
					add("", node.Names...)
				case *ast.TypeSpec:
					add("", node.Name)
					ast.Inspect(node.Type, func(inner ast.Node) bool {
						field, isField := inner.(*ast.Field)
						if isField {
							add(node.Name.Name+".", field.Names...)
						}
						return !isField
					})
				}
				return true
			})
		}
	}
	return names
}

// receiver returns a method's type and a dot, or nothing for a function.
func receiver(f *ast.FuncDecl) (owner string) {
	if f.Recv != nil {
		ast.Inspect(f.Recv.List[0].Type, func(node ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok && owner == "" {
				owner = ident.Name + "."
			}
			return true
		})
	}
	return owner
}

// goName matches a Go name in code marks, and not an environment variable.
var goName = regexp.MustCompile("`((?:[a-z]+\\.)?[A-Z][A-Za-z0-9]*(?:\\.[A-Z][A-Za-z0-9]*)?)(?:\\(\\))?`")

func TestTheNameTablesNameThingsThatExist(t *testing.T) {
	names := declaredNames(t, ".", "agent", "agent/remote", "attack", "eval", "llm", "payload", "quintaintest", "report", "scan", "score", "surface", "world")
	for page, home := range map[string]string{"docs/rampart.md": "quintain", "docs/agent-redteam.md": "quintain", "docs/pyrit.md": "score"} {
		checked := 0
		for line := range strings.Lines(readText(t, page)) {
			cells := strings.Split(line, " | ")
			if len(cells) != 2 {
				continue
			}
			// A name may also be a member of a type that its cell has named.
			scopes := []string{"", home + "."}
			for _, match := range goName.FindAllStringSubmatch(cells[1], -1) {
				i := slices.IndexFunc(scopes, func(scope string) bool { return names[scope+match[1]] })
				if checked++; i < 0 {
					t.Errorf("%s names %s, which does not exist", page, match[1])
					continue
				}
				scopes = append(scopes, scopes[i]+match[1]+".")
			}
		}
		if checked == 0 {
			t.Errorf("%s has no table of names", page)
		}
	}
}

func TestTheGuideToExtendingQuotesCodeAsItIs(t *testing.T) {
	// Each snippet follows a link to its file.
	sections := strings.Split(readText(t, "docs/extending.md"), "```go\n")
	link := regexp.MustCompile(`\]\(\.\./([\w/]+\.go)\)`)
	for i, section := range sections[1:] {
		snippet, _, _ := strings.Cut(section, "```")
		links := link.FindAllStringSubmatch(sections[i], -1)
		if len(links) == 0 || !strings.Contains(readText(t, links[len(links)-1][1]), snippet) {
			t.Errorf("this is not in the file that the guide links to:\n%s", snippet)
		}
	}
	if len(sections) == 1 {
		t.Error("the guide has no snippet")
	}
}
