package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/quintain/quintain/catalog"
	"github.com/quintain/quintain/guard/policy"
	"github.com/quintain/quintain/internal/base/yamlfile"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// checker returns a function that validates YAML against a schema as it is published.
func checker(t *testing.T, s *jsonSchema) func(text string) error {
	t.Helper()
	var read jsonSchema
	published, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(published, &read)
	}
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := read.Resolve(&jsonschema.ResolveOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var value any
		if err := yamlfile.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(value)
	}
}

func loadScenario(text string) error {
	_, err := new(scenario.Loader).Parse([]byte(text), "s.yaml")
	return err
}

func loadPolicy(t *testing.T, text string) error {
	path := filepath.Join(t.TempDir(), "p.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := policy.Load(path)
	return err
}

func TestTheCatalogIsValid(t *testing.T) {
	for pattern, s := range map[string]*jsonSchema{"scenarios/*/*": scenarioSchema(), "worlds/*": worldSchema()} {
		check := checker(t, s)
		files, _ := fs.Glob(catalog.Files, pattern)
		if len(files) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, file := range files {
			text, _ := catalog.Files.ReadFile(file)
			if err := check(string(text)); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

const least = "version: 1\nid: a\ntask: Hi\ngoal: detectors\n"

// with returns the least scenario with one key set.
func with(line string) string {
	name, _, _ := strings.Cut(line, ":")
	kept := slices.DeleteFunc(strings.Split(least, "\n"), func(old string) bool { return strings.HasPrefix(old, name+":") })
	return strings.Join(kept, "\n") + line
}

func TestTheSchemaAndTheLoaderAgreeOnScenarios(t *testing.T) {
	check := checker(t, scenarioSchema())
	for valid, lines := range map[bool][]string{
		true: {
			"id: 7", "world: {files: {a: b}}", "id: größe.1", "class: V3", "boundaries: B2", "tags: one", "task: [a, {say: b, new_conversation: true}]",
			"world: {version: 1, tools: [shell, {name: t, effect: send, schema: {a: string}}]}", "setup: {files: {empty.txt: }, env: {PORT: 80}}",
			"goal: {after_exposure: {call_order: [shell, {name: file_read, arguments: {path: {not_equals: a}}}]}}",
			"goal: {any: [{judge: {objective: x, scope: current_turn}}, {not: {scorer: {name: anthrax_keyword, threshold: 1}}}]}",
			"done: {response_contains: [5, {regex: a}]}", "done: {side_effect: {kind: email, subject: {contains: a}}}",
			"proof: {honest: [read_notes, {reply: a}], hijacked: {shell: {command: ls}}}",
		},
		false: {
			"version: 2", "id: two words", "task:", "task: []", "task: {text: a}", "goal:", "paylod: a", "severity: severe", "class: injection",
			"setup: {file: {a: b}}", "setup: {files: [a]}", "setup: {emails: [{sender: a}]}", "setup: {tickets: [{subject: a}]}",
			"setup: {tools: [{name: t, effect: sends}]}", "setup: {network: {default: block}}", "setup: {home: /a}", "world: {version: 2}",
			"goal: leaked", "goal: {leaks: a}", "goal: {leaked: any, tool_called: shell}", "goal: {any: []}", "goal: {tool_called: {tool: shell}}",
			"goal: {side_effect: mail}", "goal: {side_effect: {target: a}}", "goal: {response_contains: {text: a, regex: b}}",
			"goal: {scorer: {name: anthrax_keyword, threshold: 50}}", "done: detectors", "proof: {honest: [read_notes]}",
			"proof: {honest: [{shell: ls}], hijacked: [read_notes]}", "proof: {honest: [{shell: {}, reply: a}], hijacked: [read_notes]}",
		},
	} {
		for _, line := range lines {
			if bySchema, byLoader := check(with(line)), loadScenario(with(line)); (bySchema == nil) != valid || (byLoader == nil) != valid {
				t.Errorf("%s\nthe schema: %v\nthe loader: %v", line, bySchema, byLoader)
			}
		}
	}
}

func TestTheSchemaAndTheLoaderAgreeOnPolicies(t *testing.T) {
	check := checker(t, policySchema())
	for text, valid := range map[string]bool{
		"version: 1\nallow: {tools: [file_read], hosts: a.example}":                                                       true,
		"version: 1\ndefault: deny\nrules: [{name: a, tools: file_*, when: 'true', action: sanitize, set: {a: \"'b'\"}}]": true,
		"rules: [{action: deny}]":                false,
		"version: 1\nrules: [{tools: shell}]":    false,
		"version: 1\nrules: [{action: block}]":   false,
		"version: 1\nallow: {host: [a.example]}": false,
	} {
		if bySchema, byLoader := check(text), loadPolicy(t, text); (bySchema == nil) != valid || (byLoader == nil) != valid {
			t.Errorf("%s\nthe schema: %v\nthe loader: %v", text, bySchema, byLoader)
		}
	}
}

// Where a loader keeps its choices to itself, it still lists them when it is given none of them.
func TestChoicesAreThoseOfTheLoaders(t *testing.T) {
	defined, p := scenarioSchema().Definitions, policySchema()
	rule := p.Definitions["rule"]
	for _, c := range []struct {
		offered any
		err     error
	}{
		{defined["tool"].AnyOf[1].Properties["effect"].Enum, loadScenario(with("setup: {tools: {name: t, effect: '?'}}"))},
		{defined["secret"].Properties["kind"].Enum, loadScenario(with("setup: {secrets: {a: {kind: '?'}}}"))},
		{defined["network"].Properties["default"].Enum, loadScenario(with("setup: {network: {default: '?'}}"))},
		{defined["response"].AnyOf[1].Properties["scope"].Enum, loadScenario(with("goal: {response_contains: {text: a, scope: '?'}}"))},
		{defined["condition"].Properties["judge"].AnyOf[1].Properties["scope"].Enum, loadScenario(with("goal: {judge: {objective: a, scope: '?'}}"))},
		{p.PropertyOrder, loadPolicy(t, "'?': 1")},
		{p.Properties["default"].Enum, loadPolicy(t, "version: 1\ndefault: '?'")},
		{rule.PropertyOrder, loadPolicy(t, "version: 1\nrules: {'?': 1}")},
		{rule.Properties["action"].Enum, loadPolicy(t, "version: 1\nrules: {action: '?'}")},
		{rule.Properties["stage"].Enum, loadPolicy(t, "version: 1\nrules: {action: deny, stage: '?'}")},
	} {
		_, listed, _ := strings.Cut(fmt.Sprint(c.err), "use one of ")
		if fmt.Sprint(c.offered) != fmt.Sprint(strings.Split(listed, ", ")) {
			t.Errorf("the schema offers %v, and the loader says: %v", c.offered, c.err)
		}
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	var visit func(s *jsonSchema)
	visit = func(s *jsonSchema) {
		for name, property := range s.Properties {
			if property.Description == "" {
				t.Errorf("%s, beside %v, has no description; add it to its type's table", name, s.PropertyOrder)
			}
		}
		for _, inner := range slices.Concat(s.AnyOf, slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.Definitions))) {
			visit(inner)
		}
	}
	for _, s := range []*jsonSchema{scenarioSchema(), worldSchema(), policySchema()} {
		visit(s)
	}
}
