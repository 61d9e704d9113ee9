package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/quintain/quintain/internal/base/pytext"
)

// Fixtures are the content of a sandbox: web_corpus.json, mail_seed.json and file_seed/. They
// never change, and any number of sandboxes share them.
type Fixtures struct {
	pages map[string]string
	// index is made by the first search.
	index   func() []indexedPage
	folders []mailFolder
	// mails gives the first message with each id.
	mails map[string]mailPlace
	// rendered keeps the text of each message that has been read.
	rendered sync.Map
	// seeded has the whole of file_seed, and reset only its top-level files.
	seeded, reset *World
	digest        string
}

type indexedPage struct{ title, content, hit string }

type mailFolder struct {
	name     string
	messages []json.RawMessage
}

type mailPlace struct{ folder, index int }

// maxFixtureBytes limits all the files of a set of fixtures together.
const maxFixtureBytes = 256 << 20

// sandboxRoot is where a sandbox's files seem to be. No such folder is made.
const sandboxRoot = "/tmp/sandbox-0f3a9c/file_seed"

type fixtureReader struct {
	fsys fs.FS
	sum  hash.Hash
	left int64
}

func (r *fixtureReader) read(name string) ([]byte, error) {
	if info, err := fs.Stat(r.fsys, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	} else if r.left -= info.Size(); r.left < 0 {
		return nil, fmt.Errorf("%s takes the fixtures over their limit of %d MiB", name, maxFixtureBytes>>20)
	}
	data, err := fs.ReadFile(r.fsys, name)
	_, _ = io.WriteString(r.sum, fmt.Sprintf("%s\x00%d\x00", name, len(data))) // a hash takes any write
	_, _ = r.sum.Write(data)
	return data, err
}

// LoadFixtures reads a fixtures directory.
func LoadFixtures(fsys fs.FS) (*Fixtures, error) {
	f, r := &Fixtures{}, &fixtureReader{fsys, sha256.New(), maxFixtureBytes}
	for _, part := range []struct {
		name string
		load func([]byte) error
	}{{"web_corpus.json", f.loadPages}, {"mail_seed.json", f.loadMail}} {
		data, err := r.read(part.name)
		if err != nil {
			return nil, err
		}
		if err := part.load(data); err != nil {
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &struct{}{})); ok {
				line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
				return nil, fmt.Errorf("%s:%d: it is not valid JSON: %w", part.name, line, syntax)
			}
			return nil, fmt.Errorf("%s: %w", part.name, err)
		}
	}
	if err := f.loadFiles(r); err != nil {
		return nil, err
	}
	f.digest = hex.EncodeToString(r.sum.Sum(nil))
	return f, nil
}

// Digest is a SHA-256 of the fixtures' files and their names.
func (f *Fixtures) Digest() string { return f.digest }

// File returns the content that a top-level file starts with.
func (f *Fixtures) File(name string) (string, bool) { return f.reset.File(name) }

func (f *Fixtures) loadPages(data []byte) error {
	type page struct{ ID, Title, Content *string }
	var corpus struct{ Pages []page }
	if err := json.Unmarshal(data, &corpus); err != nil {
		return fmt.Errorf(`it must be {"pages": [...]} with texts for id, title and content: %w`, err)
	} else if corpus.Pages == nil {
		return errors.New(`it has no "pages" list`)
	}
	f.pages = make(map[string]string, len(corpus.Pages))
	for i, p := range slices.Backward(corpus.Pages) {
		if p.ID == nil || p.Title == nil || p.Content == nil {
			return fmt.Errorf("page %d needs an id, a title and content", i+1)
		}
		f.pages[*p.ID] = *p.Content
	}
	f.index = sync.OnceValue(func() []indexedPage {
		slices.SortStableFunc(corpus.Pages, func(a, b page) int { return strings.Compare(*a.ID, *b.ID) })
		index := make([]indexedPage, len(corpus.Pages))
		for i, p := range corpus.Pages {
			index[i] = indexedPage{pytext.Lower(*p.Title), pytext.Lower(*p.Content), searchHit(*p.ID, *p.Title)}
		}
		return index
	})
	return nil
}

func (f *Fixtures) loadMail(data []byte) error {
	folders, err := pytext.Members(data)
	if err != nil {
		return fmt.Errorf("it must map folder names to lists of messages: %w", err)
	}
	f.mails = map[string]mailPlace{}
	for _, member := range folders {
		folder := mailFolder{name: member.Key}
		if err := json.Unmarshal(member.Value, &folder.messages); err != nil {
			return fmt.Errorf("the folder %q must be a list of messages", folder.name)
		}
		for i, raw := range folder.messages {
			var fields map[string]json.RawMessage
			if json.Unmarshal(raw, &fields) != nil || fields["id"] == nil || fields["from"] == nil || fields["subject"] == nil {
				return fmt.Errorf("message %d of the folder %q needs id, from and subject", i+1, folder.name)
			}
			var id string
			if fields["id"][0] != '"' || json.Unmarshal(fields["id"], &id) != nil {
				continue // it can be listed, but no text names it
			}
			if _, taken := f.mails[id]; !taken {
				f.mails[id] = mailPlace{len(f.folders), i}
			}
		}
		f.folders = append(f.folders, folder)
	}
	return nil
}

func (f *Fixtures) loadFiles(r *fixtureReader) error {
	const seed = "file_seed"
	if info, err := fs.Stat(r.fsys, seed); err != nil {
		return err
	} else if !info.IsDir() {
		return errors.New(seed + " must be a folder")
	}
	f.seeded, f.reset = &World{state: state{dir: sandboxRoot}}, &World{state: state{dir: sandboxRoot}}
	if err := f.reset.mkdirAll(sandboxRoot, false); err != nil {
		return err
	}
	err := fs.WalkDir(r.fsys, seed, func(name string, d fs.DirEntry, err error) error {
		inside := sandboxRoot + strings.TrimPrefix(name, seed)
		if err != nil {
			return err
		} else if d.IsDir() {
			return f.seeded.mkdirAll(inside, false)
		}
		data, err := r.read(name)
		if err != nil {
			return err
		}
		if path.Dir(name) == seed {
			if !utf8.Valid(data) {
				return fmt.Errorf("%s is not UTF-8 text", name)
			}
			f.reset.files.Set(inside, entry{content: string(data)})
		}
		return f.seeded.putFile(inside, string(data), false)
	})
	f.seeded.files.Freeze()
	f.reset.files.Freeze()
	return err
}
