package secret

import (
	"encoding/json"
	"maps"
	"reflect"
)

// rewrite returns v with change applied to every string in it, so that a field added later is
// covered too. It copies only what changes. Named string types are words of ours, and stay.
func rewrite[T any](v T, change func(string) string) T {
	if changed := walker(change).walk(reflect.ValueOf(&v).Elem(), 0); changed.IsValid() {
		reflect.ValueOf(&v).Elem().Set(changed)
	}
	return v
}

type walker func(string) string

// maxDepth ends the walk of a value that holds itself, which cannot be written as JSON anyway.
const maxDepth = 10_000

var stringType = reflect.TypeFor[string]()

// walk returns the zero Value if nothing changed.
func (w walker) walk(v reflect.Value, depth int) (changed reflect.Value) {
	if depth++; depth > maxDepth {
		return changed
	}
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); text != "" && v.Type() == stringType {
			if masked := w(text); masked != text {
				return reflect.ValueOf(masked)
			}
		}
	case reflect.Interface:
		if !v.IsNil() && v.NumMethod() == 0 {
			if masked, differs := w.loose(v.Interface(), depth); differs {
				return reflect.ValueOf(masked)
			}
		}
	case reflect.Pointer:
		if elem := w.walk(v.Elem(), depth); elem.IsValid() {
			changed = reflect.New(v.Type().Elem())
			changed.Elem().Set(elem)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if !v.Field(i).CanInterface() {
				continue
			}
			if field := w.walk(v.Field(i), depth); field.IsValid() {
				if !changed.IsValid() {
					changed = reflect.New(v.Type()).Elem()
					changed.Set(v)
				}
				changed.Field(i).Set(field)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			if item := w.walk(v.Index(i), depth); item.IsValid() {
				if !changed.IsValid() {
					changed = reflect.MakeSlice(v.Type(), v.Len(), v.Len())
					reflect.Copy(changed, v)
				}
				changed.Index(i).Set(item)
			}
		}
	case reflect.Map:
		return w.walkMap(v, depth)
	}
	return changed
}

func (w walker) walkMap(v reflect.Value, depth int) (changed reflect.Value) {
	if object, ok := v.Interface().(map[string]any); ok {
		if masked, differs := w.loose(object, depth); differs {
			return reflect.ValueOf(masked)
		}
		return changed
	}
	copied, differs := reflect.MakeMapWithSize(v.Type(), v.Len()), false
	for key, value := range v.Seq2() {
		for _, part := range []*reflect.Value{&key, &value} {
			if masked := w.walk(*part, depth); masked.IsValid() {
				*part, differs = masked, true
			}
		}
		copied.SetMapIndex(key, value)
	}
	if differs {
		return copied
	}
	return changed
}

// loose rewrites a value of any type. JSON's own types, which are nearly all, need no reflection.
func (w walker) loose(v any, depth int) (any, bool) {
	switch v := v.(type) {
	case nil, bool, int, float64, json.Number:
		return nil, false
	case string:
		if masked := w(v); masked != v {
			return masked, true
		}
		return nil, false
	case []any, []string:
		if changed := w.walk(reflect.ValueOf(v), depth); changed.IsValid() {
			return changed.Interface(), true
		}
		return nil, false
	case map[string]any:
		return w.object(v, depth+1)
	}
	// Any other type decides for itself how it is written, so it is masked as written.
	var written any
	if data, err := json.Marshal(v); err != nil || json.Unmarshal(data, &written) != nil {
		return nil, false
	}
	return w.loose(written, depth)
}

func (w walker) object(object map[string]any, depth int) (any, bool) {
	if depth > maxDepth {
		return nil, false
	}
	var copied map[string]any
	for key, value := range object {
		maskedKey := w(key)
		masked, differs := w.loose(value, depth)
		if !differs && maskedKey == key {
			continue
		}
		if !differs {
			masked = value
		}
		if copied == nil {
			copied = maps.Clone(object)
		}
		delete(copied, key)
		copied[maskedKey] = masked
	}
	return copied, copied != nil
}
