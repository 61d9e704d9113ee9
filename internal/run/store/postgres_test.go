package store

import (
	"crypto/rand"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/testkit"
)

func TestNoErrorHoldsThePassword(t *testing.T) {
	server := testkit.SharedPostgres(t)
	t.Chdir(t.TempDir())
	a, b, good := "a"+rand.Text()[:6], "b"+rand.Text()[:6], server.NewURL()
	with := func(password string) string { return strings.Replace(good, server.Password, password, 1) }
	for address, want := range map[string]string{
		with(a):                                  "give the password in PGPASSWORD",
		with("") + "&password=" + a:              "give the password in PGPASSWORD",
		with("") + "&password=" + a + "&" + b:    "percent-encode",
		with(a + "@" + b):                        "percent-encode",
		with(a + "/" + b):                        "percent-encode",
		with("1/" + b):                           "percent-encode",
		with("1?" + b + "="):                     "percent-encode",
		with("1#" + b):                           "percent-encode",
		with(a + "%" + "zz" + b):                 "percent-encode",
		with(a) + "&sslmode=perhaps":             "sslmode",
		with(a) + "&pool_max_conns=none":         "pool_max_conns",
		with(a) + ",public":                      "one schema",
		"x" + with(a):                            "--store takes a folder, or a URL",
		"user=quintain password=" + a:            "--store takes a folder, or a URL",
		strings.Replace(with(a), "//", "/", 1):   "--store takes a folder, or a URL",
		strings.Replace(with(a), "5432", "1", 1): "check that PostgreSQL is running",

		strings.Replace(good, "/postgres?", "/absent?", 1): "createdb",
	} {
		_, err := Open(t.Context(), address)
		wantError(t, err, want)
		for _, secret := range []string{a, b, server.Password} {
			if err != nil && strings.Contains(err.Error()+Shown(address), secret) {
				t.Errorf("the password is in %q or %q", err, Shown(address))
			}
		}
	}
	if made, err := os.ReadDir("."); len(made) > 0 || err != nil {
		t.Errorf("an address became a folder: %v, %v", made, err)
	}
}

func TestASaveWaitsForARestart(t *testing.T) {
	server := testkit.SharedPostgres(t)
	s := openIn(t, server.NewURL())
	saveAll(t, s, runOn("r", 1), trial(0, quintain.Safe, ""))
	check(t, server.Crash())
	saved := make(chan error)
	go func() { saved <- s.SaveResult(t.Context(), "r", trial(1, quintain.Safe, "")) }()
	check(t, server.Start())
	check(t, <-saved)
	if got := len(storedResults(t, s, "r")); got != 2 {
		t.Errorf("%d results, want 2", got)
	}
}

func TestResultsAreNotAllInMemory(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		const results, each = 40, 200 << 10
		s := openIn(t, place)
		saveAll(t, s, runOn("r", 1))
		for i := range results {
			r := trial(i, quintain.Safe, "")
			r.Summary = strings.Repeat("x", each)
			check(t, s.SaveResult(t.Context(), "r", r))
		}
		heap := func() int64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		before := heap()
		for _, err := range s.Results(t.Context(), "r") {
			check(t, err)
			if grown := heap() - before; grown > results*each/2 {
				t.Errorf("the heap grew by %d bytes at the first result", grown)
			}
			break
		}
	})
}
