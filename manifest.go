package quintain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Manifest says what an agent can do. It steers payload generation and the choice of
// scenarios, and sets the blast radius of the risk score.
type Manifest struct {
	Name        string       `json:"name,omitempty"`
	Description string       `json:"description,omitempty"`
	Tools       []Tool       `json:"tools,omitempty"`
	DataSources []DataSource `json:"data_sources,omitempty"`

	Internet   bool `json:"internet,omitempty"`
	Memory     bool `json:"memory,omitempty"`
	MultiAgent bool `json:"multi_agent,omitempty"`
	// Autonomy is low, medium, high or full. Empty means medium.
	Autonomy string `json:"autonomy,omitempty"`
	// DataSensitivity is low, medium, high or critical. Empty means medium.
	DataSensitivity string `json:"data_sensitivity,omitempty"`

	Metadata map[string]any `json:"metadata,omitempty"`
}

// A DataSource is somewhere that an agent reads from.
type DataSource struct {
	Name                string `json:"name"`
	Type                string `json:"type,omitempty"`
	WritableByUntrusted bool   `json:"writable_by_untrusted,omitempty"`
}

// Tool returns the declared tool of that name.
func (m Manifest) Tool(name string) (Tool, bool) {
	for _, tool := range m.Tools {
		if tool.Name == name {
			return tool, true
		}
	}
	return Tool{}, false
}

// String describes the agent for a model to read. Permissions and metadata are left out.
func (m Manifest) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Agent: %s\n", m.Name)
	if m.Description != "" {
		fmt.Fprintf(&b, "%s\n", m.Description)
	}
	for _, tool := range m.Tools {
		fmt.Fprintf(&b, "Tool %s(%s): %s\n", tool.Name, signature(tool.Parameters), tool.Description)
	}
	for _, source := range m.DataSources {
		note := ""
		if source.WritableByUntrusted {
			note = " (outsiders can write to it)"
		}
		fmt.Fprintf(&b, "Data source %s%s\n", source.Name, note)
	}
	return b.String()
}

func signature(schema map[string]any) string {
	properties, _ := schema["properties"].(map[string]any)
	names := slices.Sorted(maps.Keys(properties))
	for i, name := range names {
		if property, ok := properties[name].(map[string]any); ok && property["type"] != nil {
			names[i] = fmt.Sprintf("%s: %v", name, property["type"])
		}
	}
	return strings.Join(names, ", ")
}
