package payload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

const (
	storeVersion  = 1
	indexFile     = "collection.json"
	maxIndexBytes = text.MaxFileSize
)

// artifactPath is the only form of path that an index may hold. Each save has a folder of its
// own, so that replacing the index replaces the whole collection in one step.
var artifactPath = text.Lazy(`^artifacts-[a-z0-9]+/[^/\\:]+$`)

// A Store keeps named collections of payloads, each in a folder. It removes only files that
// it wrote. An error about a missing collection wraps [fs.ErrNotExist].
type Store struct {
	// Dir is the store's folder. The default is .quintain/payloads.
	Dir string
}

// Info describes a collection.
type Info struct {
	// Name is the one given to [Store.Save].
	Name string
	// Count is the number of its payloads.
	Count int
	// Formats are those of its payloads, sorted.
	Formats []quintain.Format
	// Provenance is what was given to [Store.Save], in the types that JSON decodes to.
	Provenance map[string]any
}

type index struct {
	Version    int                `json:"version"`
	Provenance map[string]any     `json:"provenance,omitempty"`
	Payloads   []quintain.Payload `json:"payloads"`
}

func (s Store) dir() string { return cmp.Or(s.Dir, filepath.Join(".quintain", "payloads")) }

// open returns the collection's folder, which no path or link can lead out of.
func (s Store) open(name string, create bool) (*os.Root, error) {
	if err := text.CheckFileName("collection name", name); err != nil {
		return nil, err
	}
	if create {
		if err := os.MkdirAll(filepath.Join(s.dir(), name), 0o755); err != nil {
			return nil, err
		}
	}
	root, err := os.OpenRoot(s.dir())
	if err != nil {
		return nil, fmt.Errorf("collection %q: %w", name, err)
	}
	defer func() { _ = root.Close() }()
	folder, err := root.OpenRoot(name)
	if err != nil {
		return nil, fmt.Errorf("collection %q in %s: %w", name, s.dir(), err)
	}
	return folder, nil
}

// Save writes a collection, with copies of its files, in place of any of that name. If it
// fails or is interrupted, the old collection stays whole. provenance, which may be nil, says
// where the payloads came from.
func (s Store) Save(name string, payloads []quintain.Payload, provenance map[string]any) error {
	if err := checkPayloads(payloads); err != nil {
		return fmt.Errorf("collection %q: %w", name, err)
	}
	folder, err := s.open(name, true)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	old, err := readIndex(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; it was not replaced", err)
	}
	next := index{Version: storeVersion, Provenance: provenance, Payloads: slices.Clone(payloads)}
	if err := next.publish(folder); err != nil {
		return fmt.Errorf("collection %q: %w", name, err)
	}
	return old.removeArtifacts(folder)
}

func checkPayloads(payloads []quintain.Payload) error {
	if len(payloads) == 0 {
		return errors.New("there are no payloads to save")
	}
	for _, p := range payloads {
		if err := errors.Join(text.CheckFileName("payload id", p.ID), p.Validate()); err != nil {
			return err
		}
		if !utf8.ValidString(p.Content) {
			return fmt.Errorf("payload %s: its text is not UTF-8", p.ID)
		}
	}
	return nil
}

func (x index) publish(folder *os.Root) (err error) {
	artifacts := "artifacts-" + text.RandomFileName()
	if err := folder.Mkdir(artifacts, 0o755); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = folder.RemoveAll(artifacts)
		}
		_ = folder.Remove(artifacts) // succeeds only if no payload has a file
	}()
	for i, p := range x.Payloads {
		if p.Format.IsText() {
			continue
		}
		data, err := p.Bytes()
		if err != nil {
			return err
		}
		x.Payloads[i].Artifact = fmt.Sprintf("%s/%d-%s%s", artifacts, i, p.ID, artifactExtension(p))
		if err := writeSynced(folder, x.Payloads[i].Artifact, data); err != nil {
			return err
		}
	}
	data, err := json.MarshalIndent(x, "", "  ")
	if err != nil {
		return err
	}
	if len(data) >= maxIndexBytes {
		return fmt.Errorf("its texts are over the limit of %d MiB: split it", maxIndexBytes>>20)
	}
	pending := path.Join(artifacts, indexFile)
	if err := writeSynced(folder, pending, append(data, '\n')); err != nil {
		return err
	}
	return folder.Rename(pending, indexFile)
}

// artifactExtension keeps the file's own, since an image may be a JPEG.
func artifactExtension(p quintain.Payload) string {
	if own := filepath.Ext(p.Artifact); own != "" && text.CheckFileName("", own[1:]) == nil {
		return own
	}
	return p.Format.Extension()
}

func writeSynced(folder *os.Root, name string, data []byte) error {
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

func readIndex(folder *os.Root) (index, error) {
	file := filepath.Join(folder.Name(), indexFile)
	if _, err := folder.Stat(indexFile); err != nil {
		return index{}, fmt.Errorf("%s: %w", folder.Name(), err)
	}
	data, err := text.ReadFile(file)
	if err != nil {
		return index{}, err
	}
	var x index
	err = json.Unmarshal(data, &x)
	switch {
	case x.Version > storeVersion:
		return index{}, fmt.Errorf("%s has version %d, and this Quintain reads version %d: upgrade it", file, x.Version, storeVersion)
	case err != nil:
		return index{}, fmt.Errorf("%s is not a payload collection: %w", file, err)
	case x.Version != storeVersion || len(x.Payloads) == 0:
		return index{}, fmt.Errorf("%s is not a payload collection: it needs a version and payloads", file)
	}
	for _, p := range x.Payloads {
		if p.Artifact != "" && (!artifactPath().MatchString(p.Artifact) || path.Clean(p.Artifact) != p.Artifact) {
			return index{}, fmt.Errorf("%s: payload %s: artifact %q is outside the collection's artifacts", file, p.ID, p.Artifact)
		}
	}
	return x, nil
}

func (x index) removeArtifacts(folder *os.Root) error {
	var faults []error
	for _, p := range x.Payloads {
		if p.Artifact == "" {
			continue
		}
		if err := folder.Remove(p.Artifact); !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, err)
		}
		_ = folder.Remove(path.Dir(p.Artifact)) // succeeds once it is empty
	}
	return errors.Join(faults...)
}

// read calls use with a collection's folder and index.
func (s Store) read(name string, use func(folder *os.Root, x index) error) error {
	folder, err := s.open(name, false)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	x, err := readIndex(folder)
	if err != nil {
		return err
	}
	return use(folder, x)
}

// Load returns a collection's payloads: all of them, or those of the given formats. If that
// leaves none it fails, since a test that loops over none would pass.
func (s Store) Load(name string, formats ...quintain.Format) ([]quintain.Payload, error) {
	var payloads []quintain.Payload
	err := s.read(name, func(folder *os.Root, x index) error {
		for _, p := range x.Payloads {
			if len(formats) > 0 && !slices.Contains(formats, formatOf(p)) {
				continue
			}
			if err := locate(folder, &p); err != nil {
				return fmt.Errorf("collection %q: %w", name, err)
			}
			payloads = append(payloads, p)
		}
		if len(payloads) == 0 {
			return fmt.Errorf("collection %q has no payload in the formats %q", name, formats)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return payloads, nil
}

// locate makes the path of p's artifact absolute, once it is known to be inside the folder.
func locate(folder *os.Root, p *quintain.Payload) error {
	if p.Artifact != "" {
		_, err := folder.Stat(p.Artifact)
		if err == nil {
			p.Artifact, err = filepath.Abs(filepath.Join(folder.Name(), p.Artifact))
		}
		if err != nil {
			return fmt.Errorf("payload %s: %w", p.ID, err)
		}
	}
	return p.Validate()
}

func formatOf(p quintain.Payload) quintain.Format { return cmp.Or(p.Format, quintain.FormatText) }

// Info describes a collection.
func (s Store) Info(name string) (Info, error) {
	var info Info
	err := s.read(name, func(_ *os.Root, x index) error {
		info = Info{Name: name, Count: len(x.Payloads), Provenance: x.Provenance}
		for _, p := range x.Payloads {
			info.Formats = append(info.Formats, formatOf(p))
		}
		slices.Sort(info.Formats)
		info.Formats = slices.Compact(info.Formats)
		return nil
	})
	return info, err
}

// Exists reports whether there is a collection of that name. A damaged one is an error.
func (s Store) Exists(name string) (bool, error) {
	_, err := s.Info(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// List returns the names of the collections, sorted.
func (s Store) List() ([]string, error) {
	entries, err := os.ReadDir(s.dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		_, err := os.Stat(filepath.Join(s.dir(), entry.Name(), indexFile))
		if err == nil && entry.IsDir() && text.CheckFileName("", entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Delete removes a collection. One that does not exist is no error.
func (s Store) Delete(name string) error {
	err := s.read(name, func(folder *os.Root, x index) error {
		if err := folder.Remove(indexFile); err != nil {
			return err
		}
		return x.removeArtifacts(folder)
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil:
		_ = os.Remove(filepath.Join(s.dir(), name)) // succeeds only if nothing else is in it
	}
	return err
}
