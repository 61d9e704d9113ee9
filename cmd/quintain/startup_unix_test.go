//go:build unix

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// Every command pays for what packages do at start-up. Bytes stand in for time, which is too noisy to test.
func TestOurPackagesAllocateLessAtStartUpThanTheLibraries(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "--version")
	cmd.Env = append(os.Environ(), asProgram+"=1", "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, trace)
	}
	var ours, libraries int
	var ourLines []string
	for _, found := range regexp.MustCompile(`(?m)^init (\S+) .* (\d+) bytes.*`).FindAllStringSubmatch(string(trace), -1) {
		line, pkg := found[0], found[1]
		size, _ := strconv.Atoi(found[2]) // it is digits
		if strings.HasPrefix(pkg, "github.com/quintain/quintain") {
			ours += size
			ourLines = append(ourLines, line)
		} else {
			libraries += size
		}
	}
	if ours == 0 || ours > libraries {
		t.Errorf("our packages allocate %d bytes, and the libraries %d; use text.Lazy or sync.OnceValue\n%s",
			ours, libraries, strings.Join(ourLines, "\n"))
	}
}
