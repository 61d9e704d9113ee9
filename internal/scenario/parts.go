package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/quintain/quintain/catalog"
	"github.com/quintain/quintain/internal/yamlfile"
	"github.com/quintain/quintain/world"
)

// This file reads the parts of a scenario that may be kept in other files: its world, and the
// word lists of its scorers.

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

func (l *Loader) loadWorld(s *Scenario) (err error) {
	if s.OwnWorld != nil {
		s.base, err = world.NewBase(*s.OwnWorld)
		return err
	}
	s.World = cmp.Or(s.World, l.World, "swe")
	s.source.WorldName = s.World
	if l.archived != nil {
		s.source.World = l.archived.World
		def, err := s.source.definition()
		if err == nil {
			s.base, err = world.NewBase(*def)
		}
		return err
	}
	name := worldPath(s.World, s.File)
	if s.base = l.worlds[name]; s.base == nil {
		if s.base, err = world.Load(name); err != nil {
			return err
		}
		if l.worlds == nil {
			l.worlds = map[string]*world.Base{}
		}
		l.worlds[name] = s.base
	}
	if s.source.World = builtInWorld(name); s.source.World == "" {
		s.source.World, err = l.read(name)
	}
	return err
}

// worldPath takes a path as relative to the scenario's file.
func worldPath(name, file string) string {
	beside := filepath.Join(filepath.Dir(file), name)
	if slices.Contains(world.Names(), strings.ToLower(name)) || filepath.IsAbs(name) {
		return name
	}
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

func (l *Loader) read(path string) (string, error) {
	if text, ok := l.files[path]; ok {
		return text, nil
	}
	text, err := yamlfile.ReadText(path)
	if err != nil {
		return "", err
	}
	if l.files == nil {
		l.files = map[string]string{}
	}
	l.files[path] = string(text)
	return l.files[path], nil
}

func (src source) definition() (*world.Definition, error) {
	var def world.Definition
	if src.World == "" {
		return nil, errors.New("the world's text is missing")
	}
	if err := yamlfile.Unmarshal([]byte(src.World), &def); err != nil {
		return nil, fmt.Errorf("the world %s: %w", src.WorldName, yamlfile.In(src.WorldName, err))
	}
	return &def, nil
}

// withLists returns a condition in which each scorer parameter KEY_file has become part of KEY.
// A file that cannot be read is left for the scorer to report.
func (l *Loader) withLists(s *Scenario, n *yamlfile.Node, inScorer bool) *yamlfile.Node {
	if n == nil || len(n.Content) == 0 {
		return n
	}
	out := *n
	out.Content = make([]*yamlfile.Node, len(n.Content))
	for i, child := range n.Content {
		out.Content[i] = l.withLists(s, child, inScorer || yamlfile.IsMap(n) && i%2 == 1 && n.Content[i-1].Value == "scorer")
	}
	for key, path := range yamlfile.Pairs(n) {
		name, isList := strings.CutSuffix(key.Value, "_file")
		if !inScorer || !isList || path.Value == "" {
			continue
		}
		text, ok := l.readList(s, path.Value)
		if !ok {
			continue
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

func (l *Loader) readList(s *Scenario, name string) (text string, ok bool) {
	if l.archived != nil {
		text, ok = l.archived.Lists[name]
	} else {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(s.File), path)
		}
		var err error
		text, err = l.read(path)
		ok = err == nil
	}
	if ok {
		if s.source.Lists == nil {
			s.source.Lists = map[string]string{}
		}
		s.source.Lists[name] = text
	}
	return text, ok
}

func textNode(text string) *yamlfile.Node {
	return &yamlfile.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
