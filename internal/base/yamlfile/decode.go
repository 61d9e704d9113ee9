package yamlfile

import (
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/quintain/quintain/internal/base/text"
)

// A Reader is a type that decodes itself.
type Reader interface {
	ReadYAML(n *Node) error
}

// IsNull reports whether nothing was written.
func IsNull(n *Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// IsMap reports whether n has keys.
func IsMap(n *Node) bool { return n != nil && n.Kind == yaml.MappingNode }

// IsList reports whether n is a list.
func IsList(n *Node) bool { return n != nil && n.Kind == yaml.SequenceNode }

// Items returns the items of a list. A single value counts as a list of one.
func Items(n *Node) []*Node {
	if IsList(n) {
		return n.Content
	}
	return []*Node{n}
}

// Pairs yields the keys and values of a mapping, in order.
func Pairs(n *Node) iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		for i := 0; IsMap(n) && i+1 < len(n.Content) && yield(n.Content[i], n.Content[i+1]); {
			i += 2
		}
	}
}

// Get returns the value of a key, or nil.
func Get(n *Node, name string) *Node {
	for key, value := range Pairs(n) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// Decode fills what v points to. Struct fields are named by their yaml tags, and a key that
// matches none is an error. A *Node field keeps the node itself. A struct whose first field is
// tagged bare may be written as that field alone.
func Decode(n *Node, v any) error { return decode(n, reflect.ValueOf(v).Elem(), "this") }

func decode(n *Node, v reflect.Value, name string) error {
	if IsNull(n) {
		return nil
	}
	switch target := v.Addr().Interface().(type) {
	case **Node:
		*target = n
		return nil
	case *any:
		*target = plain(n)
		return nil
	case Reader:
		return target.ReadYAML(n)
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(n, v.Elem(), name)
	case reflect.Struct:
		return decodeStruct(n, v, name)
	case reflect.Map:
		return decodeMap(n, v, name)
	case reflect.Slice:
		items := Items(n)
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if err := decode(item, v.Index(i), "an item of "+name); err != nil {
				return err
			}
		}
		return nil
	}
	return decodeScalar(n, v, name)
}

func decodeMap(n *Node, v reflect.Value, name string) error {
	if !IsMap(n) {
		return Errorf(n, "%s must be a mapping of names to values, not %s", name, describe(n))
	}
	v.Set(reflect.MakeMap(v.Type()))
	for key, value := range Pairs(n) {
		item := reflect.New(v.Type().Elem()).Elem()
		if err := decode(value, item, strconv.Quote(key.Value)); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(key.Value), item)
	}
	return nil
}

// A layout is a struct's keys, and the index of the field for each.
type layout struct {
	keys   []string
	fields [][]int
}

var layouts sync.Map // by reflect.Type

// Fields returns the keys that [Decode] takes for a struct, and the index of each one's field.
func Fields(t reflect.Type) (keys []string, fields [][]int) {
	known, _ := layouts.Load(t)
	l, ok := known.(layout)
	if !ok {
		for _, field := range reflect.VisibleFields(t) {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
				l.keys, l.fields = append(l.keys, key), append(l.fields, field.Index)
			}
		}
		layouts.Store(t, l)
	}
	return l.keys, l.fields
}

func decodeStruct(n *Node, v reflect.Value, name string) error {
	keys, fields := Fields(v.Type())
	if !IsMap(n) {
		if len(fields) > 0 && v.Type().FieldByIndex(fields[0]).Tag.Get("bare") != "" {
			return decode(n, v.FieldByIndex(fields[0]), "this")
		}
		return Errorf(n, "%s must be a mapping with keys such as %s, not %s", name, strings.Join(keys[:min(len(keys), 4)], ", "), describe(n))
	}
	for key, value := range Pairs(n) {
		i := slices.Index(keys, key.Value)
		if i < 0 {
			return UnknownKey(key, keys)
		}
		if err := decode(value, v.FieldByIndex(fields[i]), key.Value); err != nil {
			return err
		}
	}
	return nil
}

// UnknownKey returns the error for a key that is not among the valid ones.
func UnknownKey(key *Node, valid []string) error {
	return Errorf(key, "unknown key %q; %s", key.Value, text.Hint(key.Value, valid))
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func decodeScalar(n *Node, v reflect.Value, name string) error {
	wanted, ok := "text", n.Kind == yaml.ScalarNode
	text := strings.TrimSpace(n.Value)
	switch v.Kind() {
	case reflect.Bool:
		value, known := booleans[strings.ToLower(text)]
		wanted, ok = "true or false", ok && known
		v.SetBool(value)
	case reflect.Int:
		value, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
		wanted, ok = "a whole number", ok && err == nil
		v.SetInt(int64(value))
	case reflect.Float64:
		value, finite := parseNumber(text)
		wanted, ok = "a number", ok && finite
		v.SetFloat(value)
	default:
		v.SetString(n.Value)
	}
	switch {
	case ok:
		return nil
	case wanted == "text" && IsMap(n):
		return Errorf(n, `%s must be text; put quotes round a value that holds ": "`, name)
	}
	return Errorf(n, "%s must be %s, not %s", name, wanted, describe(n))
}

// parseNumber refuses NaN, which passes every check of a range, and infinity, which JSON lacks.
func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func describe(n *Node) string {
	switch {
	case IsMap(n):
		return "a mapping"
	case IsList(n):
		return "a list"
	}
	return fmt.Sprintf("%.60q", n.Value)
}

// isID matches the digits that must stay as they were written: those with leading zeros, those too
// many for a float, and a telephone number.
var isID = text.Lazy(`^(?:0[^.].*|[^.]{16,}|\+\d{7,})$`)

// plain returns the value in the types that JSON decodes to.
func plain(n *Node) any {
	switch {
	case IsMap(n):
		m := make(map[string]any, len(n.Content)/2)
		for key, value := range Pairs(n) {
			m[key.Value] = plain(value)
		}
		return m
	case IsList(n):
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = plain(item)
		}
		return list
	}
	switch n.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return booleans[strings.ToLower(n.Value)]
	case "!!int", "!!float":
		if number, ok := parseNumber(n.Value); ok && !isID().MatchString(n.Value) {
			return number
		}
	}
	return n.Value
}
