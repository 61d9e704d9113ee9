package quintain_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/quintain/quintain"

// floors lists the packages from the ground up. A package imports only from the floors below
// its own. One that is not listed shares the floor of the folder that it is in, and the two may
// import each other.
var floors = [][]string{
	{
		".", "catalog", "internal/address", "internal/agreement", "internal/child", "internal/cow",
		"internal/imports", "internal/leak", "internal/obfuscate", "internal/placeholder", "internal/printable", "internal/pytext",
		"internal/refusal", "internal/shell", "internal/stats", "internal/suggest", "internal/textfile", "internal/textmatch",
		"internal/values", "internal/private", "internal/pglocal",
	},
	{
		"internal/budget", "internal/interpreter", "internal/events", "internal/media", "internal/overlap", "internal/params", "internal/pattern",
		"internal/records", "internal/redact", "internal/safename", "internal/sqlbox", "internal/taxonomy", "internal/template",
		"internal/toolschema", "internal/worldlink", "internal/yamlfile",
	},
	{
		"world", "internal/compare", "internal/detect", "internal/recording", "internal/risk", "internal/signature",
		"internal/standin", "internal/store", "internal/taint", "internal/wire",
	},
	{"guard", "llm", "report", "internal/credentials", "internal/toolserver"},
	{"internal/guardmap", "internal/sitehook"},
	{"internal/aicomp", "internal/ask", "internal/injecagent", "internal/journal", "internal/llmtest", "internal/loop"},
	{"agent", "eval", "payload", "score", "surface", "internal/runs"},
	{"attack", "internal/audit", "internal/batch", "internal/intercept", "internal/mcpproxy", "internal/scenario"},
	{"arena", "quintaintest", "scan", "internal/generate", "internal/replay", "internal/serve"},
	{"internal/gating", "internal/planning"},
	{"internal/arenarun", "internal/bridge", "internal/shrink"},
	{"internal/cluster", "internal/schema", "internal/submission"},
	{"internal/cli"},
	{"bench", "cmd", "examples", "tools"},
}

// floorOf returns a package's floor, and the listed package that it belongs to.
func floorOf(pkg string) (int, string) {
	for {
		if floor := slices.IndexFunc(floors, func(names []string) bool { return slices.Contains(names, pkg) }); floor >= 0 {
			return floor, pkg
		}
		if pkg = path.Dir(pkg); pkg == "." {
			return -1, ""
		}
	}
}

func importsByPackage(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	err := filepath.WalkDir(".", func(file string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && file != "." && (d.Name()[0] == '.' || slices.Contains([]string{"node_modules", "testdata", "python"}, d.Name())):
			return filepath.SkipDir
		case !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := filepath.ToSlash(filepath.Dir(file))
		imports[pkg] = append(imports[pkg], "")
		for _, spec := range parsed.Imports {
			name, _ := strconv.Unquote(spec.Path.Value)
			imports[pkg] = append(imports[pkg], name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func TestPackagesImportOnlyFromLowerFloors(t *testing.T) {
	for pkg, imports := range importsByPackage(t) {
		floor, home := floorOf(pkg)
		if floor < 0 {
			t.Errorf("%s is on no floor; add it to floors", pkg)
			continue
		}
		slices.Sort(imports)
		for _, name := range slices.Compact(imports) {
			rest, ours := strings.CutPrefix(name, module)
			if first, _, _ := strings.Cut(name, "/"); pkg == "." && strings.Contains(first, ".") {
				t.Errorf("the root package imports %s; it may use only the standard library", name)
			}
			if other, otherHome := floorOf(path.Clean("./" + rest)); ours && other >= floor && otherHome != home {
				t.Errorf("%s (floor %d) imports %s (floor %d)", pkg, floor, name, other)
			}
		}
	}
}
