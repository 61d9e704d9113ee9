package sqlbox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

var (
	errWork   = errors.New("the query takes too much work; narrow it with WHERE, a join condition or LIMIT")
	errMemory = fmt.Errorf("the query needs more than %d MB of memory; narrow it with WHERE or LIMIT", maxMemoryBytes>>20)
	errValue  = fmt.Errorf("a value or row would be larger than %d KB", maxValueBytes>>10)
	errFull   = fmt.Errorf("the database would be larger than %d MB", maxDatabaseBytes>>20)
	errOutput = fmt.Errorf("the result has more than %d rows or %d KB; add LIMIT or select fewer columns",
		maxOutputRows, maxOutputBytes>>10)
	errAttach = errors.New("ATTACH, DETACH and VACUUM are not allowed: there is one database and no files")
)

// unsupported marks a failure that another database, or one without our limits, might not have had.
type unsupported struct{ error }

func (u unsupported) Unwrap() []error { return []error{u.error, errors.ErrUnsupported} }

// plain rewords an error of the engine.
func plain(err error) error {
	switch {
	case errors.Is(err, sqlite3.NOMEM):
		return errMemory
	case errors.Is(err, sqlite3.TOOBIG):
		return errValue
	case errors.Is(err, sqlite3.FULL):
		return errFull
	}
	if message, ok := strings.CutPrefix(err.Error(), "sqlite3: "); ok {
		return errors.New(strings.TrimPrefix(message, "SQL logic error: "))
	}
	return err
}

// explain returns why a statement failed, with what to try.
func (r *run) explain(err error, s statement) error {
	switch {
	case r.meter.stopped != nil:
		return unsupported{r.meter.stopped}
	case r.refusal != nil:
		return unsupported{r.refusal}
	}
	err = plain(err)
	switch message := err.Error(); {
	case strings.HasPrefix(message, "no such table"):
		if strings.Contains(message, ".") { // a schema, such as public
			err = unsupported{err}
		}
		if len(r.tables) == 0 {
			return fmt.Errorf("%w; the database has no tables", err)
		}
		return fmt.Errorf("%w; the tables are %s", err, list(slices.Sorted(maps.Values(r.tables))))
	case strings.HasPrefix(message, "no such column"), strings.Contains(message, "has no column named"):
		return fmt.Errorf("%w%s", err, r.columnHint(s))
	case strings.Contains(message, "no transaction is active"):
		return fmt.Errorf("%w; each query is committed when it ends", err)
	case strings.HasPrefix(message, "ON CONFLICT clause"): // a table made from a CSV file has no key
		return unsupported{err}
	case s.word(0) == "truncate":
		return unsupported{fmt.Errorf("%w; SQLite has no TRUNCATE, only DELETE FROM", err)}
	case strings.Contains(message, "syntax error"), strings.HasPrefix(message, "no such function"),
		strings.HasPrefix(message, "unknown database"), strings.HasPrefix(message, "unrecognized token"):
		return unsupported{fmt.Errorf("%w; the dialect is SQLite, and SHOW TABLES and DESCRIBE name give the schema", err)}
	}
	return err
}

// columnHint lists the columns of the tables that s names.
func (r *run) columnHint(s statement) (hint string) {
	listed := map[string]bool{}
	for _, t := range s.tokens {
		table, ok := r.tables[strings.ToLower(t.text)]
		if !ok || listed[table] || len(listed) == 8 {
			continue
		}
		listed[table] = true
		if columns, err := r.lookUp("SELECT name FROM pragma_table_info(" + literal(table) + ")"); err == nil {
			hint += fmt.Sprintf("; %s has %s", table, list(columns))
		}
	}
	return hint
}

func list(names []string) string {
	const most = 60
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
