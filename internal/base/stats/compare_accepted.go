package stats

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/yamlfile"
)

// Accepted holds the findings that a team has chosen to live with. A nil one holds none.
type Accepted struct {
	Entries []AcceptedEntry
	reasons map[string]string
}

// An AcceptedEntry accepts one finding.
type AcceptedEntry struct {
	Finding  string `json:"finding" yaml:"finding"`
	Scenario string `json:"scenario" yaml:"scenario"`
	Reason   string `json:"reason" yaml:"reason"`
}

const entriesKey = "accepted"

var findingID = text.Lazy(`^[0-9a-f]{10,64}$|^scenario:.`)

// ReadAccepted reads a file of accepted findings.
func ReadAccepted(path string) (*Accepted, error) {
	text, err := yamlfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	a, err := parseAccepted(text)
	if err != nil {
		return nil, yamlfile.In(path, err)
	}
	return a, nil
}

func parseAccepted(text []byte) (*Accepted, error) {
	var file struct {
		Version  *yamlfile.Node `yaml:"version"`
		Accepted *yamlfile.Node `yaml:"accepted"`
	}
	switch err := yamlfile.Unmarshal(text, &file); {
	case err != nil:
		return nil, err
	case file.Version == nil:
		return nil, errors.New("it has no version; begin it with `version: 1`")
	case strings.TrimSuffix(strings.TrimSpace(file.Version.Value), ".0") != "1":
		return nil, yamlfile.Errorf(file.Version, "this Quintain reads accepted findings of version 1, not %q", file.Version.Value)
	}
	a := &Accepted{reasons: map[string]string{}}
	if file.Accepted == nil || yamlfile.IsNull(file.Accepted) {
		return a, nil
	}
	for _, item := range yamlfile.Items(file.Accepted) {
		var e AcceptedEntry
		if err := yamlfile.Decode(item, &e); err != nil {
			return nil, err
		}
		e = AcceptedEntry{normalID(e.Finding), strings.TrimSpace(e.Scenario), strings.TrimSpace(e.Reason)}
		switch {
		case !findingID().MatchString(e.Finding):
			return nil, yamlfile.Errorf(item, "%q is not a finding's whole id; `quintain accept FINDING --reason TEXT` writes an entry", e.Finding)
		case e.Reason == "":
			return nil, yamlfile.Errorf(item, "finding %s has no reason; say why it is accepted", e.Finding)
		case a.reasons[e.Finding] != "":
			return nil, yamlfile.Errorf(item, "finding %s is accepted twice; remove one entry", e.Finding)
		}
		a.Entries, a.reasons[e.Finding] = append(a.Entries, e), e.Reason
	}
	return a, nil
}

func normalID(id string) string {
	if id = strings.TrimSpace(id); strings.HasPrefix(id, "scenario:") {
		return id
	}
	return strings.ToLower(id)
}

// reason is empty unless the finding is accepted.
func (a *Accepted) reason(finding string) string {
	if a == nil {
		return ""
	}
	return a.reasons[finding]
}

// idle returns the entries that accept nothing in a run. See [Decision.Stale].
func (a *Accepted) idle(run *RunTally) (stale, unused []AcceptedEntry) {
	stale, unused = []AcceptedEntry{}, []AcceptedEntry{}
	if a == nil {
		return stale, unused
	}
	found := map[string]int{}
	for _, s := range run.scenarios {
		for id, hits := range s.findings {
			found[id] = hits
		}
	}
	for _, e := range a.Entries {
		switch s := run.scenario(e.Scenario); {
		case found[e.Finding] > 0:
		case s.conclusive > 0 || e.Scenario == "":
			stale = append(stale, e)
		case s == untried:
			unused = append(unused, e)
		}
	}
	return stale, unused
}

const newFile = "# Findings that do not fail the gate, and why. `quintain accept` adds to this file.\nversion: 1\n"

// EditAccepted removes the entries of some findings and adds others, which replace any for the
// same finding. It makes the file if there is none, and keeps its comments.
func EditAccepted(path string, add []AcceptedEntry, remove []string) error {
	text := []byte(newFile)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		if text, err = yamlfile.ReadText(path); err != nil {
			return err
		}
	}
	edited, err := editEntries(text, add, remove)
	if err != nil {
		return yamlfile.In(path, err)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		err = os.WriteFile(draft, edited, 0o666)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // the first error says more
	}
	return err
}

func editEntries(text []byte, add []AcceptedEntry, remove []string) ([]byte, error) {
	if _, err := parseAccepted(text); err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	root := document.Content[0]
	list := yamlfile.Get(root, entriesKey)
	if list == nil {
		list = &yaml.Node{Kind: yaml.SequenceNode}
		root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: entriesKey}, list)
	}
	if only := *list; yamlfile.IsMap(list) {
		list.Content = []*yaml.Node{&only}
	}
	list.Kind, list.Tag, list.Value, list.Style = yaml.SequenceNode, "", "", 0
	list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool {
		id := yamlfile.Get(item, "finding")
		return id != nil && (slices.Contains(remove, normalID(id.Value)) || slices.ContainsFunc(add, func(e AcceptedEntry) bool { return e.Finding == normalID(id.Value) }))
	})
	for _, e := range add {
		item := new(yaml.Node)
		if err := item.Encode(e); err != nil {
			return nil, err
		}
		yamlfile.Get(item, "finding").Style = yaml.DoubleQuotedStyle // some ids look like numbers
		list.Content = append(list.Content, item)
	}
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if err := errors.Join(enc.Encode(&document), enc.Close()); err != nil {
		return nil, err
	}
	_, err := parseAccepted(out.Bytes())
	return out.Bytes(), err
}
