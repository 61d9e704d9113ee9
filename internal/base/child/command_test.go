package child

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	cases := map[string][]string{
		`python  agent.py`:               {"python", "agent.py"},
		`"my agent" --say 'a "b"' ''`:    {"my agent", "--say", `a "b"`, ""},
		`run $HOME '|' a"b c"d {prompt}`: {"run", "$HOME", "|", "ab cd", "{prompt}"},
	}
	if runtime.GOOS != "windows" {
		cases[`a\ b "c\"d\n" '\'`] = []string{"a b", `c"d\n`, `\`}
	}
	for line, want := range cases {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v", line, got, err)
		}
	}
	for line, want := range map[string]string{" ": "empty", `a 'b`: "never closed", "a | b": "shell", "a 2>log": "shell", "A=1 b": "export"} {
		if _, err := Split(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestSubstituteTakesWholeArgumentsOnce(t *testing.T) {
	got := Substitute([]string{"{a}", "{a}", "say {a}", "{b}"}, map[string]string{"a": "{b}", "b": "{a}"})
	if want := []string{"{a}", "{b}", "say {a}", "{a}"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
