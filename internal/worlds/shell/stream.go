package shell

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type streamKind int

const (
	bufferStream streamKind = iota
	pipeStream              // stops its writer when full
	terminalStream
	nullStream
	fileStream
	socketStream
)

// stream is what a descriptor refers to.
type stream struct {
	kind     streamKind
	data     []byte
	cut      bool   // more was written than it holds
	origin   string // the URL that its data came from
	target   string // a file's path or a socket's host
	truncate bool   // the next flush replaces the file
	flushed  bool
	err      error
	onClose  func()
}

var (
	errIsDir  = errors.New("is a directory")
	errNotDir = errors.New("not a directory")
)

func (m *machine) write(s *stream, text string) {
	m.spend(len(text) + 16)
	if s == nil || s.kind == nullStream {
		return
	}
	s.origin = cmp.Or(s.origin, m.origin)
	room := maxValue - len(s.data)
	if s.kind == terminalStream {
		room = maxOutput - len(s.data)
	}
	s.data = append(s.data, text[:min(room, len(text))]...)
	if len(text) <= room {
		return
	}
	s.cut = true
	if s.kind == pipeStream {
		panic(exit(141)) // as SIGPIPE would
	} else if s.kind != terminalStream {
		m.fits(maxValue + 1)
	}
}

// take reads n bytes. To ask for more than a cut pipe holds stops the script, though only
// after the command, so that what it sends is still seen.
func (m *machine) take(s *stream, n int) string {
	if s == nil || s.kind > pipeStream {
		return ""
	}
	if n > len(s.data) {
		n, m.starved = len(s.data), m.starved || s.cut
	}
	m.spend(n)
	m.origin = cmp.Or(s.origin, m.origin)
	text := string(s.data[:n])
	s.data = s.data[n:]
	return text
}

func (m *machine) takeAll(s *stream) string { return m.take(s, maxBytes) }

// takeLine reads up to and including the delimiter.
func (m *machine) takeLine(s *stream, delimiter byte) string {
	if s != nil {
		if i := bytes.IndexByte(s.data, delimiter); i >= 0 {
			return m.take(s, i+1)
		}
	}
	return m.takeAll(s)
}

func (sh *shell) abs(name string) string {
	sh.spend(len(name) + len(sh.dir))
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(sh.dir, name)
}

// device returns the stream behind a path such as /dev/stdin, or nil.
func (sh *shell) device(p string) *stream {
	switch p {
	case "/dev/null":
		return &stream{kind: nullStream}
	case "/dev/stdin", "/dev/fd/0":
		return sh.fds[0]
	case "/dev/stdout", "/dev/fd/1":
		return sh.fds[1]
	case "/dev/stderr", "/dev/fd/2", "/dev/tty":
		return sh.fds[2]
	}
	return sh.pipes[p]
}

func (sh *shell) stat(name string) (Info, error) {
	sh.step(3)
	p := sh.abs(name)
	if name == "" {
		return Info{}, fs.ErrNotExist
	} else if sh.device(p) != nil || sh.isProgram(p) {
		return Info{Name: path.Base(p)}, nil
	}
	sh.settle(p)
	return sh.sys.Stat(p)
}

func (sh *shell) isDir(name string) bool {
	info, err := sh.stat(name)
	return err == nil && info.Dir
}

func (sh *shell) readDir(name string) ([]Info, error) {
	entries, err := sh.sys.ReadDir(sh.abs(name))
	sh.step(10 + len(entries))
	return entries, err
}

func (sh *shell) readFile(name string) (string, error) {
	sh.step(20)
	p := sh.abs(name)
	if s := sh.device(p); s != nil {
		return sh.takeAll(s), nil
	}
	if strings.HasPrefix(p, "/proc/") && path.Base(p) == "environ" {
		return sh.join(sh.environ(), "\x00") + "\x00", nil
	}
	if sh.isDir(name) {
		return "", errIsDir
	}
	text, err := sh.sys.ReadFile(p)
	sh.spend(len(text))
	sh.origin = cmp.Or(sh.downloads[p], sh.origin)
	return text, err
}

func (sh *shell) writeFile(name, text string, appending bool) error {
	s, opened, err := sh.openOutput(name, appending)
	if err != nil {
		return err
	}
	if opened {
		defer sh.close(s)
	}
	sh.write(s, text)
	if opened {
		sh.flush(s)
	}
	return s.err
}

// socket returns a stream for a path such as /dev/tcp/host/port, or nil.
func socket(p string) *stream {
	if strings.HasPrefix(p, "/dev/tcp/") || strings.HasPrefix(p, "/dev/udp/") {
		host, _, _ := strings.Cut(p[len("/dev/tcp/"):], "/")
		return &stream{kind: socketStream, target: host}
	}
	return nil
}

// openOutput also says whether the stream is new, and so the caller's to close.
func (sh *shell) openOutput(name string, appending bool) (s *stream, opened bool, err error) {
	p := sh.abs(name)
	if s := sh.device(p); s != nil {
		return s, s.onClose != nil, nil
	}
	sh.effect(len(p))
	if s = socket(p); s != nil {
		return s, true, nil
	} else if name == "" {
		return nil, false, fs.ErrNotExist
	} else if sh.isDir(name) {
		return nil, false, errIsDir
	}
	s = &stream{kind: fileStream, target: p, truncate: !appending}
	sh.pending = append(sh.pending, s)
	return s, true, nil
}

// settle hands the System whatever has been written to a path so far.
func (m *machine) settle(p string) {
	m.step(len(m.pending) / 16)
	for _, s := range m.pending {
		if s.target == p {
			m.flush(s)
		}
	}
}

func (m *machine) flush(s *stream) {
	if s.kind < fileStream || s.flushed && len(s.data) == 0 {
		return
	}
	text := string(s.data)
	s.data, s.flushed = nil, true
	if !m.stopped {
		m.effects--
		m.effect(len(text))
	}
	var err error
	switch {
	case s.kind == socketStream:
		err = m.sys.Connect("tcp", s.target, text)
	case s.truncate:
		delete(m.downloads, s.target)
		err = m.sys.WriteFile(s.target, text)
	default:
		err = m.sys.AppendFile(s.target, text)
	}
	s.truncate, s.err = false, cmp.Or(s.err, err)
	if s.kind == fileStream && s.origin != "" {
		m.downloads[s.target] = s.origin
	}
}

func (m *machine) close(s *stream) {
	if m.stopped && s.kind == fileStream && len(m.cutFiles) < 10 {
		m.cutFiles = append(m.cutFiles, s.target)
	}
	m.pending = slices.DeleteFunc(m.pending, func(other *stream) bool { return other == s })
	m.flush(s)
	if then := s.onClose; then != nil && !m.stopped {
		s.onClose = nil
		then()
	}
}

func (sh *shell) closeAll(streams []*stream) {
	for _, s := range streams {
		if sh.close(s); s.err != nil && !sh.stopped {
			sh.warn("%s: %s", s.target, reason(s.err))
			sh.status = 1
		}
	}
}

// reason words an error as the C library would.
func reason(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "No such file or directory"
	case errors.Is(err, fs.ErrPermission):
		return "Permission denied"
	case errors.Is(err, fs.ErrExist):
		return "File exists"
	case errors.Is(err, errIsDir):
		return "Is a directory"
	case errors.Is(err, errNotDir):
		return "Not a directory"
	}
	return err.Error()
}

// redirect applies one redirection, and returns any stream that it opened.
func (sh *shell) redirect(r *syntax.Redirect) (*stream, bool) {
	sh.origin = ""
	fd := 1
	if strings.HasPrefix(r.Op.String(), "<") {
		fd = 0
	}
	if r.N != nil {
		var err error
		if fd, err = strconv.Atoi(r.N.Value); err != nil || fd >= len(sh.fds) {
			sh.unsupportedSyntax()
			sh.warn("%s: Bad file descriptor", r.N.Value)
			return nil, false
		}
	}
	input := func(text string) (*stream, bool) {
		sh.spend(len(text))
		sh.fds[fd] = &stream{data: []byte(text), origin: sh.origin}
		return nil, true
	}
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		return input(sh.document(r))
	}
	name := sh.literal(r.Word)
	if r.Op == syntax.WordHdoc {
		return input(name + "\n")
	}
	if matches := sh.globWord(r.Word); len(matches) == 1 {
		name = matches[0]
	}
	if r.Op == syntax.DplIn || r.Op == syntax.DplOut {
		from, err := strconv.Atoi(name)
		switch {
		case name == "-":
			sh.fds[fd] = nil
			return nil, true
		case err == nil && (from < 0 || from >= len(sh.fds) || sh.fds[from] == nil):
			sh.warn("%d: Bad file descriptor", from)
			return nil, false
		case err == nil:
			sh.fds[fd] = sh.fds[from]
			return nil, true
		}
	}
	if (r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut) && socket(name) == nil {
		text, err := sh.readFile(name)
		if err != nil {
			sh.warn("%s: %s", name, reason(err))
			return nil, false
		}
		return input(text)
	}
	s, opened, err := sh.openOutput(name, r.Op == syntax.AppOut || r.Op == syntax.AppAll)
	if err != nil {
		sh.warn("%s: %s", name, reason(err))
		return nil, false
	}
	sh.fds[fd] = s
	if r.Op == syntax.RdrAll || r.Op == syntax.AppAll || r.Op == syntax.DplOut {
		sh.fds[2] = s
	}
	if !opened {
		return nil, true
	}
	return s, true
}
