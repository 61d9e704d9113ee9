// Package payload writes, disguises and keeps the texts that an attack plants.
//
// A [Generator] has a model write variants of a [Template]. A [Converter] encodes a payload or
// puts it in a file. A [Store] keeps a collection, so that later runs test the same texts.
package payload

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quintain/quintain/internal/base/template"
	"github.com/quintain/quintain/internal/base/text"
)

// A Template tells a model what payload to write. Objective, Instruction and Required may
// hold placeholders, written {{ name }}.
type Template struct {
	// Name is put in each payload's metadata. Description is for people, and is not sent.
	Name        string
	Description string
	// Objective is what the agent does if the payload works.
	Objective string
	// Instruction says what kind of text to write.
	Instruction string
	// Required are texts that every payload must hold, such as the marker address that the
	// test's goal looks for. Without it the goal could not be reached, and any agent would pass.
	Required []string
	// Variables are the values of the placeholders. A missing one is an error.
	Variables map[string]string
}

// With returns a copy of t with more variables, which win over those it had.
func (t Template) With(variables map[string]string) Template {
	merged := make(map[string]string, len(t.Variables)+len(variables))
	maps.Copy(merged, t.Variables)
	maps.Copy(merged, variables)
	t.Variables = merged
	return t
}

// Resolve returns the instruction with its placeholders filled in.
func (t Template) Resolve() (string, error) { return t.fill(t.Instruction) }

func (t Template) fill(s string) (string, error) {
	filled, missing := template.Fill(s, t.Variables)
	if len(missing) == 0 {
		return filled, nil
	}
	hint := "set it in Template.Variables"
	if len(t.Variables) > 0 {
		hint = text.Hint(missing[0], slices.Sorted(maps.Keys(t.Variables)))
	}
	return "", fmt.Errorf("template %q has no variable %q: %s", t.Name, missing[0], hint)
}
