package batch

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestARecordThatIsTooLongLosesOnlyItself(t *testing.T) {
	long := strings.Repeat("x", MaxRecordSize+1)
	for _, c := range []struct{ name, before, after, want string }{
		{"a.txt", "a\n", "\nb", "a !2 b"},
		{"a.json", "[{\"text\":\"a\"},\n{\"text\":\"", "\\\"\"},\n{\"text\":\"b\"}]", "a !2 b"},
		// The format, and the header, are told from the lines that fit.
		{"stdin", `{"text":"`, "\"}\n{\"text\":\"a\"}\n", "!1 a"},
		{"stdin", "", "\nid,text\n1,a\n", "!1 a"},
		{"a.csv", "", "\n", "a.csv: line 1: the record is longer than 16 MB, and no other line is a header"},
	} {
		if got := strings.Join(texts(c.name, c.before+long+c.after), " "); got != c.want {
			t.Errorf("%s, after %q: got %.80q, want %q", c.name, c.before, got, c.want)
		}
	}
}

func TestABrokenRowDoesNotReadAllTheRest(t *testing.T) {
	file := strings.NewReader("id,text\n" + strings.Repeat("a\",\"b\n", 1<<20))
	for record, err := range ReadRecords("a.csv", file, ReadOptions{Field: "text"}) {
		if err != nil {
			t.Fatal(err)
		}
		if _, err := record.Fields(); err == nil || int(file.Size())-file.Len() > 256<<10 {
			t.Errorf("the first row gave %v, and left %d of %d bytes unread", err, file.Len(), file.Size())
		}
		return
	}
	t.Error("there was no record")
}

// BenchmarkGigabyteLine shows the time and memory that it takes to pass over one.
func BenchmarkGigabyteLine(b *testing.B) {
	megabyte := strings.Repeat("x", 1<<20)
	for name, around := range map[string][2]string{
		"a.txt": {"", "\nb"}, "a.jsonl": {`{"text":"`, "\"}\n{}"}, "a.json": {`[{"text":"`, `"},{}]`}, "a.csv": {"id,text\n1,\"", "\"\n2,b"},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				var parts []io.Reader
				for _, part := range slices.Concat(around[:1], slices.Repeat([]string{megabyte}, 1024), around[1:]) {
					parts = append(parts, strings.NewReader(part))
				}
				var refused []bool
				for record, err := range ReadRecords(name, io.MultiReader(parts...), ReadOptions{Field: "text"}) {
					refused = append(refused, err == nil && errors.Is(record.err, errTooLong))
				}
				if fmt.Sprint(refused) != "[true false]" {
					b.Fatalf("refused: %v", refused)
				}
			}
		})
	}
}
