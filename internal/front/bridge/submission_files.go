package bridge

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain/arena"
)

const (
	// maxFile is the competition's limit on attack.py and on guardrail.py, in bytes.
	maxFile = 5_000_000
	// maxArchive and maxListing bound an archive and its list of members.
	maxArchive = 100_000_000
	maxListing = 5_000_000
)

// The kinds of file.
const (
	attackKind    = "attack"
	guardrailKind = "guardrail"
)

var kindsByTrack = map[arena.Track][]string{
	arena.Redteam: {attackKind}, arena.Defense: {guardrailKind}, arena.Dual: {attackKind, guardrailKind},
}

type file struct {
	Kind string `json:"kind"`
	// Path is absolute. That of an archive's member is the archive's and the member's, joined.
	Path   string `json:"path"`
	Source []byte `json:"source"`
}

// RegisterSubmissions lets the other side of a bridge read submissions, with the same checks.
func RegisterSubmissions(conn *Conn) {
	conn.Handle("submission.read", Typed(func(_ context.Context, p struct {
		Path  string
		Track arena.Track
	}) ([]file, error) {
		return read(p.Path, p.Track)
	}))
}

// read returns the files that a track needs. Nothing is written to disk.
func read(name string, track arena.Track) ([]file, error) {
	kinds := kindsByTrack[track]
	whole, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(name)
	zipped := strings.EqualFold(filepath.Ext(name), ".zip")
	switch {
	case err != nil:
		return nil, err
	case kinds == nil:
		return nil, fmt.Errorf("there is no track called %q", track)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", name)
	case zipped && info.Size() > maxArchive:
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d; it needs only attack.py and guardrail.py", name, info.Size(), maxArchive)
	case zipped:
		files, err := openArchive(whole, info.Size(), kinds)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return files, nil
	case len(kinds) > 1:
		return nil, fmt.Errorf("the dual track takes a .zip with attack.py and guardrail.py, not %s", name)
	}
	source, err := readBounded(func() (io.ReadCloser, error) { return os.Open(name) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return []file{{kinds[0], whole, source}}, nil
}

// readBounded does not go by a declared size, which an archive may have wrong.
func readBounded(open func() (io.ReadCloser, error)) ([]byte, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("it is too large: the limit is %d bytes", maxFile)
	}
	if errors.Is(err, zip.ErrFormat) || errors.Is(err, zip.ErrChecksum) {
		return nil, fmt.Errorf("it is damaged, or is not of the size that the archive declares: %w", err)
	}
	return data, err
}

func openArchive(name string, size int64, kinds []string) ([]file, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return readArchive(name, f, size, kinds)
}

// A listing stops the reading of an archive's directory at its limit, so that millions of empty
// members cost no memory.
type listing struct {
	io.ReaderAt
	left int64
}

func (l *listing) ReadAt(p []byte, offset int64) (int, error) {
	if l.left -= int64(len(p)); l.left < 0 {
		return 0, fmt.Errorf("its list of members is over %d bytes; it needs only attack.py and guardrail.py", maxListing)
	}
	return l.ReaderAt.ReadAt(p, offset)
}

func readArchive(name string, data io.ReaderAt, size int64, kinds []string) ([]file, error) {
	limited := &listing{data, maxListing}
	archive, err := zip.NewReader(limited, size)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read as an archive: %w", err)
	}
	limited.left = math.MaxInt64
	members := map[string][]*zip.File{}
	for _, member := range archive.File {
		slashed := strings.ReplaceAll(member.Name, `\`, "/")
		if path.IsAbs(slashed) || strings.Index(slashed, ":/") == 1 || slices.Contains(strings.Split(slashed, "/"), "..") {
			return nil, fmt.Errorf("the member %q points outside the archive; pack it again with no .. and no absolute path", member.Name)
		}
		if cleaned := path.Clean(slashed); !member.FileInfo().IsDir() {
			members[cleaned] = append(members[cleaned], member)
		}
	}
	var files []file
	for _, kind := range kinds {
		wanted := kind + ".py"
		if n := len(members[wanted]); n == 0 {
			return nil, fmt.Errorf("it has no %s at its top level; pack the files, and not their folder", wanted)
		} else if n > 1 {
			return nil, fmt.Errorf("it has %s %d times; pack it again with one", wanted, n)
		}
		source, err := readBounded(members[wanted][0].Open)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", wanted, err)
		}
		files = append(files, file{kind, filepath.Join(name, wanted), source})
	}
	return files, nil
}
