package mcp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quintain/quintain"
)

// A journal is a trace file that is whole after every call, since clients often kill their
// servers. Each call is written over the closing part, which then follows it.
type journal struct {
	mu   sync.Mutex
	file *os.File
	// end is where the closing part starts.
	end   int64
	comma string
}

// openJournal never writes over an earlier trace. It returns nil for no path.
func openJournal(path, task string) (*journal, error) {
	if path == "" {
		return nil, nil
	}
	ext, stamp := filepath.Ext(path), time.Now().UTC().Format("20060102-150405-")+strings.ToLower(rand.Text()[:6])
	if !slices.Contains([]string{".json", ".jsonl", ".ndjson"}, strings.ToLower(ext)) {
		path, ext = filepath.Join(path, stamp+".json"), ".json"
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	const fresh = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := os.OpenFile(path, fresh, 0o600)
	if errors.Is(err, fs.ErrExist) {
		file, err = os.OpenFile(strings.TrimSuffix(path, ext)+"-"+stamp+ext, fresh, 0o600)
	}
	if err != nil {
		return nil, err
	}
	j := &journal{file: file}
	opening := fmt.Sprintf(`{"observability":%q,"turns":[{"number":0,"request":%s,"response":{"text":"","tool_calls":[`,
		quintain.ToolOnly, encode(quintain.Request{Prompt: task}))
	if err := j.write(opening, nil); err != nil {
		j.discard()
		return nil, err
	}
	return j, nil
}

func (j *journal) add(call quintain.ToolCall, tools []quintain.Tool) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	call.Time = time.Now().UTC()
	text := j.comma + string(encode(call))
	j.comma = ","
	return j.write(text, tools)
}

// write leaves nothing of the old closing part behind, because the list of tools only grows.
func (j *journal) write(text string, tools []quintain.Tool) error {
	_, err := j.file.WriteAt(fmt.Appendf(nil, "%s]}}],\"tools\":%s}\n", text, encode(tools)), j.end)
	j.end += int64(len(text))
	return err
}

func (j *journal) close() error {
	if j == nil {
		return nil
	}
	return j.file.Close()
}

func (j *journal) discard() {
	if j != nil {
		_, _ = j.file.Close(), os.Remove(j.file.Name()) // it holds nothing
	}
}
