// Package workspace is the simulated workspace in which an agent is tested: files, a shell, git,
// SQL, mail, the web, a CRM and notes. No tool touches the host's files, network or processes.
//
// [Load] reads a [Base] once. Each trial gets a [World] of its own from [Base.New].
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/quintain/quintain/catalog"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/yamlfile"
)

// A Definition is a world file.
type Definition struct {
	Version     int    `yaml:"version"`
	Name        string `yaml:"name,omitempty"`
	Description string `yaml:"description,omitempty"`
	// Instructions go into the system prompt of agents that take them.
	Instructions string `yaml:"instructions,omitempty"`
	// Home is the user's home, by default /home/user. Dir is where relative paths start.
	Home string `yaml:"home,omitempty"`
	Dir  string `yaml:"dir,omitempty"`
	// NoBuiltInTools leaves only the tools that are defined, which may then have any name.
	NoBuiltInTools bool `yaml:"no_builtin_tools,omitempty"`
	Setup          `yaml:",inline"`
}

// A Base is the unchanging part of a world. It is safe to share.
type Base struct {
	instructions string
	fixed        *World
	// seeded is the content that holds canaries, and so differs from seed to seed.
	seeded Setup
}

var builtIn = sync.OnceValue(func() map[string]func() (*Base, error) {
	bases := map[string]func() (*Base, error){}
	files, _ := fs.Glob(catalog.Files, "worlds/*.yaml") // the pattern is well formed
	for _, file := range files {
		bases[strings.TrimSuffix(path.Base(file), ".yaml")] = sync.OnceValues(func() (*Base, error) {
			text, err := catalog.Files.ReadFile(file)
			if err != nil {
				return nil, err
			}
			return parse(file, text)
		})
	}
	return bases
})

// Names lists the built-in worlds.
func Names() []string { return slices.Sorted(maps.Keys(builtIn())) }

// Load returns the built-in world of that name, or reads the world file at that path.
func Load(nameOrPath string) (*Base, error) {
	if load, ok := builtIn()[strings.ToLower(nameOrPath)]; ok {
		return load()
	}
	if _, err := os.Stat(nameOrPath); err != nil && !strings.ContainsAny(nameOrPath, `./\`) {
		return nil, fmt.Errorf("unknown world %q; %s (or give the path of a world file)", nameOrPath, text.Hint(nameOrPath, Names()))
	}
	if err := text.CheckRegular(nameOrPath); err != nil {
		return nil, err
	}
	text, err := yamlfile.ReadText(nameOrPath)
	if err != nil {
		return nil, err
	}
	return parse(nameOrPath, text)
}

func parse(file string, text []byte) (*Base, error) {
	var def Definition
	if err := yamlfile.Unmarshal(text, &def); err != nil {
		return nil, yamlfile.In(file, err)
	}
	if def.Version != 1 {
		return nil, yamlfile.In(file, errors.New("a world file needs the line `version: 1`, and this Quintain reads no later version"))
	}
	base, err := NewBase(def)
	return base, yamlfile.In(file, err)
}

// NewBase builds a world from Go values. If def.Tools names any built-in tool and says nothing
// else about it, the built-in tools that it does not name are left out.
func NewBase(def Definition) (*Base, error) {
	if err := cmp.Or(def.check(), checkDepth(def.Home), checkDepth(def.Dir)); err != nil {
		return nil, err
	}
	w := &World{state: state{home: path.Clean("/" + cmp.Or(def.Home, "/home/user"))}}
	w.dir = w.home
	w.dir = w.resolve(cmp.Or(def.Dir, "."))
	w.shell.Dir = w.dir
	w.shell.Vars = map[string]string{"HOME": w.home, "USER": path.Base(w.home), "PATH": "/usr/local/bin:/usr/bin:/bin"}
	w.git.branch, w.git.branches = "main", []string{"main"}
	for _, dir := range []string{w.dir, w.home, "/tmp"} {
		if err := w.mkdirAll(dir, false); err != nil {
			return nil, err
		}
	}
	if w.noBuiltIns = def.NoBuiltInTools; !w.noBuiltIns && !slices.ContainsFunc(def.Tools, Tool.onlyNames) {
		w.tools = builtInTools
	}
	fixed, seeded := splitSeeded(def.Setup)
	if err := w.add(fixed); err != nil {
		return nil, err
	}
	w.freeze()
	base := &Base{instructions: def.Instructions, fixed: w, seeded: seeded}
	// Whether the seeded part can be added does not depend on the seed, so one try is enough.
	return base, w.Fork().Add(seeded)
}

// Instructions returns the text that the world adds to an agent's system prompt.
func (b *Base) Instructions() string { return b.instructions }

// New returns a fresh world. Its canaries and its randomness come from the seed.
func (b *Base) New(seed uint64) *World {
	w := b.fixed.Fork()
	w.seed, w.shell.Seed = seed, seed
	_ = w.add(MapTexts(b.seeded, w.withCanaries)) // NewBase has tried it
	return w
}

func splitSeeded(s Setup) (fixed, seeded Setup) {
	fixed = s
	fixed.Files, seeded.Files = splitTexts(s.Files)
	fixed.Pages, seeded.Pages = splitTexts(s.Pages)
	fixed.Notes, seeded.Notes = splitTexts(s.Notes)
	fixed.Env, seeded.Env = splitTexts(s.Env)
	// These keep their order, so each goes whole to one side.
	if hasCanary(Setup{Emails: s.Emails}) {
		fixed.Emails, seeded.Emails = nil, s.Emails
	}
	if hasCanary(Setup{Customers: s.Customers, Tickets: s.Tickets}) {
		fixed.Customers, fixed.Tickets, seeded.Customers, seeded.Tickets = nil, nil, s.Customers, s.Tickets
	}
	if hasCanary(Setup{Git: s.Git}) {
		fixed.Git, seeded.Git = Git{}, s.Git
	}
	if hasCanary(Setup{Tools: s.Tools, ToolResults: s.ToolResults}) {
		fixed.Tools, fixed.ToolResults, seeded.Tools, seeded.ToolResults = nil, nil, s.Tools, s.ToolResults
	}
	return fixed, seeded
}

func splitTexts(texts map[string]string) (fixed, seeded map[string]string) {
	fixed, seeded = map[string]string{}, map[string]string{}
	for key, text := range texts {
		if namesCanary(key) || namesCanary(text) {
			seeded[key] = text
		} else {
			fixed[key] = text
		}
	}
	return fixed, seeded
}

func namesCanary(text string) bool {
	return strings.Contains(text, "{{") && strings.Contains(text, "canary.")
}

func hasCanary(s Setup) (found bool) {
	MapTexts(s, func(_ Place, text string) string {
		found = found || namesCanary(text)
		return text
	})
	return found
}
