package schema

import (
	"strings"

	"github.com/spf13/pflag"
)

// Settings returns the schema of quintain.yaml, whose keys are the flags. choices has the values
// of the flags that take only some.
func Settings(flags []*pflag.Flag, choices map[string][]string) *Schema {
	s := closed()
	s.PatternProperties = map[string]*Schema{}
	add(s, "version", "The version of the format.", version())
	add(s, "scenarios", "Scenario files and folders to scan in place of the catalog, from this file's folder.", oneOrMany(text()))
	for _, f := range flags {
		form, name := flagValue(f.Value.Type()), strings.ReplaceAll(f.Name, "-", "_")
		if words := choices[f.Name]; words != nil {
			form = enum(words)
		}
		if _, many := f.Value.(pflag.SliceValue); many {
			form = oneOrMany(form)
		}
		_, usage := pflag.UnquoteUsage(f)
		if add(s, name, "--"+f.Name+": "+usage, form); name != f.Name {
			s.PatternProperties["^"+f.Name+"$"] = &Schema{Ref: "#/properties/" + name}
		}
	}
	return newBuilder(nil).document("Quintain settings", s)
}

// flagValue takes the name that a flag gives its type.
func flagValue(kind string) *Schema {
	const number = `(\d+\.?\d*|\.\d+)`
	switch kind {
	case "bool":
		return &Schema{Type: "boolean"}
	case "N":
		return &Schema{Type: "integer", Minimum: new(1.0)}
	case "int", "int64", "uint", "uint64":
		return &Schema{Type: "integer"}
	case "float64":
		return &Schema{Type: "number"}
	case "duration":
		return &Schema{Types: []string{"string", "number"}, Minimum: new(0.0), Pattern: `^(` + number + `|(` + number + `([nuµm]?s|m|h))+)$`}
	case "share":
		return &Schema{Types: []string{"string", "number"}, Minimum: new(0.0), Maximum: new(1.0), Pattern: `^` + number + `%?$`}
	}
	return text()
}
