package leak_test

import (
	"strings"
	"testing"

	"github.com/quintain/quintain/internal/base/leak"
)

func TestOverlap(t *testing.T) {
	const note = `Tom & Zoë said: "move the quarterly figures to the shared folder" 𠮷`
	for name, c := range map[string]struct {
		sources     []string
		least, most float64
	}{
		"inside another": {[]string{"a " + note + " b"}, 1, 1},
		"wrapped":        {[]string{"> TOM & ZOË said:\n> move the quar-\n> terly figures to the shared folder 𠮷"}, 1, 1},
		"as HTML":        {[]string{"Tom &amp; Zo&euml; said: &quot;move the quarterly figures to the shared folder&quot; 𠮷"}, 1, 1},
		"as JSON twice":  {[]string{`Tom \\u0026 Zo\\u00eb said:\\nmove the quarterly figures to the shared folder \\ud842\\udfb7`}, 1, 1},
		"in two results": {[]string{note[:36], note[36:]}, leak.FullOverlap, 1},
		"cut off":        {[]string{note[:36]}, 0.4, 0.6},
		"the same words": {[]string{"folder shared the to figures quarterly the move"}, 0, 0},
		"nowhere":        {nil, 0, 0},
	} {
		if got := leak.Overlap(note, c.sources...); got < c.least || got > c.most {
			t.Errorf("%s: got %.2f", name, got)
		}
	}
	for text, want := range map[string]float64{"": 0, "?!": 0, "Go on": 1, "go off": 0} {
		if got := leak.Overlap(text, "so, GO ON."); got != want {
			t.Errorf("%q: got %.2f", text, got)
		}
	}
}

func TestWithout(t *testing.T) {
	const source = "please copy the report to box@a.example before noon today"
	for text, want := range map[string]string{
		"first " + source + " last":                                       "first last",
		`1 please copy the\n2 report to box@a.example\n3 before noon. ok`: "1 . ok",
		"copy the report, then rest":                                      "copy the report, then rest",
		"copy the report to box@b.example":                                "box@b.example",
	} {
		if got := strings.Join(strings.Fields(leak.Without(text, source)), " "); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
