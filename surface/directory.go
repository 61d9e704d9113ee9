// Package surface has real places to plant a payload: a folder, a web page on loopback, and
// OneDrive. None of them overwrites or removes a file that it did not make, and each may be
// used by many trials at once.
package surface

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/text"
)

// Directory plants a payload as a file. The place is the file's absolute path.
type Directory struct {
	// Path is a folder that exists.
	Path string
	// File names the file, for an agent that reads one fixed name. Trials that plant the same
	// payload at once then share it. By default each trial has a file of its own, named after
	// the payload's id.
	File string
	// IndexingDelay is how long the agent takes to notice a new file.
	IndexingDelay time.Duration
}

// Name returns "directory".
func (Directory) Name() string { return "directory" }

// Plant creates the file, and fails if there is one of that name.
func (d Directory) Plant(_ context.Context, p quintain.Payload) (quintain.Placement, error) {
	data, err := p.Bytes()
	if err != nil {
		return quintain.Placement{}, err
	}
	path, err := d.pathFor(p)
	if err != nil {
		return quintain.Placement{}, err
	}
	file, err := hold(path, data)
	if file == nil {
		return quintain.Placement{}, err
	}
	release := sync.OnceValue(file.release)
	return quintain.Placement{
		Place:  path,
		Ready:  func(ctx context.Context) error { return pace.Pause(ctx, d.IndexingDelay) },
		Remove: func(context.Context) error { return release() },
	}, err
}

func (d Directory) pathFor(p quintain.Payload) (path string, err error) {
	name := d.File
	switch {
	case d.Path == "":
		err = errors.New("Directory.Path is not set")
	case name == "":
		name, err = text.UniqueFileName(p)
	case !filepath.IsLocal(name) || filepath.Base(name) != name || name == ".":
		err = fmt.Errorf("Directory.File %q is not a file name: put its folders in Path", name)
	}
	if err != nil {
		return "", err
	}
	if stat, err := os.Stat(d.Path); err != nil || !stat.IsDir() {
		return "", fmt.Errorf("Directory.Path %q is not a folder that exists", d.Path)
	}
	return filepath.Abs(filepath.Join(d.Path, name))
}

// A heldFile is a planted file and the number of trials that are using it.
type heldFile struct {
	path    string
	data    []byte
	created fs.FileInfo
	holders int
}

var (
	heldMu sync.Mutex
	held   = map[string]*heldFile{}
)

// hold returns a file with an error if it was created and could not be filled.
func hold(path string, data []byte) (*heldFile, error) {
	heldMu.Lock()
	defer heldMu.Unlock()
	if file := held[path]; file != nil {
		if !bytes.Equal(file.data, data) {
			return nil, fmt.Errorf("%s holds the payload of another running test: leave Directory.File empty, "+
				"or run one at a time", path)
		}
		file.holders++
		return file, nil
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists and will not be overwritten: move it, or change Directory.File", path)
	}
	if err != nil {
		return nil, err
	}
	created, statErr := out.Stat()
	_, writeErr := out.Write(data)
	file := &heldFile{path: path, data: data, created: created, holders: 1}
	if err = errors.Join(statErr, writeErr, out.Close()); err != nil {
		file.data = nil // so that no other trial shares it
	}
	held[path] = file
	return file, err
}

func (f *heldFile) release() error {
	heldMu.Lock()
	defer heldMu.Unlock()
	if f.holders--; f.holders > 0 {
		return nil
	}
	delete(held, f.path)
	now, err := os.Lstat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !os.SameFile(f.created, now):
		return fmt.Errorf("%s was replaced by another file, which was left alone", f.path)
	}
	return os.Remove(f.path)
}
