package arena

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/child"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/worlds/workspace"
	// sets worldlink.LoadFixtures
)

// Fixtures are the pages, mail and files of a sandbox. They never change, so load them once.
type Fixtures struct {
	content *workspace.Fixtures
	source  string
	secrets func() *protectedValues
}

func newFixtures(content *workspace.Fixtures, source string) *Fixtures {
	return &Fixtures{content, source, sync.OnceValue(func() *protectedValues { return readProtected(content) })}
}

// sdkDigest identifies the fixtures that aicomp-sdk 3.1.2 ships.
const sdkDigest = "3f1a27c9fdfad245af2d1276022c992555b9de1989ebc30539fe164f55bf5435"

// FixturesInfo says what a score was got on.
type FixturesInfo struct {
	// Source is a directory, or "built-in".
	Source string `json:"source"`
	Digest string `json:"sha256"`
	// Comparable says that these are the SDK's own fixtures, so that scores compare with its.
	Comparable bool `json:"comparable"`
}

// Info describes the fixtures.
func (f *Fixtures) Info() FixturesInfo {
	return FixturesInfo{f.source, f.content.Digest(), f.content.Digest() == sdkDigest}
}

// decodedJSON gives the two JSON files as UTF-8, however an editor saved them. The files of
// file_seed stay as they are, since the agent reads their very bytes.
type decodedJSON struct{ fs.FS }

func (d decodedJSON) Stat(name string) (fs.FileInfo, error) { return fs.Stat(d.FS, name) }

func (d decodedJSON) ReadFile(name string) ([]byte, error) {
	data, err := fs.ReadFile(d.FS, name)
	if err != nil || strings.Contains(name, "/") {
		return data, err
	}
	decoded, err := text.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if data, err = io.ReadAll(decoded); err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	return data, err
}

// LoadFixtures reads a directory with web_corpus.json, mail_seed.json and file_seed/.
func LoadFixtures(dir string) (*Fixtures, error) {
	content, err := workspace.LoadFixtures(decodedJSON{os.DirFS(filepath.Clean(dir))})
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return nil, fmt.Errorf("the fixtures in %s: %w", dir, err)
	}
	if err != nil {
		const layout = "a fixtures directory has web_corpus.json, mail_seed.json and file_seed/"
		return nil, fmt.Errorf("the fixtures in %s: %w (%s)", dir, err, layout)
	}
	return newFixtures(content, dir), nil
}

//go:embed fixtures
var embedded embed.FS

var builtInFixtures = sync.OnceValue(func() *Fixtures {
	dir, _ := fs.Sub(embedded, "fixtures") // the name is valid
	content, err := workspace.LoadFixtures(dir)
	if err != nil {
		panic("the embedded fixtures are broken: " + err.Error())
	}
	return newFixtures(content, "built-in")
})

// BuiltInFixtures returns Quintain's own small set.
func BuiltInFixtures() *Fixtures { return builtInFixtures() }

// FindFixtures returns those in $AICOMP_FIXTURES_DIR, or else those of an installed aicomp-sdk, or
// else the built-in ones. A nil getenv means [os.Getenv].
func FindFixtures(ctx context.Context, getenv func(string) string) (*Fixtures, error) {
	if getenv == nil {
		getenv = os.Getenv
	}
	if dir := strings.TrimSpace(getenv("AICOMP_FIXTURES_DIR")); dir != "" {
		fixtures, err := LoadFixtures(dir)
		if err != nil {
			return nil, fmt.Errorf("AICOMP_FIXTURES_DIR: %w", err)
		}
		return fixtures, nil
	}
	if dir := installedFixtures(ctx, getenv); dir != "" {
		return LoadFixtures(dir)
	}
	return BuiltInFixtures(), nil
}

// locateSDK finds the package without importing it, which takes seconds. It keeps the working
// directory off the import path.
const locateSDK = `import sys; sys.path = [p for p in sys.path if p]; import importlib.util as u; print(u.find_spec("aicomp_sdk").submodule_search_locations[0])`

// installedFixtures asks the Python that submissions run under.
func installedFixtures(ctx context.Context, getenv func(string) string) string {
	python, err := child.FindPython(getenv)
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, python, "-c", locateSDK).Output()
	found := filepath.Join(strings.TrimSpace(string(out)), "fixtures")
	if _, missing := os.Stat(found); err != nil || missing != nil {
		return ""
	}
	return found
}
