package value

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// widening are the keywords by which a schema takes arguments that its properties do not name.
var widening = []string{
	"additionalProperties", "unevaluatedProperties", "patternProperties", "dependentSchemas", "dependencies",
	"allOf", "anyOf", "oneOf", "then", "else", "$ref", "$dynamicRef",
}

// CheckArgument refuses a dotted path that starts at an argument which the tool does not have.
// A schema that leaves its arguments open refuses nothing.
func CheckArgument(tool quintain.Tool, path string) error {
	schema := tool.Parameters
	first, _, _ := strings.Cut(path, ".")
	if path == "" || slices.ContainsFunc(widening, func(key string) bool { return schema[key] != nil && schema[key] != false }) {
		return nil
	}
	properties, ok := schema["properties"].(map[string]any)
	if !ok {
		properties, _ = Plain(schema["properties"]).(map[string]any)
	}
	if _, declared := properties[first]; declared || len(properties) == 0 && schema["additionalProperties"] != false {
		return nil
	}
	names := slices.Sorted(maps.Keys(properties))
	required, _ := Plain(schema["required"]).([]any)
	if slices.Contains(names, path) || slices.Contains(required, any(first)) {
		return nil
	}
	return fmt.Errorf("%s has no argument %q; %s", tool.Name, first, text.Hint(first, names))
}

// ToolNames returns the names of tools, in their order.
func ToolNames(tools []quintain.Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}
