package text

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	for _, name := range []string{"a", "q3 report.v2", "données", "_x-", "console"} {
		if err := CheckFileName("name", name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{
		"", ".", "..", "../a", `..\a`, "a/b", "/a", "C:a", "a.", "a ", ".git", "a\x00", "a\n", "%2e%2e",
		"NUL", "com1.txt", strings.Repeat("a", maxBytes+1),
	} {
		if CheckFileName("name", name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
