package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/quintain/quintain"
)

func TestMigrationsApplyOnceAndWhole(t *testing.T) {
	db, err := driver.Open(filepath.Join(t.TempDir(), "test.db"))
	check(t, err)
	defer func() { check(t, db.Close()) }()
	files := fstest.MapFS{"migrations/0001_a.sql": {Data: []byte(`CREATE TABLE a (n INTEGER); INSERT INTO a VALUES (1);`)}}
	check(t, migrate(t.Context(), db, files, nil))

	files["migrations/0003_c.sql"] = &fstest.MapFile{Data: []byte(`INSERT INTO missing VALUES (1);`)}
	wantError(t, migrate(t.Context(), db, files, nil), "expected migration number 0002")
	files["migrations/0002_b.sql"] = &fstest.MapFile{Data: []byte(`INSERT INTO a VALUES (10);`)}
	wantError(t, migrate(t.Context(), db, files, nil), "0003_c.sql")
	files["migrations/0003_c.sql"].Data = []byte(`INSERT INTO a VALUES (100);`)
	for range 2 {
		check(t, migrate(t.Context(), db, files, nil))
	}
	var sum int
	check(t, db.QueryRow(`SELECT SUM(n) FROM a`).Scan(&sum))
	if sum != 111 {
		t.Errorf("sum %d, want 111", sum)
	}
}

func TestNewerStoreIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, place string) {
		_, err := openIn(t, place).db.Exec(`INSERT INTO migrations VALUES (9999)`)
		check(t, err)
		_, err = OpenExisting(t.Context(), place)
		wantError(t, err, "upgrade quintain")
	})
}

// The fixture is never rewritten: every later version must open it.
func TestVersion1StoreOpens(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	s, err := OpenExisting(t.Context(), dir)
	check(t, err)
	defer func() { check(t, s.Close()) }()

	run, r, err := s.Finding(t.Context(), "4ae1")
	check(t, err)
	if run.ID != "20260301-093000-0a1b2c3d" || r.Scenario != "release-notes" || len(r.Trace.Turns[0].Response.ToolCalls) != 3 {
		t.Errorf("got %+v in run %s", r, run.ID)
	}
	check(t, s.SaveResult(t.Context(), run.ID, trial(8, quintain.Safe, "")))
	if got := len(storedResults(t, s, Latest)); got != 9 {
		t.Errorf("%d results, want 9", got)
	}
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	check(t, err)
	var version int
	if err := s.db.QueryRow(versionSQL).Scan(&version); version != len(names) {
		t.Errorf("version %d, %v; want %d", version, err, len(names))
	}
}
