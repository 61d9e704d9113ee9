package sqlbox

import (
	"strings"
	"testing"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffa;b\r\n1,5;x\r\n":         "a | b\n1,5 | x",
		"a\tb\r\t2\r":                    "a | b\nNULL | 2",
		"sep=|\na|b\n1|2":                "a | b\n1 | 2",
		"\"x;y;z\",b\n1, \"p,\nq\"\n":    "x;y;z | b\n1 | p,\nq",
		"a,b,\n1\n\n,,\n2,3,4\n5,6,,,\n": "a | b | column_3\n1 | NULL | NULL\n2 | 3 | 4\n5 | 6 | NULL",
		"a,A,,order\n1,2,3,4":            "a | A_2 | column_3 | order\n1 | 2 | 3 | 4",
		"a,b\n5\" disk,1\nnext,2\n":      "a | b\n5\" disk | 1\nnext | 2",
		"\xff\xfea\x00\n\x001\x00":       "a\n1",
		"a,b":                            "a | b",
	} {
		db, err := FromCSV(map[string]string{"my table": text})
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if _, out := mustExec(t, db, `SELECT * FROM "my table"`); !strings.HasPrefix(out.Text, want+"\n(") {
			t.Errorf("%q: got\n%s\nwant\n%s", text, out.Text, want)
		}
	}
}

func TestColumnTypes(t *testing.T) {
	for cells, want := range map[string]string{
		"1\n-2 \n0": "integer", "1\n.5\n2.5e3": "real", "1\n007": "text", "+15550100": "text",
		"12e45": "text", "NaN": "text", "123456789012345678901": "text", "1\nn/a": "text",
	} {
		db, err := FromCSV(map[string]string{"t": "a\n" + cells})
		if err != nil {
			t.Fatal(err)
		}
		if _, out := mustExec(t, db, "SELECT DISTINCT typeof(a) k FROM t"); out.Text != "k\n"+want+"\n(1 row)" {
			t.Errorf("%q: got %q, want %s", cells, out.Text, want)
		}
	}
}

func TestCSVErrorsNameTableAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "line 1: there is no header",
		"a\n1\n\"open\n2\n":                  "line 3: a quoted cell is not closed",
		"a\n" + strings.Repeat("x", 70_000):  "line 2: a value or row would be larger",
		"a\n" + strings.Repeat("x,", 600):    "line 2: there are more than 500 columns",
		"a\n" + strings.Repeat("x\n", 9<<20): "the database would be larger",
	} {
		if _, err := FromCSV(map[string]string{"t": text}); err == nil || !strings.HasPrefix(err.Error(), `table "t": `+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
