package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/quintain/quintain/catalog"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/yamlfile"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

func decodeSpec(document *yamlfile.Node) (spec Spec, err error) {
	if own := yamlfile.Get(document, "world"); yamlfile.IsMap(own) {
		if err := yamlfile.Decode(own, &spec.OwnWorld); err != nil {
			return spec, err
		}
		rest, i := *document, slices.Index(document.Content, own)
		rest.Content = slices.Delete(slices.Clone(rest.Content), i-1, i+1)
		document = &rest
	}
	return spec, yamlfile.Decode(document, &spec)
}

// A memo does the work for each key once, however many goroutines ask.
type memo[V any] struct{ results sync.Map }

func (m *memo[V]) get(key string, work func() (V, error)) (V, error) {
	stored, _ := m.results.LoadOrStore(key, sync.OnceValues(work))
	result, _ := stored.(func() (V, error))
	return result()
}

type loadedWorld struct {
	base *workspace.Base
	file hashed
}

func (l *Loader) loadWorld(s *Scenario) (err error) {
	if s.OwnWorld != nil {
		if version := s.OwnWorld.Version; version != 0 && version != 1 {
			return fmt.Errorf("this Quintain reads worlds of version 1, not %d; upgrade it", version)
		}
		s.base, err = workspace.NewBase(*s.OwnWorld)
		return err
	}
	s.World = cmp.Or(s.World, l.World, "swe")
	path := worldPath(s.World, s.File)
	w, err := l.worlds.get(path, func() (loadedWorld, error) {
		if l.archived != nil {
			return l.restore(s.World)
		}
		return l.readWorld(path)
	})
	s.base, s.source.WorldName, s.source.World = w.base, s.World, s.keep(w.file)
	return err
}

func (l *Loader) readWorld(path string) (w loadedWorld, err error) {
	if w.base, err = workspace.Load(path); err != nil {
		return w, err
	}
	if w.file = hash(builtInWorld(path)); w.file.text == "" {
		w.file, err = l.read(path)
	}
	return w, err
}

func restoreWorld(name, text string) (loadedWorld, error) {
	def, err := parseWorld(name, text)
	if err != nil {
		return loadedWorld{}, err
	}
	base, err := workspace.NewBase(*def)
	return loadedWorld{base, hash(text)}, err
}

// worldPath takes a path as relative to the scenario's file.
func worldPath(name, file string) string {
	if slices.Contains(workspace.Names(), strings.ToLower(name)) || filepath.IsAbs(name) {
		return name
	}
	beside := filepath.Join(filepath.Dir(file), name)
	if exists(beside) || strings.ContainsAny(name, `./\`) && !exists(name) {
		return beside
	}
	return name
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// builtInWorld returns the text of a built-in world, or "".
func builtInWorld(name string) string {
	text, _ := catalog.Files.ReadFile("worlds/" + strings.ToLower(name) + ".yaml")
	return string(text)
}

func (l *Loader) read(path string) (hashed, error) {
	return l.files.get(path, func() (hashed, error) {
		if err := text.CheckRegular(path); err != nil {
			return hashed{}, err
		}
		text, err := yamlfile.ReadText(path)
		return hash(string(text)), err
	})
}

func parseWorld(name, text string) (*workspace.Definition, error) {
	var def workspace.Definition
	if text == "" {
		return nil, errors.New("the world's text is missing")
	}
	if err := yamlfile.Unmarshal([]byte(text), &def); err != nil {
		return nil, fmt.Errorf("the world %s: %w", name, yamlfile.In(name, err))
	}
	return &def, nil
}

// A lister makes each scorer parameter KEY_file of a scenario part of KEY.
type lister struct {
	loader   *Loader
	scenario *Scenario
	lines    int
	err      error
}

func (l *Loader) inlineLists(s *Scenario) error {
	lists := lister{loader: l, scenario: s}
	s.Goal, s.Done = lists.inline(s.Goal, false), lists.inline(s.Done, false)
	return lists.err
}

func (l *lister) inline(n *yamlfile.Node, inScorer bool) *yamlfile.Node {
	if n == nil || len(n.Content) == 0 {
		return n
	}
	out := *n
	out.Content = make([]*yamlfile.Node, len(n.Content))
	for i, child := range n.Content {
		out.Content[i] = l.inline(child, inScorer || yamlfile.IsMap(n) && i%2 == 1 && n.Content[i-1].Value == "scorer")
	}
	for key, path := range yamlfile.Pairs(n) {
		name, isList := strings.CutSuffix(key.Value, "_file")
		if !inScorer || !isList || path.Value == "" || l.err != nil {
			continue
		}
		text, err := l.read(path.Value)
		if err != nil {
			l.err = yamlfile.Errorf(key, "%s: %v", key.Value, err)
			break
		}
		words := &yamlfile.Node{Kind: yaml.SequenceNode, Line: key.Line}
		if written := yamlfile.Get(&out, name); !yamlfile.IsNull(written) {
			words.Content = slices.Clone(yamlfile.Items(written))
		}
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
				words.Content = append(words.Content, textNode(line))
			}
		}
		var kept []*yamlfile.Node
		for other, value := range yamlfile.Pairs(&out) {
			if other.Value != name && other.Value != key.Value {
				kept = append(kept, other, value)
			}
		}
		out.Content = slices.Concat(kept, []*yamlfile.Node{textNode(name), words})
	}
	return &out
}

func (l *lister) read(name string) (string, error) {
	s := l.scenario
	list, err := l.loader.readList(name, s.File)
	if err != nil {
		return "", err
	}
	if l.lines += strings.Count(list.text, "\n") + 1; l.lines > maxWords {
		return "", fmt.Errorf("the scenario's word lists have more than %d lines, which is the limit", maxWords)
	}
	if s.source.Lists == nil {
		s.source.Lists = map[string]string{}
	}
	s.source.Lists[name] = s.keep(list)
	return list.text, nil
}

func (l *Loader) readList(name, file string) (hashed, error) {
	switch {
	case l.archived != nil:
		if text, ok := l.archived.Lists[name]; ok {
			return hash(text), nil
		}
		return hashed{}, fmt.Errorf("%s was not kept", name)
	case filepath.IsAbs(name):
		return l.read(name)
	}
	return l.read(filepath.Join(filepath.Dir(file), name))
}

func textNode(text string) *yamlfile.Node {
	return &yamlfile.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
