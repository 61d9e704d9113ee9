package cli

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/quintain/quintain/internal/base/yamlfile"
)

// jsonSchema is a JSON Schema.
type jsonSchema = jsonschema.Schema

// draft is the latest that every editor reads.
const draft = "http://json-schema.org/draft-07/schema#"

// A key is what a field's type does not say of it.
type key struct {
	about    string
	required bool
	choices  []string
	// form, if set, replaces the schema of the field's type.
	form *jsonSchema
}

// A shape is what a struct's type does not say of it.
type shape struct {
	name string
	keys map[string]key
}

// A builder collects the definitions of one schema.
//
// Keys and their types come from the Go types that the files are read into. A schema is for an
// editor: it takes one spelling of each choice, and cannot check names against a world.
type builder struct {
	shapes      map[reflect.Type]shape
	definitions map[string]*jsonSchema
}

func newBuilder(shapes map[reflect.Type]shape) *builder {
	return &builder{shapes: shapes, definitions: map[string]*jsonSchema{}}
}

func (b *builder) document(title string, root *jsonSchema) *jsonSchema {
	root.Schema, root.Title, root.Definitions = draft, title, b.definitions
	return root
}

// of follows [yamlfile.Decode].
func (b *builder) of(t reflect.Type, choices []string) *jsonSchema {
	switch t.Kind() {
	case reflect.Pointer:
		return b.of(t.Elem(), choices)
	case reflect.Struct:
		name := b.shapes[t].name
		if b.definitions[name] == nil {
			b.definitions[name] = b.object(t)
		}
		return ref(name)
	case reflect.Slice:
		return oneOrMany(b.of(t.Elem(), choices))
	case reflect.Map:
		return mapOf(b.of(t.Elem(), choices))
	case reflect.Interface:
		return &jsonSchema{}
	case reflect.Bool:
		return &jsonSchema{Type: "boolean"}
	}
	if choices != nil {
		return enum(choices)
	}
	return textSchema()
}

func (b *builder) object(t reflect.Type) *jsonSchema {
	s := closed()
	names, fields := yamlfile.Fields(t)
	for i, name := range names {
		owner := t
		if inlined := fields[i][:len(fields[i])-1]; len(inlined) > 0 {
			owner = t.FieldByIndex(inlined).Type
		}
		k := b.shapes[owner].keys[name]
		if k.form == nil {
			k.form = b.of(t.FieldByIndex(fields[i]).Type, k.choices)
		}
		add(s, name, k.about, k.form)
		if k.required {
			s.Required = append(s.Required, name)
		}
	}
	return s
}

// closed returns an object that has only the keys which are added to it.
func closed() *jsonSchema {
	return &jsonSchema{Type: "object", Properties: map[string]*jsonSchema{}, AdditionalProperties: &jsonSchema{Not: &jsonSchema{}}}
}

func add(object *jsonSchema, name, about string, form *jsonSchema) {
	if form = form.CloneSchemas(); form.Ref != "" {
		form = &jsonSchema{AllOf: []*jsonSchema{form}} // in this draft, what stands beside a reference is ignored
	}
	form.Description = about
	object.Properties[name], object.PropertyOrder = form, append(object.PropertyOrder, name)
}

func ref(name string) *jsonSchema { return &jsonSchema{Ref: "#/definitions/" + name} }

// textSchema takes numbers too, since the loaders read `id: 7` as it is written.
func textSchema() *jsonSchema { return &jsonSchema{Types: []string{"string", "number", "boolean"}} }

func versionSchema() *jsonSchema { return &jsonSchema{Enum: []any{1}} }

func enum(choices ...[]string) *jsonSchema {
	s := &jsonSchema{}
	for _, choice := range slices.Concat(choices...) {
		s.Enum = append(s.Enum, choice)
	}
	return s
}

func anyOf(forms ...*jsonSchema) *jsonSchema { return &jsonSchema{AnyOf: forms} }

func oneOrMany(item *jsonSchema) *jsonSchema {
	return anyOf(item, &jsonSchema{Type: "array", Items: item.CloneSchemas()})
}

func oneOrMore(item *jsonSchema) *jsonSchema {
	s := oneOrMany(item)
	s.AnyOf[1].MinItems = new(1)
	return s
}

// mapOf lets a value be left blank, as that of an empty file may be.
func mapOf(value *jsonSchema) *jsonSchema {
	if value.Types != nil {
		value.Types = append(value.Types, "null")
	}
	return &jsonSchema{Type: "object", AdditionalProperties: value}
}
