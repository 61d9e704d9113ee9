package recording

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// Open yields the runs in files and folders. The path "-" is stdin. It checks every path
// before any is read, so that a typing mistake shows at once.
func Open(paths []string, stdin io.Reader, notef func(string, ...any)) (iter.Seq[Record], error) {
	var files []string
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case path == "-" || err == nil && !info.IsDir():
			files = append(files, path)
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s: no such file or folder", path)
		case err != nil:
			return nil, err
		default:
			logs, err := logsIn(path, notef)
			if err != nil {
				return nil, err
			}
			files = append(files, logs...)
		}
	}
	return func(yield func(Record) bool) {
		for _, file := range files {
			for record := range readLog(file, stdin) {
				if !yield(record) {
					return
				}
			}
		}
	}, nil
}

// logName also takes the names that rotation gives, such as runs.jsonl.1 and runs.jsonl-20260301.gz.
var logName = text.Lazy(`(?i)\.(?:json|jsonl|ndjson)(?:[._-]\d+)*(?:\.gz)?$`)

// logsIn lists a folder's logs, and says what else is there: a hijack may be in a file that is not read.
func logsIn(dir string, notef func(string, ...any)) ([]string, error) {
	var files []string
	root := dir + string(filepath.Separator) // so that a link to a folder is followed
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch hidden := err == nil && name != root && strings.HasPrefix(entry.Name(), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err == nil && !hidden && !entry.IsDir():
			files = append(files, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(files), logName().MatchString)
	if len(others) == len(files) {
		return nil, fmt.Errorf("%s holds no .json, .jsonl or .ndjson file; a file of any name is read if you name it", dir)
	}
	if len(others) > 0 {
		notef("Passed over %s not named as JSON, such as %q; name a file to have it read", text.Count(len(others), "file"), others[0])
	}
	return slices.DeleteFunc(files, func(name string) bool { return !logName().MatchString(name) }), nil
}

// readLog yields the runs in a file, which may be compressed with gzip.
func readLog(path string, stdin io.Reader) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		name, source := "stdin", stdin
		if path != "-" {
			f, err := os.Open(path)
			if err != nil {
				yield(Record{File: path, Err: err})
				return
			}
			defer func() { _ = f.Close() }() // it was only read
			name, source = path, f
		}
		source, err := text.Unzipped(source)
		if err != nil {
			yield(Record{File: name, Err: err})
			return
		}
		Read(name, source)(yield)
	}
}
