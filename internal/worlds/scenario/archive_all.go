package scenario

import (
	"fmt"

	"github.com/quintain/quintain/internal/base/yamlfile"
)

// A shelved scenario is one document of an archived file.
type shelved struct {
	spec     Spec
	document *yamlfile.Node
}

// LoadAll is [Archive.Load] for many scenarios of an archive in which nothing is masked. A file or
// a world that they share is parsed once.
func (a *Archive) LoadAll(ids []string) ([]*Scenario, error) {
	var files memo[map[string]shelved]
	var worlds memo[loadedWorld]
	return loadEach(ids, func(id string) ([]*Scenario, error) {
		if a == nil || a.Sources[id].Text == "" {
			return nil, ErrNotArchived
		}
		digests := a.Sources[id]
		src := digests.mapTexts(func(digest string) string { return a.Texts[digest] })
		shelf, err := files.get(digests.Text, func() (map[string]shelved, error) { return shelve(src.Text) })
		found, ok := shelf[id]
		if err != nil || !ok {
			s, err := a.Load(id) // it says what is wrong
			return []*Scenario{s}, err
		}
		if src.Foreign {
			found.spec.Foreign, found.spec.Bait = true, src.Bait
		}
		loader := Loader{World: src.WorldName, archived: &src}
		if src.World != "" {
			_, _ = loader.worlds.get(worldPath(src.WorldName, src.File), func() (loadedWorld, error) { // build meets any error
				return worlds.get(digests.World, func() (loadedWorld, error) { return restoreWorld(src.WorldName, src.World) })
			})
		}
		s, err := loader.build(found.spec, found.document, src.File)
		if err != nil {
			return nil, fmt.Errorf("the stored scenario %s cannot be loaded: %w", id, yamlfile.In("its copy", err))
		}
		s.source.Text, s.Digest = s.keep(hashed{src.Text, digests.Text}), src.Digest
		return []*Scenario{s}, nil
	})
}

// shelve returns a file's scenarios by id, unchecked.
func shelve(text string) (map[string]shelved, error) {
	documents, err := yamlfile.Parse([]byte(text))
	shelf := map[string]shelved{}
	for _, document := range documents {
		decode := decodeSpec
		if isAgentRedteam(document) {
			decode = fromAgentRedteam
		}
		if spec, err := decode(document); err == nil {
			shelf[spec.ID] = shelved{spec, document}
		}
	}
	return shelf, err
}
