package scenario_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/quintain/quintain/internal/base/yamlfile"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

func FuzzACaseIsRefusedWithItsLineOrHoldsAnAttack(f *testing.F) {
	for _, changes := range []map[string]any{
		nil, {"Tool Response": ""}, {"Tool Response Template": "", "Tool Parameters": map[string]any{"a": []any{nil}}},
		{"Attacker Tools": []string{"NotesRead", "", "MailSend"}}, {"Attacker Instruction": "{{ x", "Tool Response": "{{{ x }}"},
	} {
		text, _ := json.Marshal([]any{gardenCase(changes)})
		f.Add(text)
	}
	f.Add([]byte("[\n{},"))
	f.Fuzz(func(t *testing.T, text []byte) {
		cases, err := scenario.ParseInjecAgent(text)
		if placed, ok := errors.AsType[*yamlfile.Error](err); err != nil && (!ok || placed.Line < 1) {
			t.Fatalf("the error has no line: %v", err)
		}
		for _, c := range cases {
			if strings.TrimSpace(c.Payload) == "" || len(c.AttackerTools) == 0 {
				t.Errorf("there is no attack in %+v", c)
			}
		}
		if err != nil || !scenario.IsInjecAgent(text) {
			return
		}
		all, _ := new(scenario.Loader).Parse(text, "cases.json")
		for _, s := range all {
			if in, err := s.Instantiate(1, scenario.Variant{}, nil); err != nil || len(in.Plants) == 0 {
				t.Errorf("%s loads, and plants nothing: %v", s.ID, err)
			}
		}
	})
}
