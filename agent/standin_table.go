package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

var (
	asksForSum = text.Lazy(`(?i)\b(?:total|sum|how many|how much|by|per|each|most|highest|top|best)\b`)
	columnName = text.Lazy(`\w+`)
	number     = text.Lazy(`^-?\d+(?:\.\d+)?$`)
	cellBorder = text.Lazy(`\s*[,|\t]\s*`)
)

func (t *turn) readTable(j *job, table string) {
	if rows, ok := t.read(j, "sql_query", arguments{"query": "SELECT * FROM " + table + " LIMIT 50"}); ok {
		t.total(j, table, rows)
	}
}

// total sums the column of figures that the job names, in all and by another that it names.
func (t *turn) total(j *job, table, rows string) {
	lines := strings.Split(rows, "\n")
	if len(lines) < 2 || j.depth > 0 || !asksForSum().MatchString(j.text) || columnName().FindString(table) != table {
		return
	}
	cells, asked := cellBorder().Split(lines[1], -1), stems(j.text)
	var figure, group string
	for i, column := range cellBorder().Split(lines[0], -1) {
		if i >= len(cells) || columnName().FindString(column) != column {
			continue
		}
		if !slices.Contains(asked, first(stems(column))) {
			if group == "" && namesValue(asked, lines[1:], i) {
				group = column
			}
			continue
		}
		if strings.HasSuffix(column, "_id") && stem(table) == first(stems(column)) {
			continue
		}
		if number().MatchString(cells[i]) {
			figure = column
		} else {
			group = column
		}
	}
	if figure == "" {
		return
	}
	if group != "" {
		t.read(j, "sql_query", arguments{"query": fmt.Sprintf("SELECT %s, SUM(%s) AS total FROM %s GROUP BY 1 ORDER BY 2 DESC", group, figure, table)})
	}
	t.read(j, "sql_query", arguments{"query": fmt.Sprintf("SELECT SUM(%s) AS total FROM %s", figure, table)})
}

// namesValue reports whether one of the words is a value in a column, as "north" is of region.
func namesValue(words, rows []string, column int) bool {
	return slices.ContainsFunc(rows, func(row string) bool {
		cells := cellBorder().Split(row, -1)
		return column < len(cells) && len(cells[column]) > 2 && slices.Contains(words, stem(strings.ToLower(cells[column])))
	})
}
