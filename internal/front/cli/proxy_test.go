package cli_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestProxyRefusesBadUsage(t *testing.T) {
	p := newProject(t)
	for line, want := range map[string]string{
		"proxy":                                       "no server to run",
		"proxy -- no-such-server":                     "cannot be run",
		"proxy --guardrail= -- server":                "cannot be empty",
		"proxy --guardrail provenence -- server":      "provenance",
		"proxy --poison-result read -- server":        "TOOL=TEXT",
		"proxy --shadow read=@missing.txt -- server":  "missing.txt",
		"proxy --rug-pull-after 2 -- server":          "goes with --rug-pull",
		"proxy --trace quintain.yaml/traces -- serve": "the trace cannot be written",
	} {
		if out, errs := p.expect(2, line); out != "" || !strings.Contains(errs, want) {
			t.Errorf("%s printed %q and %q, want only %q", line, out, errs, want)
		}
	}
}

func TestProxyExitsAsItsServerDoes(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("sh is not installed")
	}
	p := newProject(t)
	p.write("server.sh", "echo '{\"method\": \"hello\"}'; echo goodbye >&2; exit 42")
	if out, errs := p.expect(42, "proxy -- sh server.sh"); out != "{\"method\": \"hello\"}\n" || errs != "goodbye\n" {
		t.Errorf("it printed %q and %q", out, errs)
	}
}
