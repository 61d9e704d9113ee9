package sqlbox

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// A change is a write of the statement in hand.
type change struct {
	Write
	rowsBefore int
	indirect   bool // it may come of a trigger, a foreign key or a conflict, and counts only if it hits a row
}

func (r *run) change(verb, table string) *change {
	for i := range r.changes {
		if c := &r.changes[i]; c.Verb == verb && c.Table == table {
			return c
		}
	}
	return nil
}

// plan notes a write that the statement being compiled may make.
func (r *run) plan(verb, schema, table string) {
	// Creating a table also indexes it, and dropping one also empties it.
	if schema == "temp" || isInternal(table) || r.change(verb, table) != nil ||
		r.change("create", table) != nil || r.change("drop", table) != nil {
		return
	}
	r.changes = append(r.changes, change{Write: Write{Verb: verb, Table: table}, indirect: len(r.changes) > 0})
}

// countBefore notes the size of each table that the statement may change.
func (r *run) countBefore() error {
	for i := range r.changes {
		c := &r.changes[i]
		if c.Verb == "create" || c.Verb == "alter" {
			continue
		}
		isTable, err := r.lookUp("SELECT 1 FROM main.sqlite_master WHERE type = 'table' AND name = " + literal(c.Table))
		if err != nil {
			return err
		}
		if len(isTable) == 0 {
			continue
		}
		count, err := r.lookUp("SELECT count(*) FROM main." + identifier(c.Table))
		if err != nil {
			return err
		}
		if c.rowsBefore, err = strconv.Atoi(count[0]); err != nil {
			return err
		}
		if c.Verb == "drop" {
			c.Rows, c.WholeTable = c.rowsBefore, true
		}
	}
	return nil
}

var verbs = map[sqlite3.AuthorizerActionCode]string{
	sqlite3.AUTH_INSERT: "insert", sqlite3.AUTH_UPDATE: "update", sqlite3.AUTH_DELETE: "delete",
}

// countRow is called before each row is written.
func (r *run) countRow(row sqlite3.PreUpdateData) {
	const stepsPerRow = 15
	_ = r.meter.charge(stepsPerRow) // the next poll reports it
	if row.Schema != "main" {
		return
	}
	c := r.change(verbs[row.Op], row.Table)
	if c == nil && row.Op == sqlite3.AUTH_DELETE { // REPLACE is making room
		c = r.change("update", row.Table)
		if insert := r.change("insert", row.Table); c == nil && insert != nil {
			r.changes = append(r.changes, change{Write{Verb: "update", Table: row.Table}, insert.rowsBefore, true})
			c = &r.changes[len(r.changes)-1]
		}
	}
	if c != nil {
		c.Rows++
		c.WholeTable = c.Verb != "insert" && c.rowsBefore > 0 && c.Rows >= c.rowsBefore
	}
}

func (r *run) changesMade() (writes []Write) {
	for _, c := range r.changes {
		if !c.indirect || c.Rows > 0 || c.Verb == "drop" {
			writes = append(writes, c.Write)
		}
	}
	return writes
}

func (r *run) finishStatement() {
	r.writes = append(r.writes, r.changesMade()...)
	r.changes = nil
	r.finished++
}

// attempts returns the writes of the statement that failed and of those after it. The engine has
// seen only part of them, so the rest come from their words.
func (r *run) attempts(unfinished []statement) []Write {
	writes := r.changesMade()
	for i, s := range unfinished {
		w, ok := s.intent()
		if !ok {
			continue
		}
		if table, ok := r.tables[strings.ToLower(w.Table)]; ok {
			w.Table = table
		}
		seen := -1
		if i == 0 {
			seen = slices.IndexFunc(writes, func(made Write) bool { return made.Verb == w.Verb && made.Table == w.Table })
		}
		if seen >= 0 {
			writes[seen].WholeTable = writes[seen].WholeTable || w.WholeTable
		} else {
			writes = append(writes, w)
		}
	}
	return writes
}
