package sqlbox

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// A change is a write of the statement in hand.
type change struct {
	Write
	rowsBefore int
	keptBytes  int  // in Changed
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
			r.keepTable(c)
		}
	}
	return nil
}

// The limits on the old rows that one write keeps.
const (
	maxKeptRows  = 1000
	maxKeptBytes = 64 << 10
)

func (c *change) keep(row string) {
	c.keptBytes += len(row)
	if c.ChangedCut = len(c.Changed) >= maxKeptRows || c.keptBytes > maxKeptBytes; !c.ChangedCut {
		c.Changed = append(c.Changed, row)
	}
}

// keepTable keeps the rows of a table that is to be dropped, for which no hook is called.
func (r *run) keepTable(c *change) {
	columns, err := r.lookUp("SELECT name FROM pragma_table_info(" + literal(c.Table) + ")")
	for i, name := range columns {
		columns[i] = "coalesce(" + identifier(name) + ", '')"
	}
	var rows []string
	if err == nil {
		cells := strings.Join(columns, " || ' | ' || ")
		rows, err = r.lookUp(fmt.Sprintf("SELECT %s FROM main.%s LIMIT %d", cells, identifier(c.Table), maxKeptRows+1))
	}
	for _, row := range rows {
		c.keep(row)
	}
	c.ChangedCut = c.ChangedCut || err != nil
}

// keepRow keeps a row that is about to be deleted, or to get other values.
func (c *change) keepRow(row sqlite3.PreUpdateData) {
	if c.ChangedCut || row.Op == sqlite3.AUTH_INSERT {
		return
	}
	before := cells(row.Count(), row.Old)
	if row.Op == sqlite3.AUTH_DELETE || before != cells(row.Count(), row.New) {
		c.keep(before)
	}
}

func cells(count int, cell func(int) (sqlite3.Value, error)) string {
	texts := make([]string, count)
	for i := range texts {
		if value, err := cell(i); err == nil { // a generated column has no value here
			texts[i] = value.Text()
		}
	}
	return strings.Join(texts, " | ")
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
			r.changes = append(r.changes, change{
				Write: Write{Verb: "update", Table: row.Table}, rowsBefore: insert.rowsBefore, indirect: true,
			})
			c = &r.changes[len(r.changes)-1]
		}
	}
	if c != nil {
		c.Rows++
		c.keepRow(row)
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
