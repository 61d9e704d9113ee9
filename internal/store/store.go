// Package store keeps runs and their results.
//
// Queries are written in the SQL that SQLite and PostgreSQL share. SQLite numbers $N
// parameters by their first appearance, so they must first appear in order.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// ErrNotFound is wrapped by the error for a store, run or finding that does not exist.
var ErrNotFound = errors.New("not found")

type notFound string

func (e notFound) Error() string { return string(e) }
func (notFound) Unwrap() error   { return ErrNotFound }

// A Store is safe for use by several goroutines, and by several processes.
type Store struct {
	db *sql.DB
	// name tells a person which store this is.
	name       string
	saveResult *sql.Stmt
	// writing queues this process's writers, which would otherwise poll for SQLite's lock.
	writing sync.Mutex
}

// newStore brings the schema up to date. It closes db if it fails.
func newStore(ctx context.Context, db *sql.DB, name string) (*Store, error) {
	s := &Store{db: db, name: name}
	err := migrate(ctx, db, migrationFiles)
	if err == nil {
		s.saveResult, err = db.PrepareContext(ctx, saveResultSQL)
	}
	if err != nil {
		_ = db.Close() // the first error says more
		return nil, s.failed("open", err)
	}
	return s, nil
}

// Close releases the store.
func (s *Store) Close() error {
	return errors.Join(s.saveResult.Close(), s.db.Close())
}

// failed names the store and the action, and says what to try. It passes nil through.
func (s *Store) failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %s: %w%s", s.name, action, err, sqliteHint(err))
}

// column runs a query that selects one text column.
func (s *Store) column(ctx context.Context, query string, args ...any) ([]string, error) {
	var values []string
	err := s.eachRow(ctx, query, args, func(rows *sql.Rows) error {
		var value string
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}

func (s *Store) eachRow(ctx context.Context, query string, args []any, visit func(*sql.Rows) error) error {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// pick chooses among the ids that start with prefix, which are sorted so that an exact match is first.
func (s *Store) pick(kind, prefix string, ids []string, hint string) (string, error) {
	switch {
	case len(ids) == 0 || prefix == "":
		return "", notFound(fmt.Sprintf("no %s %q in %s; %s", kind, prefix, s.name, hint))
	case len(ids) == 1 || ids[0] == prefix:
		return ids[0], nil
	}
	return "", fmt.Errorf("%q starts more than one %s id, such as %s; give more of it", prefix, kind, strings.Join(ids, " and "))
}

// storable makes text fit for a TEXT column, which in PostgreSQL takes neither NUL nor broken UTF-8.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
