package api

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// goName matches a Go name in code marks, and not an environment variable.
var goName = regexp.MustCompile("`((?:[a-z]+\\.)?[A-Z][A-Za-z0-9]*(?:\\.[A-Z][A-Za-z0-9]*)?)(?:\\(\\))?`")

func TestTheNameTablesNameThingsThatExist(t *testing.T) {
	names := map[string]bool{}
	for _, feature := range publicFeatures(t) {
		name, _, _ := strings.Cut(feature, " ")
		names[name] = true
	}
	for page, home := range map[string]string{"docs/rampart.md": "quintain", "docs/agent-redteam.md": "quintain", "docs/pyrit.md": "score"} {
		checked := 0
		for line := range strings.Lines(readText(t, "../"+page)) {
			cells := strings.Split(line, " | ")
			if len(cells) != 2 {
				continue
			}
			// A name may also be a member of a type that its cell has named.
			scopes := []string{"", home + "."}
			for _, match := range goName.FindAllStringSubmatch(cells[1], -1) {
				i := slices.IndexFunc(scopes, func(scope string) bool { return names[scope+match[1]] })
				if checked++; i < 0 {
					t.Errorf("%s names %s, which does not exist", page, match[1])
					continue
				}
				scopes = append(scopes, scopes[i]+match[1]+".")
			}
		}
		if checked == 0 {
			t.Errorf("%s has no table of names", page)
		}
	}
}
