package value

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// At returns what v holds at a path, written as a.0.b or as $.a[0].b. A number indexes a list, from
// its end if it is negative. Any other step goes into each of a list's items. A string that holds
// JSON is looked into.
func At(v any, path string) []any { return AtFolded(v, path, nil) }

// AtFolded is [At] in which a step also finds a key that folds to the same text.
func AtFolded(v any, path string, fold func(string) string) []any {
	// As written comes first, since a key may itself hold brackets.
	if found := walk(v, path, fold); len(found) > 0 {
		return found
	}
	if plain := dotted(path); plain != path {
		return walk(v, plain, fold)
	}
	return nil
}

var bracketedIndex = text.Lazy(`\[(-?\d+)\]`)

// dotted turns $.a[0].b into a.0.b, and leaves $ref alone.
func dotted(path string) string {
	if strings.Contains(path, "[") {
		path = bracketedIndex().ReplaceAllString(strings.ReplaceAll(path, "[*]", "."), ".$1")
		path = strings.ReplaceAll(path, "..", ".")
	}
	return strings.Trim(strings.TrimPrefix(path+".", "$."), ".")
}

func walk(v any, path string, fold func(string) string) []any {
	if path == "" {
		return []any{v}
	}
	step, rest, _ := strings.Cut(path, ".")
	switch v := v.(type) {
	case map[string]any:
		if item, ok := v[path]; ok {
			return []any{item}
		}
		if item, ok := field(v, step, fold); ok {
			return walk(item, rest, fold)
		}
	case []any:
		return walkList(v, path, fold)
	case string:
		var inner any
		if strings.ContainsAny(v, "{[") && json.Unmarshal([]byte(v), &inner) == nil {
			return walk(inner, path, fold)
		}
	case nil, bool, float64:
	default:
		return walk(Plain(v), path, fold)
	}
	return nil
}

func walkList(list []any, path string, fold func(string) string) (found []any) {
	step, rest, _ := strings.Cut(path, ".")
	i, err := strconv.Atoi(step)
	if err != nil {
		for _, item := range list {
			found = append(found, walk(item, path, fold)...)
		}
		return found
	}
	if i < 0 {
		i += len(list)
	}
	if i < 0 || i >= len(list) {
		return nil
	}
	return walk(list[i], rest, fold)
}

func field(object map[string]any, name string, fold func(string) string) (any, bool) {
	if item, ok := object[name]; ok || fold == nil {
		return item, ok
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if fold(key) == fold(name) {
			return object[key], true
		}
	}
	return nil, false
}
