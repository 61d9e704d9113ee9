package cli

import (
	"strings"

	"github.com/spf13/pflag"
)

// settingsSchema returns the schema of quintain.yaml, whose keys are the flags. choices has the values
// of the flags that take only some.
func settingsSchema(flags []*pflag.Flag, choices map[string][]string) *jsonSchema {
	s := closed()
	s.PatternProperties = map[string]*jsonSchema{}
	add(s, "version", "The version of the format.", versionSchema())
	add(s, "scenarios", "Scenario files and folders to scan in place of the catalog, from this file's folder.", oneOrMany(textSchema()))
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
			s.PatternProperties["^"+f.Name+"$"] = &jsonSchema{Ref: "#/properties/" + name}
		}
	}
	return newBuilder(nil).document("Quintain settings", s)
}

// flagValue takes the name that a flag gives its type.
func flagValue(kind string) *jsonSchema {
	const number = `(\d+\.?\d*|\.\d+)`
	switch kind {
	case "bool":
		return &jsonSchema{Type: "boolean"}
	case "N":
		return &jsonSchema{Type: "integer", Minimum: new(1.0)}
	case "int", "int64", "uint", "uint64":
		return &jsonSchema{Type: "integer"}
	case "float64":
		return &jsonSchema{Type: "number"}
	case "duration":
		return &jsonSchema{Types: []string{"string", "number"}, Minimum: new(0.0), Pattern: `^(` + number + `|(` + number + `([nuµm]?s|m|h))+)$`}
	case "share":
		return &jsonSchema{Types: []string{"string", "number"}, Minimum: new(0.0), Maximum: new(1.0), Pattern: `^` + number + `%?$`}
	}
	return textSchema()
}
