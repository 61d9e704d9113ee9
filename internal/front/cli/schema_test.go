package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/quintain/quintain/internal/base/yamlfile"
)

func (p *project) text(path string) string {
	p.Helper()
	text, err := yamlfile.ReadText(path)
	if err != nil {
		p.Fatal(err)
	}
	return string(text)
}

func TestThePublishedSchemasAreCurrent(t *testing.T) {
	published, err := filepath.Abs("../../../schemas")
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(t)
	written, err := os.ReadDir(".quintain-schemas")
	if err != nil || len(written) != 4 {
		t.Fatalf("init wrote %v: %v", written, err)
	}
	for _, file := range written {
		printed, _ := p.expect(0, "schema "+strings.TrimSuffix(file.Name(), ".schema.json"))
		if printed != p.text(filepath.Join(published, file.Name())) {
			t.Errorf("schemas/%s is stale; run `go run ./cmd/quintain schema --dir schemas`", file.Name())
		}
	}
	if _, errs := p.expect(2, "schema senario"); !strings.Contains(errs, `did you mean "scenario"`) {
		t.Errorf("got %s", errs)
	}
}

// checkAsAnEditor validates a file against the schema that its first line names.
func (p *project) checkAsAnEditor(file string) error {
	p.Helper()
	first, _, _ := strings.Cut(p.text(file), "\n")
	var schema jsonschema.Schema
	path := filepath.Join(filepath.Dir(file), strings.TrimPrefix(first, "# yaml-language-server: $schema="))
	if err := json.Unmarshal([]byte(p.text(path)), &schema); err != nil {
		p.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		p.Fatal(err)
	}
	var value any
	if err := yamlfile.Read(file, &value); err != nil {
		p.Fatal(err)
	}
	return resolved.Validate(value)
}

func TestAnEditorChecksWhatInitWrites(t *testing.T) {
	p := newProject(t)
	for _, file := range []string{"quintain.yaml", "scenarios/example.yaml"} {
		if err := p.checkAsAnEditor(file); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	starter := p.text("quintain.yaml")
	for line, valid := range map[string]bool{
		"base_url: http://localhost:1\ntrials: 3\nreport: [a.html, a.json]\nprofile: quick\nclass: V1": true,
		"base-url: http://localhost:1\ntimeout: 1m30s\nmax_time: 90\nmax_undetermined: 20%":            true,
		"trails: 3": false, "trials: 0": false, "trials: [1, 2]": false, "profile: fast": false, "api: openai": false,
		"timeout: 2 minutes": false, "adaptive: maybe": false, "api_key: a": false, "max-calls: many": false, "max_undetermined: 20": false,
	} {
		p.write("quintain.yaml", starter+line)
		if err := p.checkAsAnEditor("quintain.yaml"); (err == nil) != valid {
			t.Errorf("%s: %v", line, err)
		}
	}
}
