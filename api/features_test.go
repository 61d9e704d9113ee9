package api

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/quintain/quintain"

func publicPackages(t *testing.T) []*types.Package {
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}", module+"/...")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	load := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	private := regexp.MustCompile(`/(internal|examples|bench|tools)(/|$)`)
	var packages []*types.Package
	for line := range strings.Lines(string(listing)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		path := fields[0]
		if exports[path] = fields[2]; !strings.HasPrefix(path, module) || private.MatchString(path) || fields[1] == "main" || fields[2] == "" {
			continue
		}
		pkg, err := load.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}

// publicFeatures returns the features of every public package, with each type under its public name.
func publicFeatures(t *testing.T) []string {
	var features []string
	public := map[string]string{}
	for _, pkg := range publicPackages(t) {
		features = append(features, featuresOf(pkg)...)
		for _, name := range pkg.Scope().Names() {
			alias, ok := pkg.Scope().Lookup(name).Type().(*types.Alias)
			if ok && alias.Obj().Exported() && alias.Obj().Name() == name {
				public[written(alias.Rhs())] = written(alias)
			}
		}
	}
	qualified := regexp.MustCompile(`\w+\.\w+`)
	for i, feature := range features {
		features[i] = qualified.ReplaceAllStringFunc(feature, func(name string) string { return cmp.Or(public[name], name) })
	}
	return features
}

// featuresOf returns one line for each thing that a program can rely on, written so that a
// compatible change adds lines and any other change loses one.
func featuresOf(pkg *types.Package) []string {
	var lines []string
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		full := pkg.Name() + "." + name
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			lines = append(lines, fmt.Sprintf("%s const %s = %s", full, written(object.Type()), object.Val().ExactString()))
		case *types.Var:
			lines = append(lines, full+" var "+written(object.Type()))
		case *types.Func:
			lines = append(lines, full+" "+written(object.Type()))
		case *types.TypeName:
			lines = append(lines, typeFeatures(full, types.Unalias(object.Type()))...)
		}
	}
	return lines
}

func typeFeatures(name string, t types.Type) []string {
	var lines []string
	methods := types.NewMethodSet(types.NewPointer(t))
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		lines = append(lines, name+" struct")
		for i := range underlying.NumFields() {
			if field := underlying.Field(i); field.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(underlying.Tag(i)).Get("json"), ",")
				lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s.%s field %s, in JSON %s", name, field.Name(), written(field.Type()), key), ", in JSON "))
			}
		}
	case *types.Interface:
		// A new method breaks those who implement it, so all are named on one line.
		var names []string
		for method := range underlying.Methods() {
			names = append(names, method.Name())
		}
		if slices.ContainsFunc(names, func(name string) bool { return !token.IsExported(name) }) {
			names = []string{"sealed"}
		}
		lines, methods = append(lines, name+" interface "+strings.Join(names, ", ")), types.NewMethodSet(t)
	default:
		lines = append(lines, name+" type "+written(underlying))
	}
	for method := range methods.Methods() {
		if m := method.Obj(); m.Exported() {
			lines = append(lines, fmt.Sprintf("%s.%s method %s", name, m.Name(), written(m.Type())))
			if types.NewMethodSet(t).Lookup(m.Pkg(), m.Name()) != nil && !types.IsInterface(t) {
				lines = append(lines, fmt.Sprintf("%s.%s needs no pointer", name, m.Name()))
			}
		}
	}
	return lines
}

// written leaves out the names of parameters, which may change.
func written(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range tuple.Variables() {
				vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(vars...)
		}
		t = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func TestOnlyABreakingChangeLosesAFeature(t *testing.T) {
	features := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "p.go", "package p;"+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return featuresOf(pkg)
	}
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int) {}", "func F(b int) {}", false},
		{"type T struct{ A, b int }", "type T struct{ A, C int }", false},
		{"type T int; func (*T) M() {}", "type T int; func (T) M() {}", false},
		{"type I interface{ M(); m() }", "type I interface{ M(); N(); m() }", false},
		{"func F(a int) {}", "func F(a int, b ...int) {}", true},
		{"func F() {}", "func f() {}", true},
		{"const C = 1", "const C = 2", true},
		{"type T struct{ A int }", "type T struct{ A int64 }", true},
		{"type T struct{ A int `json:\"a\"` }", "type T struct{ A int `json:\"b\"` }", true},
		{"type T int; func (T) M() {}", "type T int; func (*T) M() {}", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type t struct{ A int }; type T = t", "type t struct{ B int }; type T = t", true},
	} {
		if lost := without(features(c.before), features(c.after)); len(lost) > 0 != c.breaks {
			t.Errorf("from `%s` to `%s` loses %q; breaking: %v", c.before, c.after, lost, c.breaks)
		}
	}
}
