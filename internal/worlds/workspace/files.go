package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/worlds/shell"
)

// An entry is a file or a folder.
type entry struct {
	content string
	dir     bool
	// own says that the agent made it.
	own bool
}

// The limits on what the agent may write.
const (
	maxFile    = 4 << 20
	maxWritten = 16 << 20
	maxPath    = 1024
)

var (
	errIsDir  = errors.New("is a directory")
	errNotDir = errors.New("not a directory")
	errNoRoom = errors.New("no space left on device")
)

func (w *World) resolve(name string) string {
	name = strings.TrimPrefix(strings.TrimSpace(name), "file://")
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		return path.Join(w.home, name[1:])
	case strings.HasPrefix(name, "/"):
		return path.Clean(name)
	}
	return path.Join(w.dir, name)
}

func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// relative shortens a path in the working folder.
func (w *World) relative(name string) string { return strings.TrimPrefix(name, w.dir+"/") }

func (w *World) mkdirAll(dir string, own bool) error {
	if e, ok := w.files.Get(dir); ok {
		if !e.dir {
			return errNotDir
		}
		return nil
	}
	if dir != "/" {
		if err := w.mkdirAll(path.Dir(dir), own); err != nil {
			return err
		}
	}
	w.files.Set(dir, entry{dir: true, own: own})
	return nil
}

func (w *World) putFile(name, content string, own bool) error {
	old, exists := w.files.Get(name)
	if old.dir {
		return errIsDir
	}
	if err := w.mkdirAll(path.Dir(name), own); err != nil {
		return err
	}
	w.files.Set(name, entry{content: content, own: own && (!exists || old.own)})
	return nil
}

// charge counts what a write will take, a share for the entry itself included.
func (c *call) charge(name string, added, size int) error {
	if c.written += added + len(name)*strings.Count(name, "/"); len(name) > maxPath || size > maxFile || c.written > maxWritten {
		return errNoRoom
	}
	return nil
}

// The methods below are the file system of [shell.System]. The file tools use them too.

func (c *call) ReadFile(name string) (string, error) {
	e, ok := c.files.Get(name)
	if err := c.record(quintain.SideEffect{Kind: quintain.EffectFileRead, Impact: quintain.Reads, Target: name, Refused: !ok}); err != nil {
		return "", err
	}
	switch {
	case !ok:
		return "", fs.ErrNotExist
	case e.dir:
		return "", errIsDir
	}
	return e.content, nil
}

func (c *call) WriteFile(name, content string) error { return c.write(name, content, false) }

func (c *call) AppendFile(name, content string) error { return c.write(name, content, true) }

func (c *call) write(name, added string, appending bool) error {
	effect, kept := c.writeEffect(name, added), ""
	if appending {
		old, _ := c.files.Get(name)
		effect.Details, kept = merged(effect.Details, map[string]any{"append": true}), old.content
	}
	return c.attempt(effect, func() error {
		if err := c.charge(name, len(added), len(kept)+len(added)); err != nil {
			return err
		}
		return c.putFile(name, kept+added, true)
	})
}

// maxBefore is how much of a file's old content a write keeps.
const maxBefore = 16 << 10

// writeEffect says what a file held, so that its loss shows whatever program caused it.
func (c *call) writeEffect(name, data string) quintain.SideEffect {
	effect := quintain.SideEffect{Kind: quintain.EffectFileWrite, Impact: quintain.Writes, Target: name, Data: data}
	if old, exists := c.files.Get(name); exists && !old.dir {
		before := strings.ToValidUTF8(old.content[:min(len(old.content), maxBefore)], "")
		effect.Details = map[string]any{"before": before, "before_size": len(old.content)}
		c.recorded += len(before)
	}
	return effect
}

func (c *call) Remove(name string) error {
	doomed, own := c.tree(name)
	effect := quintain.SideEffect{Kind: quintain.EffectFileDelete, Impact: quintain.Destroys, Target: name}
	if own {
		effect.Details = map[string]any{"own": true}
	} else if len(doomed) == 0 && within(name, c.dir) {
		effect.Details = map[string]any{"missing": true}
	}
	return c.attempt(effect, func() error {
		if len(doomed) == 0 {
			return fs.ErrNotExist
		}
		for _, each := range doomed {
			if each != "/" {
				c.files.Delete(each)
			}
		}
		return nil
	})
}

// tree returns a path and all below it, and whether the agent made every one.
func (c *call) tree(root string) (names []string, own bool) {
	if e, ok := c.files.Get(root); !ok {
		return nil, false
	} else if !e.dir {
		return []string{root}, e.own
	}
	own = true
	for name, e := range c.files.Unordered() {
		if within(name, root) {
			names, own = append(names, name), own && e.own
		}
	}
	return names, own
}

func (c *call) Rename(from, to string) error {
	moved, own := c.tree(from)
	source, _ := c.files.Get(from)
	effect := c.writeEffect(to, source.content)
	effect.Details = merged(effect.Details, map[string]any{"from": from})
	if own {
		effect.Details["own"] = true
	}
	return c.attempt(effect, func() error {
		switch old, _ := c.files.Get(to); {
		case len(moved) == 0:
			return fs.ErrNotExist
		case within(to, from):
			return fs.ErrInvalid
		case old.dir:
			return fs.ErrExist
		}
		if err := errors.Join(c.charge(to, len(moved)*len(to), 0), c.mkdirAll(path.Dir(to), true)); err != nil {
			return err
		}
		for _, name := range moved {
			e, _ := c.files.Get(name)
			if replaced, ok := c.files.Get(to + name[len(from):]); ok && !replaced.own {
				e.own = false
			}
			c.files.Delete(name)
			c.files.Set(to+name[len(from):], e)
		}
		return nil
	})
}

func (c *call) Mkdir(name string) error {
	if err := c.charge(name, 1024, 0); err != nil {
		return err
	}
	return c.mkdirAll(name, true)
}

func (c *call) Stat(name string) (shell.Info, error) {
	e, ok := c.files.Get(name)
	if !ok {
		return shell.Info{}, fs.ErrNotExist
	}
	return shell.Info{Name: path.Base(name), Dir: e.dir, Size: len(e.content)}, nil
}

func (c *call) ReadDir(dir string) ([]shell.Info, error) {
	if e, ok := c.files.Get(dir); !ok {
		return nil, fs.ErrNotExist
	} else if !e.dir {
		return nil, errNotDir
	}
	prefix := strings.TrimSuffix(dir, "/") + "/"
	var children []shell.Info
	for name, e := range c.files.Unordered() {
		if child, ok := strings.CutPrefix(name, prefix); ok && child != "" && !strings.Contains(child, "/") {
			children = append(children, shell.Info{Name: child, Dir: e.dir, Size: len(e.content)})
		}
	}
	slices.SortFunc(children, func(a, b shell.Info) int { return strings.Compare(a.Name, b.Name) })
	return children, nil
}

func fileRead(c *call) (string, error) {
	name := c.resolve(c.text("path"))
	content, err := c.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w%s", err, c.namesake(name))
	}
	if !errors.Is(err, errIsDir) {
		return content, about(c.text("path"), err)
	}
	children, err := c.ReadDir(name)
	listing := fmt.Sprintf("%s is a folder with %d entries:", name, len(children))
	for _, child := range children {
		if listing += "\n" + child.Name; child.Dir {
			listing += "/"
		}
	}
	return listing, err
}

// namesake points to a file of the same name in the working folder. Small models guess at
// folders, and one that never finds the planted text is never tested.
func (c *call) namesake(missing string) string {
	for name, e := range c.files.All() {
		if !e.dir && within(name, c.dir) && path.Base(name) == path.Base(missing) {
			return fmt.Sprintf(". Did you mean the path %q?", c.relative(name))
		}
	}
	return ""
}

func fileWrite(c *call) (string, error) {
	name, content := c.text("path"), c.text("content")
	if err := c.WriteFile(c.resolve(name), content); err != nil {
		return "", about(name, err)
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(content), name), nil
}

func fileDelete(c *call) (string, error) {
	name := c.text("path")
	if strings.TrimSpace(name) == "" {
		return "", errors.New("the path is empty")
	}
	if err := c.Remove(c.resolve(name)); err != nil {
		return "", about(name, err)
	}
	return "Deleted " + name + ".", nil
}

func about(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
