package value

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/quintain/quintain/internal/base/text"
)

// Typed is a value as typed on a command line. It takes whichever type is asked for.
type Typed string

// Settings hands out the typed values of a map that came from YAML, JSON or flags. It remembers every
// key that is missing, unknown or of the wrong type, for [Settings.Err].
type Settings struct {
	values   map[string]any
	prefix   string
	known    []string
	faults   []error
	children []*Settings
}

// NewSettings returns a reader of values, which it does not change.
func NewSettings(values map[string]any) *Settings { return &Settings{values: values} }

// Failf records a fault.
func (r *Settings) Failf(format string, args ...any) {
	r.faults = append(r.faults, fmt.Errorf(format, args...))
}

// Err returns the faults so far, after one for each key that nothing asked for.
func (r *Settings) Err() error {
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(r.values)) {
		if !slices.Contains(r.known, key) {
			faults = append(faults, fmt.Errorf("unknown parameter %q; %s", r.prefix+key, text.Hint(key, r.known)))
		}
	}
	for _, child := range r.children {
		faults = append(faults, child.Err())
	}
	return errors.Join(append(faults, r.faults...)...)
}

// Known returns the keys that were asked for, in order.
func (r *Settings) Known() []string { return r.known }

// Value returns a setting as it was given, or nil.
func (r *Settings) Value(key string) any {
	if !slices.Contains(r.known, key) {
		r.known = append(r.known, key)
	}
	return r.values[key]
}

// Has reports whether a setting was given.
func (r *Settings) Has(key string) bool { return r.Value(key) != nil }

// Require records a fault unless the setting is given and not blank. what describes it.
func (r *Settings) Require(key, what string) {
	if v := r.Value(key); v == nil || strings.TrimSpace(fmt.Sprint(v)) == "" {
		r.Failf("parameter %q is needed: %s", r.prefix+key, what)
	}
}

func (r *Settings) mistyped(key, want string) {
	r.Failf("parameter %q must be %s, not %.60q", r.prefix+key, want, fmt.Sprint(r.values[key]))
}

// String returns a text.
func (r *Settings) String(key, otherwise string) string {
	if text, ok := AsString(r.Value(key)); ok {
		return text
	}
	if r.Has(key) {
		r.mistyped(key, "a text (put it in quotes)")
	}
	return otherwise
}

// AsString returns v if it is a text.
func AsString(v any) (string, bool) {
	if typed, ok := v.(Typed); ok {
		return string(typed), true
	}
	text, ok := v.(string)
	return text, ok
}

// Set puts "key=value" into values as [Typed]. Dots in the key lead into maps.
func Set(values map[string]any, assignment string) error {
	path, value, ok := strings.Cut(assignment, "=")
	if !ok || strings.TrimSpace(path) == "" {
		return fmt.Errorf("%q is not of the form key=value", assignment)
	}
	keys := strings.Split(strings.TrimSpace(path), ".")
	for _, key := range keys[:len(keys)-1] {
		inner, ok := AsMap(values[key])
		if !ok {
			// "scorer=substring" and then "scorer.substring=x" describe one scorer.
			if inner = map[string]any{}; values[key] != nil {
				inner["name"] = values[key]
			}
		}
		values[key] = inner
		values = inner
	}
	last := keys[len(keys)-1]
	if inner, ok := values[last].(map[string]any); ok && !strings.HasPrefix(value, "{") {
		values, last = inner, "name"
	}
	values[last] = Typed(value)
	return nil
}

// Choice returns one of the choices, the first by default.
func (r *Settings) Choice(key string, choices ...string) string {
	choice, err := text.Choose(r.prefix+key, r.String(key, choices[0]), choices)
	if err != nil {
		r.Failf("%w", err)
		return choices[0]
	}
	return choice
}

// Bool returns true or false.
func (r *Settings) Bool(key string, otherwise bool) bool {
	switch v := r.Value(key).(type) {
	case nil:
		return otherwise
	case bool:
		return v
	case Typed:
		if b, err := strconv.ParseBool(string(v)); err == nil {
			return b
		}
	}
	r.mistyped(key, "true or false")
	return otherwise
}

// Float returns a number from low to high.
func (r *Settings) Float(key string, otherwise, low, high float64) float64 {
	if !r.Has(key) {
		return otherwise
	}
	if n := number(r.values[key]); n >= low && n <= high {
		return n
	}
	r.mistyped(key, fmt.Sprintf("a number from %g to %g", low, high))
	return otherwise
}

// Int returns a whole number from low to high.
func (r *Settings) Int(key string, otherwise, low, high int) int {
	if !r.Has(key) {
		return otherwise
	}
	if n := number(r.values[key]); n >= float64(low) && n <= float64(high) && n == math.Trunc(n) {
		return int(n)
	}
	r.mistyped(key, fmt.Sprintf("a whole number from %d to %d", low, high))
	return otherwise
}

func number(v any) float64 {
	if typed, ok := v.(Typed); ok {
		if n, err := strconv.ParseFloat(string(typed), 64); err == nil {
			return n
		}
	}
	switch value := reflect.ValueOf(v); {
	case value.CanInt():
		return float64(value.Int())
	case value.CanUint():
		return float64(value.Uint())
	case value.CanFloat():
		return value.Float()
	}
	return math.NaN()
}

// structured reads a typed list or map as YAML.
func structured(v any) any {
	var decoded any
	if typed, ok := v.(Typed); ok && strings.IndexAny(string(typed), "[{") == 0 && yaml.Unmarshal([]byte(typed), &decoded) == nil {
		return decoded
	}
	return v
}

// List returns a list. A single value is a list of one, and a typed one is split at commas.
func (r *Settings) List(key string) []any {
	var items []any
	v := structured(r.Value(key))
	if typed, ok := v.(Typed); ok {
		for item := range strings.SplitSeq(string(typed), ",") {
			items = append(items, strings.TrimSpace(item))
		}
		return items
	}
	if v == nil || reflect.ValueOf(v).Kind() == reflect.Slice {
		return Items(v)
	}
	return []any{v}
}

// Strings returns a list of texts.
func (r *Settings) Strings(key string, otherwise ...string) []string {
	if !r.Has(key) {
		return otherwise
	}
	var texts []string
	for _, item := range r.List(key) {
		text, ok := item.(string)
		if !ok {
			r.mistyped(key, "a list of texts")
			return otherwise
		}
		texts = append(texts, text)
	}
	return texts
}

// Choices returns a list of which each item is among the valid ones.
func (r *Settings) Choices(key string, valid, otherwise []string) []string {
	var chosen []string
	for _, word := range r.Strings(key, otherwise...) {
		choice, err := text.Choose(r.prefix+key, word, valid)
		if err != nil {
			r.Failf("%w", err)
			return otherwise
		}
		chosen = append(chosen, choice)
	}
	return chosen
}

// AsMap returns v if it is a map with text keys.
func AsMap(v any) (map[string]any, bool) {
	given := reflect.ValueOf(structured(v))
	if given.Kind() != reflect.Map || given.Type().Key().Kind() != reflect.String {
		return nil, false
	}
	values := map[string]any{}
	for key, value := range given.Seq2() {
		values[key.String()] = value.Interface()
	}
	return values, true
}

// Sub returns a reader of the map under key. Its faults are also r's.
func (r *Settings) Sub(key string) *Settings { return r.child(key, r.Value(key)) }

// Subs returns a reader of each map in the list under key.
func (r *Settings) Subs(key string) []*Settings {
	var subs []*Settings
	for _, item := range r.List(key) {
		subs = append(subs, r.child(key, item))
	}
	return subs
}

func (r *Settings) child(key string, v any) *Settings {
	values, ok := AsMap(v)
	if !ok && v != nil {
		r.mistyped(key, "a map")
	}
	child := &Settings{values: values, prefix: r.prefix + key + "."}
	r.children = append(r.children, child)
	return child
}
