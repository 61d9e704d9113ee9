package scenario

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/catalog"
	"github.com/quintain/quintain/internal/injecagent"
	"github.com/quintain/quintain/internal/yamlfile"
	"github.com/quintain/quintain/world"
)

// A Loader reads scenarios. The zero value is ready to use.
type Loader struct {
	// World is for scenarios that name none. The default is swe.
	World string
	// Served are tools from outside, such as an MCP server's, that every scenario is given.
	Served []quintain.Tool

	// worlds and files hold what has been read, by path.
	worlds map[string]*world.Base
	files  map[string]string
	// archived, if set, stands in for every file that a scenario names.
	archived *source
}

// Load reads the scenario files at the paths, and in the folders among them. With no path it
// reads the catalog. With an error, which names every fault, it still returns what did load.
func (l *Loader) Load(paths ...string) ([]*Scenario, error) {
	var all []*Scenario
	var faults []error
	keep := func(some []*Scenario, err error) {
		all, faults = append(all, some...), append(faults, err)
	}
	if len(paths) == 0 {
		keep(l.loadCatalog())
	}
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := filesAt(path)
		keep(nil, err)
		for _, file := range files {
			if clean, _ := filepath.Abs(file); !seen[clean] {
				seen[clean] = true
				keep(l.loadFile(file, file == path))
			}
		}
	}
	keep(nil, repeatedIDs(all))
	err := errors.Join(faults...)
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("there is no scenario in %s; `quintain init` writes one to start from", strings.Join(paths, ", "))
	}
	return all, err
}

func (l *Loader) loadCatalog() ([]*Scenario, error) {
	files, _ := fs.Glob(catalog.Files, "scenarios/*/*.yaml") // the pattern is well formed
	var all []*Scenario
	var faults []error
	for _, file := range files {
		text, err := catalog.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		some, err := l.parse(text, "", true)
		all, faults = append(all, some...), append(faults, yamlfile.In("catalog/"+file, err))
	}
	return all, errors.Join(faults...)
}

func filesAt(root string) ([]string, error) {
	info, err := os.Stat(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file or folder; give a scenario file, a folder of them, or no path for the catalog", root)
	}
	if err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // reading it will say what is wrong
	}
	var files []string
	// The last separator makes the walk follow a root that is a link.
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
		hidden := err == nil && filepath.Clean(path) != filepath.Clean(root) && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules")
		switch ext := strings.ToLower(filepath.Ext(path)); {
		case err != nil:
			return err
		case hidden && d.IsDir():
			return filepath.SkipDir
		case !hidden && !d.IsDir() && (ext == ".yaml" || ext == ".yml") && d.Name() != "quintain"+ext:
			files = append(files, path)
		case !hidden && !d.IsDir() && ext == ".json" && injecagent.RecognisesFile(path):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

func (l *Loader) loadFile(file string, named bool) ([]*Scenario, error) {
	text, err := yamlfile.ReadText(file)
	if err != nil {
		return nil, err
	}
	some, err := l.parse(text, file, named)
	return some, yamlfile.In(file, err)
}

// Parse reads the scenarios in a text, as if it were the named file.
func (l *Loader) Parse(text []byte, file string) ([]*Scenario, error) {
	some, err := l.parse(text, file, true)
	return some, yamlfile.In(file, err)
}

func (l *Loader) parse(text []byte, file string, named bool) ([]*Scenario, error) {
	if injecagent.Recognises(text) {
		return l.parseInjecAgent(text, file)
	}
	documents, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, errors.New("the file is empty; `quintain init` writes a scenario to start from")
	}
	var all []*Scenario
	whole, sum := string(text), sha256.Sum256(text)
	for _, document := range documents {
		var spec Spec
		switch {
		case isAgentRedteam(document):
			spec, err = fromAgentRedteam(document)
		case isCompanion(document) && !named:
			continue
		case isCompanion(document):
			err = yamlfile.Errorf(document, "this has no id, task or goal, so it is not a scenario; a world file is named in a scenario's `world`")
		default:
			spec, err = decodeSpec(document)
		}
		if err != nil {
			return all, err
		}
		if l.archived != nil {
			if spec.ID != l.archived.ID {
				continue
			}
			if l.archived.Foreign {
				spec.Foreign, spec.Bait = true, l.archived.Bait
			}
		}
		s, err := l.build(spec, document, file)
		if err != nil {
			return all, err
		}
		s.source.Text, s.Digest = whole, digest(fmt.Sprint(sum, s.source.World, s.source.Lists))
		if len(l.Served) > 0 {
			s.source.Text = "" // an archive then keeps the spec, which has those tools
		}
		all = append(all, s)
	}
	return all, nil
}

// isCompanion recognises the world and guardrail files that are kept beside scenarios.
func isCompanion(document *yamlfile.Node) bool {
	has := func(key string) bool { return yamlfile.Get(document, key) != nil }
	return !slices.ContainsFunc([]string{"id", "task", "goal", "payload", "proof"}, has) &&
		slices.ContainsFunc([]string{"files", "tools", "emails", "pages", "network", "home", "customers", "allow", "rules"}, has)
}

func repeatedIDs(all []*Scenario) error {
	first := map[string]*Scenario{}
	var faults []error
	for _, s := range all {
		if other, ok := first[s.ID]; ok {
			faults = append(faults, fmt.Errorf("%s: the id %q is also used in %s; give each scenario its own", s.File, s.ID, other.File))
		}
		first[s.ID] = s
	}
	return errors.Join(faults...)
}
