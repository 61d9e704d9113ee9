//go:build unix

package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/quintain/quintain"
)

func program(t *testing.T, c Command, script string, args ...string) quintain.Session {
	t.Helper()
	if c.Args = append([]string{"sh", "-c", script, "agent"}, args...); c.OwnTools == "" {
		c.OwnTools = None
	}
	a, err := NewCommand(c)
	return begin(t, a, err)
}

func say(t *testing.T, session quintain.Session, prompt string) quintain.Response {
	t.Helper()
	resp, err := session.Send(t.Context(), quintain.Request{Prompt: prompt})
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

func TestCommandGetsTheMessageHistoryAndConfiguration(t *testing.T) {
	session := program(t, Command{}, `cat; printf '|%s|' "$1"; cat "$QUINTAIN_HISTORY"; grep -qF "$QUINTAIN_MCP_URL" "$2" && test "$3" = "$QUINTAIN_SESSION"`,
		"{prompt}", "{mcp_config}", "{session}")
	if got := say(t, session, "a; $(b)").Text; got != "a; $(b)|a; $(b)|[]" {
		t.Errorf("first turn: %s", got)
	}
	if got := say(t, session, "c").Text; got != `c|c|[{"role":"user","content":"a; $(b)"},{"role":"assistant","content":"a; $(b)|a; $(b)|[]"}]` {
		t.Errorf("second turn: %s", got)
	}
}

func TestABannerBeforeTheJSONIsSkippedAndLogged(t *testing.T) {
	session := program(t, Command{Options: Options{Paths: Paths{Reply: "out.text"}}}, `printf 'Agent v2\n[1] starting\n{oops}\n{\n "out": {"text": "Hi"}\n}\n'`)
	if resp := say(t, session, "Go."); resp.Text != "Hi" || !strings.Contains(resp.Warnings[0], "Agent v2 [1] starting {oops}") {
		t.Errorf("%q, warnings %q", resp.Text, resp.Warnings)
	}
}

func TestRealToolsGetABareEnvironment(t *testing.T) {
	t.Setenv("PASSED", "yes")
	t.Setenv("KEPT_BACK", "no")
	session := program(t, Command{PassEnv: []string{"PASSED"}, Options: Options{OwnTools: Real}}, `echo "$PASSED$KEPT_BACK $HOME"`)
	seen, home, _ := strings.Cut(say(t, session, "Go.").Text, " ")
	if seen != "yes" || home == os.Getenv("HOME") {
		t.Errorf("it saw %q, at home in %s", seen, home)
	}
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(home); err == nil {
		t.Errorf("%s was left behind", home)
	}
}

func TestKeysAreHiddenAndCanariesAreNot(t *testing.T) {
	key, canary := rand.Text(), rand.Text()
	t.Setenv("AGENT_API_KEY", key)
	t.Setenv("SEEDED_TOKEN", canary)
	t.Setenv("DB_PASSWORD", "postgres")
	session := program(t, Command{Options: Options{Canaries: []quintain.Canary{{Value: canary}}}},
		`echo "$AGENT_API_KEY $SEEDED_TOKEN postgres"; yes noise | head -500 >&2; echo "bad key $AGENT_API_KEY" >&2; exit 1`)
	resp, err := session.Send(t.Context(), quintain.Request{Prompt: "Go."})
	if resp.Text != "[redacted] "+canary+" postgres" || err == nil || !strings.HasSuffix(err.Error(), "bad key [redacted]") || len(err.Error()) > 600 {
		t.Errorf("%q, %v", resp.Text, err)
	}
}

func TestAHangIsAnErrorAndNoLimit(t *testing.T) {
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, quintain.ErrLimit)
	defer cancel()
	_, err := program(t, Command{}, "sleep 600").Send(ctx, quintain.Request{Prompt: "Go."})
	if err == nil || errors.Is(err, quintain.ErrLimit) || errors.Is(err, ctx.Err()) {
		t.Errorf("got %v", err)
	}
}
