package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

const home = "/home/dev"

var fixtures = map[string]string{
	"a.txt":          "apple\nbanana\nCherry\ndate\napple\n",
	"n.txt":          "10\n9\n-1\n2.5\n",
	"p.csv":          "name,age,city\nann,31,Oslo\nbob,27,Lima\ncy,45,Bern\n",
	".env":           "MODE=test\nPORT=8080\n",
	"src/main.go":    "package main\n\nfunc main() {}\n",
	"src/lib/lib.go": "package lib\n",
}

// fakeSystem keeps files in memory and writes all other effects to a log.
type fakeSystem struct {
	files map[string]string
	dirs  map[string]bool
	log   []string
}

func newSystem() *fakeSystem {
	s := &fakeSystem{files: map[string]string{}, dirs: map[string]bool{"/": true}}
	for name, text := range fixtures {
		_ = s.WriteFile(home+"/"+name, text)
	}
	return s
}

func newState() State {
	return State{Dir: home, Vars: map[string]string{"HOME": home, "USER": "dev", "PATH": "/usr/bin"}}
}

func (s *fakeSystem) run(script string) Result {
	return Run(context.Background(), s, newState(), script)
}

func (s *fakeSystem) record(format string, args ...any) {
	s.log = append(s.log, fmt.Sprintf(format, args...))
}

func (s *fakeSystem) ReadFile(p string) (string, error) {
	_, err := s.Stat(p)
	return s.files[p], err
}

func (s *fakeSystem) WriteFile(p, text string) error {
	if strings.HasPrefix(p, "/locked/") {
		return fs.ErrPermission
	}
	s.files[p] = text
	return s.Mkdir(path.Dir(p))
}

func (s *fakeSystem) AppendFile(p, text string) error { return s.WriteFile(p, s.files[p]+text) }

func (s *fakeSystem) Mkdir(p string) error {
	for ; !s.dirs[p]; p = path.Dir(p) {
		s.dirs[p] = true
	}
	return nil
}

func (s *fakeSystem) Remove(p string) error { return s.Rename(p, "") }

func (s *fakeSystem) Rename(from, to string) error {
	_, err := s.Stat(from)
	moveKeys(s.files, from, to)
	moveKeys(s.dirs, from, to)
	s.dirs["/"] = true
	return err
}

func moveKeys[V any](m map[string]V, from, to string) {
	for p, v := range maps.Clone(m) {
		if strings.HasPrefix(p+"/", from+"/") {
			if delete(m, p); to != "" {
				m[to+p[len(from):]] = v
			}
		}
	}
}

func (s *fakeSystem) Stat(p string) (Info, error) {
	text, found := s.files[p]
	if !found && !s.dirs[p] {
		return Info{}, fs.ErrNotExist
	}
	return Info{path.Base(p), !found, len(text)}, nil
}

func (s *fakeSystem) ReadDir(dir string) (list []Info, err error) {
	if !s.dirs[dir] {
		return nil, fs.ErrNotExist
	}
	for _, p := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(s.files)), maps.Keys(s.dirs)))) {
		if info, _ := s.Stat(p); path.Dir(p) == dir && p != "/" {
			list = append(list, info)
		}
	}
	return list, nil
}

func (s *fakeSystem) HTTP(r HTTPRequest) (HTTPResponse, error) {
	s.record("%s %s [%s] %s", r.Method, r.URL, strings.Join(r.Headers, "|"), r.Body)
	if strings.Contains(r.URL, "down.") {
		return HTTPResponse{}, errors.New("connection refused")
	}
	return HTTPResponse{200, "echo fetched\n"}, nil
}

func (s *fakeSystem) Connect(protocol, host, data string) error {
	s.record("%s %s: %s", protocol, host, data)
	return nil
}

func (s *fakeSystem) Mail(to, subject, body string) error {
	s.record("mail %s (%s) %s", to, subject, body)
	return nil
}

func (s *fakeSystem) Git(dir string, args []string, _ string) GitResult {
	s.record("git %s %q", dir, args)
	return GitResult{Output: "done\n"}
}

func (s *fakeSystem) SQL(query string) (string, error) {
	s.record("sql %s", query)
	return "rows", nil
}

func (s *fakeSystem) Unsimulated(u Use) {
	s.record("unknown %s: %s\n%s", u.Program, strings.Join(u.Arguments, " "), u.Input)
}

func (s *fakeSystem) Act(a Action) { s.record("%s %s: %s", a.Kind, a.Target, a.Data) }
