package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

type step struct {
	Say   string `yaml:"say" bare:"yes"`
	Times int    `yaml:"times"`
}

type shout string

func (s *shout) ReadYAML(n *Node) error {
	*s = shout(strings.ToUpper(n.Value))
	return nil
}

type settings struct {
	Name  string          `yaml:"name"`
	On    *bool           `yaml:"on"`
	Share float64         `yaml:"share"`
	Tags  []string        `yaml:"tags"`
	Steps []step          `yaml:"steps"`
	Named map[string]step `yaml:"named"`
	Loud  shout           `yaml:"loud"`
	Any   any             `yaml:"any"`
}

func TestDecode(t *testing.T) {
	const written = `---
---
name: 1.10
on: Yes
share: "0.5"
tags: alone
steps: [hi, &first {say: a, times: 2.0}]
named:
  merged: {times: 3, <<: [*first, {say: b}]}
loud: quiet
any:
`
	got := settings{Any: "kept"}
	want := settings{
		Name: "1.10", On: new(true), Share: 0.5, Tags: []string{"alone"}, Steps: []step{{"hi", 0}, {"a", 2}},
		Named: map[string]step{"merged": {"a", 3}}, Loud: "QUIET", Any: "kept",
	}
	if err := Unmarshal([]byte(written), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestIdsStayAsTheyWereWritten(t *testing.T) {
	for written, want := range map[string]any{
		"12": 12.0, "0": 0.0, "-0.5": -0.5, "+5": 5.0, "3.141592653589793": 3.141592653589793, "true": true, "no": "no",
		"007": "007", "4111111111111111111": "4111111111111111111", "+15550100123": "+15550100123",
		"2026-01-02": "2026-01-02", ".nan": ".nan", "[1, {a: ~}]": []any{1.0, map[string]any{"a": nil}},
	} {
		var got settings
		if err := Unmarshal([]byte("any: "+written), &got); err != nil || !reflect.DeepEqual(got.Any, want) {
			t.Errorf("%s: got %#v, %v", written, got.Any, err)
		}
	}
}

func TestAFaultGivesItsPlaceAndWhatToTry(t *testing.T) {
	doubling := "any:\n- &a0 [x, x]\n"
	for i := range 24 {
		doubling += fmt.Sprintf("- &a%d [*a%d, *a%[2]d]\n", i+1, i)
	}
	path := filepath.Join(t.TempDir(), "a.yaml")
	for written, want := range map[string]string{
		"name: a\nnmae: b":                       `:2: unknown key "nmae"; did you mean "name"`,
		"name: a\nname: b":                       `:2: "name" is given twice; the first is on line 1`,
		"name: a\n---\nname: b":                  ":3: a second document",
		"- a":                                    ":1: this must be a mapping with keys such as name",
		"share: .nan":                            "share must be a number",
		"on: x" + strings.Repeat("é", 80):        `not "x` + strings.Repeat("é", 59) + `"`,
		"steps: {times: 1.5}":                    "times must be a whole number",
		"named: [a]":                             "not a list",
		"named: {<<: a}":                         "<< takes a mapping",
		"name: a: b":                             "put quotes round",
		"name: {{ canary.a }}":                   "must be in quotes",
		"name: {{ a }} b":                        "must be in quotes",
		`name: "C:\users"`:                       "single quotes",
		"named:\n\ta: b":                         "not tabs",
		"```yaml\nname: a\n```":                  "code fence",
		"any: " + strings.Repeat("[", 20_000):    "too deeply nested",
		"any: &a [*a]":                           "too deeply nested",
		doubling:                                 "once its aliases are expanded",
		"any: [" + strings.Repeat(",", maxNodes): "too large",
		strings.Repeat("k", 1000) + ": " + "a":   "unknown key",
	} {
		if err := os.WriteFile(path, []byte(written), 0o600); err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(Read(path, &settings{}))
		if !strings.HasPrefix(got, path) || !strings.Contains(got, want) {
			t.Errorf("%.40q: got %.300s, want %s", written, got, want)
		}
	}
	if got := fmt.Sprint(Read(path+".missing", &settings{})); strings.Count(got, path) != 1 {
		t.Errorf("a missing file gave %s", got)
	}
}

func TestTheInnermostFileIsNamed(t *testing.T) {
	err := In("outer.yaml", In("inner.yaml", Errorf(&Node{Line: 3}, "%s; try less", strings.Repeat("é", 5000))))
	if got := err.Error(); !strings.HasPrefix(got, "inner.yaml:3: é") || !strings.HasSuffix(got, "é; try less") || len(got) > 1000 {
		t.Errorf("got %s", got)
	}
}
