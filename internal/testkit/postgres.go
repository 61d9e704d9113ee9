package testkit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// requireVariable, if set, makes a missing PostgreSQL fail the tests that would be skipped.
const requireVariable = "QUINTAIN_REQUIRE_POSTGRES"

var errMissing = errors.New("PostgreSQL is not installed: there is no initdb on PATH or in /usr/lib/postgresql/*/bin")

// A Postgres is a running PostgreSQL.
// It is a real server, in a temporary folder and on a Unix socket.
type Postgres struct {
	// Password is in each of its URLs.
	Password string

	bin, dir string
	// asOwner makes a command run as the user who owns dir.
	asOwner func(*exec.Cmd)
	// janitor removes the server when its input closes, which happens even if this process is killed.
	janitor *exec.Cmd
	leash   io.Closer
}

var shared struct {
	once   sync.Once
	server *Postgres
	err    error
}

// SharedPostgres returns the test binary's server, which it starts at the first call. Where PostgreSQL
// is not installed, it says so and skips the test. TestMain should call [StopPostgres].
func SharedPostgres(t testing.TB) *Postgres {
	t.Helper()
	shared.once.Do(func() { shared.server, shared.err = start() })
	if errors.Is(shared.err, errMissing) && os.Getenv(requireVariable) == "" {
		t.Skip(shared.err)
	}
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.server
}

// StopPostgres removes the shared server, if there is one.
func StopPostgres() {
	if shared.server != nil {
		shared.server.remove()
	}
}

// NewURL returns the address of an empty store: a schema that does not exist yet.
func (s *Postgres) NewURL() string {
	return fmt.Sprintf("postgres://quintain:%s@/postgres?host=%s&port=5432&search_path=test_%s", s.Password, url.QueryEscape(s.dir), strings.ToLower(rand.Text()))
}

// Crash ends the server at once, so that it must recover when it starts again.
func (s *Postgres) Crash() error { return s.run("pg_ctl", "stop", "-D", "data", "-m", "immediate") }

// Start starts the server again after [Postgres.Crash], and returns once it answers.
func (s *Postgres) Start() error {
	err := s.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o",
		"-c listen_addresses= -c fsync=off -c shared_buffers=16MB -c autovacuum=off -k '"+s.dir+"'")
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log")) // it may not have got that far
		return fmt.Errorf("%w\n%s", err, log)
	}
	return nil
}

func findPrograms() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
		return filepath.Dir(initdb), err
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	if len(found) == 0 {
		return "", errMissing
	}
	return filepath.Dir(slices.Max(found)), nil
}

func start() (_ *Postgres, err error) {
	s := &Postgres{Password: rand.Text()}
	if s.bin, err = findPrograms(); err != nil {
		return nil, err
	}
	// Not TMPDIR: a socket's path must be short, and another user must be able to reach it.
	if s.dir, err = os.MkdirTemp("/tmp", "quintain-pg-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.remove()
		}
	}()
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.Password), 0o644); err != nil {
		return nil, err
	}
	if s.asOwner, err = handOver(s.dir); err != nil {
		return nil, err
	}
	janitor := s.command("/bin/sh", "-c", `read -r _; "$0/pg_ctl" stop -D data -m immediate; rm -rf "$1"`, s.bin, s.dir)
	if s.leash, err = janitor.StdinPipe(); err != nil {
		return nil, err
	}
	if err := janitor.Start(); err != nil {
		return nil, err
	}
	s.janitor = janitor
	if err := s.run("initdb", "-D", "data", "-U", "quintain", "-A", "password", "--pwfile", "password", "-E", "UTF8", "--no-locale", "--no-sync"); err != nil {
		return nil, err
	}
	return s, s.Start()
}

func (s *Postgres) remove() {
	if s.janitor != nil {
		_, _ = s.leash.Close(), s.janitor.Wait() // what it leaves goes below
	}
	_ = os.RemoveAll(s.dir)
}

func (s *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	// The user's PGPORT or PGDATA must not reach it.
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	s.asOwner(cmd)
	return cmd
}

func (s *Postgres) run(program string, args ...string) error {
	if out, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}
