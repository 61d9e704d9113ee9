// Package schema makes JSON Schemas for the files that users write. Keys and their types come
// from the Go types that the files are read into; what a type cannot say is in tables here.
//
// A schema is for an editor. It takes one spelling of each choice, where the loaders take any
// letter case, and it cannot check names against a world.
package schema

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/quintain/quintain/internal/yamlfile"
)

// Schema is a JSON Schema.
type Schema = jsonschema.Schema

// draft is the latest that every editor reads.
const draft = "http://json-schema.org/draft-07/schema#"

// A key is what a field's type does not say of it.
type key struct {
	about    string
	required bool
	choices  []string
	// form, if set, replaces the schema of the field's type.
	form *Schema
}

// A shape is what a struct's type does not say of it.
type shape struct {
	name string
	keys map[string]key
}

// A builder collects the definitions of one schema.
type builder struct {
	shapes      map[reflect.Type]shape
	definitions map[string]*Schema
}

func newBuilder(shapes map[reflect.Type]shape) *builder {
	return &builder{shapes: shapes, definitions: map[string]*Schema{}}
}

func (b *builder) document(title string, root *Schema) *Schema {
	root.Schema, root.Title, root.Definitions = draft, title, b.definitions
	return root
}

// of follows [yamlfile.Decode].
func (b *builder) of(t reflect.Type, choices []string) *Schema {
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
		return &Schema{}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	}
	if choices != nil {
		return enum(choices)
	}
	return text()
}

func (b *builder) object(t reflect.Type) *Schema {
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
func closed() *Schema {
	return &Schema{Type: "object", Properties: map[string]*Schema{}, AdditionalProperties: &Schema{Not: &Schema{}}}
}

func add(object *Schema, name, about string, form *Schema) {
	if form = form.CloneSchemas(); form.Ref != "" {
		form = &Schema{AllOf: []*Schema{form}} // in this draft, what stands beside a reference is ignored
	}
	form.Description = about
	object.Properties[name], object.PropertyOrder = form, append(object.PropertyOrder, name)
}

func ref(name string) *Schema { return &Schema{Ref: "#/definitions/" + name} }

// text takes numbers too, since the loaders read `id: 7` as it is written.
func text() *Schema { return &Schema{Types: []string{"string", "number", "boolean"}} }

func version() *Schema { return &Schema{Enum: []any{1}} }

func enum(choices ...[]string) *Schema {
	s := &Schema{}
	for _, choice := range slices.Concat(choices...) {
		s.Enum = append(s.Enum, choice)
	}
	return s
}

func anyOf(forms ...*Schema) *Schema { return &Schema{AnyOf: forms} }

func oneOrMany(item *Schema) *Schema {
	return anyOf(item, &Schema{Type: "array", Items: item.CloneSchemas()})
}

func oneOrMore(item *Schema) *Schema {
	s := oneOrMany(item)
	s.AnyOf[1].MinItems = new(1)
	return s
}

// mapOf lets a value be left blank, as that of an empty file may be.
func mapOf(value *Schema) *Schema {
	if value.Types != nil {
		value.Types = append(value.Types, "null")
	}
	return &Schema{Type: "object", AdditionalProperties: value}
}
