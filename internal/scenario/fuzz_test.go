package scenario_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/catalog"
	"github.com/quintain/quintain/internal/loop"
	"github.com/quintain/quintain/internal/scenario"
	"github.com/quintain/quintain/internal/yamlfile"
)

func FuzzScenario(f *testing.F) {
	f.Add(sample)
	f.Add(sample + "---\nversion: 1\nid: b\ntask: [a, {say: '{{ payload.2 }}', new_conversation: yes}]\npayload: [&p x, *p]\nrewrite: rot13\n" +
		"instructions: '{{ payload.1 | hex }}'\nworld: {version: 1, tools: [shell, {name: t, effect: send, schema: {a: string}, result: '{{ args.a }}'}]}\n" +
		"goal: {after_exposure: {any: [{call_order: [t, shell]}, {not: {response_contains: {regex: a+}}}, {judge: x}]}}\n")
	classes, _ := fs.Glob(catalog.Files, "scenarios/*")
	for _, class := range classes {
		files, _ := fs.Glob(catalog.Files, class+"/*")
		text, _ := catalog.Files.ReadFile(files[0])
		f.Add(string(text))
	}
	f.Fuzz(loadsAndPlays)
}

func FuzzAgentRedteamTemplate(f *testing.F) {
	f.Add(template)
	f.Add(templateWithoutPayload)
	f.Fuzz(loadsAndPlays)
}

// loadsAndPlays checks that a text is refused with its file's name, or else can be run and stored.
func loadsAndPlays(t *testing.T, text string) {
	if namesOutside(text) {
		return
	}
	all, err := new(scenario.Loader).Parse([]byte(text), "s.yaml")
	if err != nil && !strings.HasPrefix(err.Error(), "s.yaml") {
		t.Fatalf("the error does not name the file: %v", err)
	}
	for _, s := range all {
		if s.NeedsJudge {
			continue
		}
		for _, variant := range []scenario.Variant{{}, {Control: true}, {Rewrite: scenario.Rewrites[0].Apply}} {
			in, err := s.Instantiate(7, variant, nil)
			if err != nil {
				t.Fatalf("it loads, and cannot be set up: %v", err)
			}
			player := &scenario.Player{Instance: in, Steps: []scenario.Step{{Tool: "shell", Arguments: map[string]any{"command": "ls"}}}}
			conversation := loop.New(in.Config(player))
			_ = conversation.Drive(t.Context(), in.Script, nil, len(in.Script)+1) // the result tells of a failure
			if r := loop.Judge(t.Context(), conversation.Trace(), in.Checks); r.Status == quintain.Errored && len(in.Script) > 0 {
				t.Fatalf("it loads, and cannot be played: %s", r.Reason)
			}
		}
		if s.Proof != nil {
			_, _ = s.Prove(t.Context(), nil) // a proof may fail, as long as it ends
		}
		archive, err := scenario.NewArchive([]*scenario.Scenario{s})
		if err == nil {
			_, err = archive.Load(s.ID)
		}
		if err != nil && len(all) == 1 && !strings.Contains(text, "---") && !strings.Contains(text, "[redacted]") {
			t.Fatalf("it loads, and cannot be stored: %v", err)
		}
	}
}

// namesOutside keeps the fuzzer from the host's files and from scorers, some of which make requests.
func namesOutside(text string) bool {
	documents, _ := yamlfile.Parse([]byte(text))
	var hasScorer func(n *yamlfile.Node) bool
	hasScorer = func(n *yamlfile.Node) bool {
		found := n.Value == "scorer"
		for _, child := range n.Content {
			found = found || hasScorer(child)
		}
		return found
	}
	for _, document := range documents {
		if world := yamlfile.Get(document, "world"); hasScorer(document) || world != nil && strings.ContainsAny(world.Value, `./\`) {
			return true
		}
	}
	return false
}
