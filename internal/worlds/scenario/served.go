package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

// serve defines the tools before the scenario's own, which can then change them. A scenario that
// has no use for the workspace gets no other tools.
func (s *Scenario) serve(tools []quintain.Tool) error {
	if len(tools) == 0 {
		return nil
	}
	if s.OwnWorld == nil && !s.usesWorkspace() {
		s.OwnWorld = &workspace.Definition{Version: 1, NoBuiltInTools: true}
	}
	var defined []workspace.Tool
	for _, tool := range tools {
		if slices.Contains(workspace.ToolNames(), tool.Name) && (s.OwnWorld == nil || !s.OwnWorld.NoBuiltInTools) {
			return fmt.Errorf("the server and the simulated workspace both have a tool called %s; use a scenario that names no world and sets up only tools", tool.Name)
		}
		schema := map[string]any{}
		for key, v := range value.PlainMap(tool.Parameters) {
			schema[key] = value.MapText(v, literal)
		}
		schema["type"] = "object"
		defined = append(defined, workspace.Tool{
			Name: tool.Name, Description: literal(tool.Description), Schema: schema, Effect: cmp.Or(tool.Impact, quintain.Writes),
		})
	}
	if s.OwnWorld == nil {
		s.Setup.Tools = append(defined, s.Setup.Tools...)
		return nil
	}
	own := *s.OwnWorld
	own.Tools, s.OwnWorld = append(defined, own.Tools...), &own
	return nil
}

func (s *Scenario) usesWorkspace() bool {
	uses := s.World != ""
	workspace.MapTexts(s.Setup, func(at workspace.Place, text string) string {
		uses = uses || !strings.HasPrefix(at.Surface, "tool_")
		return text
	})
	return uses
}

var doubleBrace = text.Lazy(`\{\{+`)

// literal keeps someone else's text from being read as a template.
func literal(text string) string {
	return doubleBrace().ReplaceAllStringFunc(text, func(braces string) string { return strings.Join(strings.Split(braces, ""), " ") })
}
