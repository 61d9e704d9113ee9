// Package sqlbox runs an agent's SQL on real SQLite, sealed from the host.
package sqlbox

import (
	"context"
	"errors"
)

// A DB is a database.
type DB struct{}

// An Outcome is what a query did.
type Outcome struct {
	Text   string
	Tables []string
	Writes []Write
}

// A Write is a change to a table.
type Write struct {
	Verb       string
	Table      string
	Rows       int
	WholeTable bool
}

// FromCSV returns a database with a table for each CSV text.
func FromCSV(map[string]string) (DB, error) { return DB{}, nil }

// Exec runs query.
func (db DB) Exec(context.Context, string) (DB, Outcome, error) {
	return db, Outcome{}, errors.ErrUnsupported
}
