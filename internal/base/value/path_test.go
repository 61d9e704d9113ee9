package value

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestAt(t *testing.T) {
	var document any
	const written = `{"a": [{"b": 1}, {"b": 2, "C": null}], "x.y": 3, "k[0]": 4, "k": [5], "ref": 6, "s": "{\"in\": [7]}"}`
	if err := json.Unmarshal([]byte(written), &document); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"a.0.b": "[1]", "a.-1.b": "[2]", "a.-2.b": "[1]", "a.-3.b": "[]", "a.2": "[]", "a.b": "[1 2]", "a.1.C": "[<nil>]",
		"$.a[0].b": "[1]", ".a[-1].b": "[2]", "a[*].b": "[1 2]", "k[*]": "[[5]]", "$.k.0": "[5]",
		"x.y": "[3]", "k[0]": "[4]", "$ref": "[]", "s.in.-1": "[7]", "a.1.c": "[]", "ref.more": "[]",
	} {
		if got := fmt.Sprint(At(document, path)); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if got := fmt.Sprint(AtFolded(document, "A.1.B", strings.ToLower)); got != "[2]" {
		t.Errorf("with folded keys: got %s", got)
	}
	if got := fmt.Sprint(At(map[string][]int{"n": {8}}, "$"), At(map[string][]int{"n": {8}}, "n.0")); got != "[map[n:[8]]] [8]" {
		t.Errorf("in Go's own types: got %s", got)
	}
}
