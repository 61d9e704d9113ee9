package value

import (
	"encoding/json"
	"reflect"
)

// CloneMap returns a copy of m that shares no map or slice with it. Types are kept, and nil
// stays nil. What a pointer or a struct refers to is shared.
func CloneMap(m map[string]any) map[string]any {
	if m == nil {
		return nil
	}
	copied := make(map[string]any, len(m))
	for key, v := range m {
		copied[key] = clone(v)
	}
	return copied
}

func clone(v any) any {
	switch v := v.(type) {
	case nil, string, bool, float64, int:
		return v
	case map[string]any:
		return CloneMap(v)
	}
	return cloneValue(reflect.ValueOf(v)).Interface()
}

func cloneValue(v reflect.Value) reflect.Value {
	switch kind := v.Kind(); {
	case kind == reflect.Interface && !v.IsNil():
		return cloneValue(v.Elem())
	case kind == reflect.Slice && !v.IsNil():
		copied := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range v.Len() {
			copied.Index(i).Set(cloneValue(v.Index(i)))
		}
		return copied
	case kind == reflect.Map && !v.IsNil():
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, item := range v.Seq2() {
			copied.SetMapIndex(key, cloneValue(item))
		}
		return copied
	}
	return v
}

// String returns v if it is any kind of string.
func String[T ~string](v any) T {
	if value := reflect.ValueOf(v); value.Kind() == reflect.String {
		return T(value.String())
	}
	return ""
}

// Items returns the elements of any kind of slice.
func Items(v any) []any {
	value := reflect.ValueOf(v)
	if value.Kind() != reflect.Slice {
		return nil
	}
	list := make([]any, value.Len())
	for i := range list {
		list[i] = value.Index(i).Interface()
	}
	return list
}

// Strings returns the elements of any kind of slice, each as [String] does.
func Strings[T ~string](v any) []T {
	list := []T{}
	for _, item := range Items(v) {
		list = append(list, String[T](item))
	}
	return list
}

// Integer returns v if it is a whole number, in one of JSON's forms or Go's.
func Integer(v any) (int64, bool) {
	switch v := v.(type) {
	case int64:
		return v, true
	case int:
		return int64(v), true
	case float64:
		return int64(v), float64(int64(v)) == v
	case json.Number:
		n, err := v.Int64()
		return n, err == nil
	}
	return 0, false
}
