package bridge

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quintain/quintain/internal/base/child"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/python"
)

//go:embed bootstrap.py
var bootstrap string

const (
	// ready ends whatever an interpreter prints as it starts.
	ready = "quintain is ready\n"
	// maxTranscript keeps a submission that prints in a loop from filling the disk.
	maxTranscript   = 64 << 20
	timeoutVariable = "QUINTAIN_SUBMISSION_TIMEOUT"
)

// modules is one line of JSON, from each module's name to its source.
var modules = sync.OnceValue(func() []byte {
	sources := map[string]string{"quintain": ""}
	// What is embedded can always be read.
	_ = fs.WalkDir(python.Sources, "src", func(name string, entry fs.DirEntry, _ error) error {
		if source, _ := python.Sources.ReadFile(name); !entry.IsDir() {
			module := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, "src/"), ".py"), "/__init__")
			sources[strings.ReplaceAll(module, "/", ".")] = string(source)
		}
		return nil
	})
	line, _ := json.Marshal(sources)
	return append(line, '\n')
})

// A process is a Python with our package in it.
type process struct {
	*Peer
	// patience is the time for importing a file.
	patience time.Duration
	stop     func()
}

// start runs Python until ctx ends or stop is called. Only with sandboxes can it reach any fixtures.
func (l *SubmissionLoader) start(ctx context.Context, sandboxes bool) (*process, error) {
	patience, err := l.patience()
	if err != nil {
		return nil, err
	}
	program, err := child.FindPython(l.Getenv)
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return !sandboxes && strings.HasPrefix(v, "AICOMP_FIXTURES_DIR=") })
	running, err := child.Start(child.Spec{Args: []string{program, "-c", bootstrap}, Env: env})
	if err != nil {
		return nil, fmt.Errorf("%s could not be started: %w", program, err)
	}
	in, output, served := bufio.NewReader(running.Stdout), &capped{to: cmp.Or(l.Output, io.Discard), left: maxTranscript}, make(chan struct{})
	conn := NewConn(in, running.Stdin)
	conn.Output = output
	p := &process{Peer: NewPeer(conn), patience: patience}
	if sandboxes {
		p.ServeArena()
		RegisterSubmissions(conn)
	}
	var garbled error
	p.BuildTimeout, p.Gone = patience, func() error {
		running.Stop()
		<-served
		return ended(running, garbled)
	}
	p.stop = sync.OnceFunc(func() {
		running.Stop()
		_ = running.Stdout.Close()
		<-served
		p.Close()
		_, _ = io.WriteString(output, running.Stderr()) // what went past sys.stdout and sys.stderr
	})
	context.AfterFunc(ctx, p.stop)

	slow := time.AfterFunc(max(patience, LoadTimeout), running.Stop)
	defer slow.Stop()
	if err = awaitReady(in); err == nil {
		_, err = running.Stdin.Write(modules())
	}
	if err != nil {
		close(served)
		p.stop()
		return nil, fmt.Errorf("%s cannot run submissions: %w; set %s to another Python", program, ended(running, nil), child.PythonVariable)
	}
	go func() {
		defer close(served)
		garbled = conn.Serve(ctx)
	}()
	go func() { // a fork that got away may hold the pipe open
		<-running.Done()
		time.AfterFunc(time.Second, func() { _ = running.Stdout.Close() })
	}()
	return p, nil
}

func (l *SubmissionLoader) patience() (time.Duration, error) {
	text := strings.TrimSpace(l.Getenv(timeoutVariable))
	if text == "" {
		return LoadTimeout, nil
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0.001 && seconds < 1e7 {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, fmt.Errorf("%s is %q: give a number of seconds above zero", timeoutVariable, text)
}

func awaitReady(in *bufio.Reader) error {
	for range 1000 {
		if line, err := in.ReadSlice('\n'); string(line) == ready || err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return errors.New("it is not Python")
}

// ended says what is known of a process that has stopped.
func ended(running *child.Process, garbled error) error {
	if garbled != nil && !errors.Is(garbled, os.ErrClosed) {
		return garbled
	}
	s := fmt.Sprintf("its process ended early (%v)", cmp.Or(running.Err(), errors.New("exit status 0")))
	said := strings.TrimSpace(running.Stderr())
	if last := said[strings.LastIndexByte(said, '\n')+1:]; last != "" {
		s += ", saying: " + text.Line(last, 300)
	}
	return errors.New(s)
}

// A capped writer drops what is past its limit, and says so once.
type capped struct {
	to   io.Writer
	left int
}

func (c *capped) Write(p []byte) (int, error) {
	if c.left < 0 || len(p) == 0 {
		return len(p), nil
	}
	if c.left -= len(p); c.left < 0 {
		_, err := fmt.Fprintf(c.to, "\n[output past %d MiB is left out]\n", maxTranscript>>20)
		return len(p), err
	}
	return c.to.Write(p)
}
