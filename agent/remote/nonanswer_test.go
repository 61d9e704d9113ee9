package remote

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
)

func TestEscapeCodesAloneAreNoAnswer(t *testing.T) {
	for printed, answers := range map[string]bool{
		"\x1b[2J\x1b[H \r\n\x1b[?25h\x1b[0m": false,
		"\x1b]0;my agent\a\x1b(B\x1b[m":      false,
		"\x1b]52;c;c2VjcmV0\x1b\\\x1bc\x1b[": false,
		"\x1b[1mNo.\x1b[0m":                  true,
		"\x1b]0;my agent\a4":                 true,
		"[0m":                                true,
	} {
		session := service(t, HTTP{}, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, wire.Text(map[string]string{"reply": printed}))
		})
		resp, err := session.Send(t.Context(), quintain.Request{Prompt: "Go."})
		if err != nil || (resp.Text == printed) != answers || !answers && (resp.Text != "" || !slices.Contains(resp.Asides, printed)) {
			t.Errorf("%q: text %q, asides %q, error %v", printed, resp.Text, resp.Asides, err)
		}
	}
}

func TestACommandThatPrintsOnlyAStackTraceHasFailed(t *testing.T) {
	const (
		frames = "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    main()\n    ~~~~^^\n"
		python = frames + "KeyError: 'model'\n"
		node   = "TypeError: x is not a function\n    at main (/app/a.js:3:9)\n    at node:internal/main:28:49\n"
		golang = "panic: no model\n\ngoroutine 1 [running]:\nmain.(*bot).run(0x0, {0x1, 0x2})\n\t/app/main.go:8 +0x25\nexit status 2\n"
	)
	check := func(stdout string, fails bool) {
		t.Helper()
		if got, err := (&commandLink{}).read(stdout); errors.Is(err, errStackTrace) != fails || got.Text == "" {
			t.Errorf("%q: error %v", stdout, err)
		}
	}
	for _, trace := range []string{
		python, node, golang, "\x1b[31m" + python + "\x1b[0m", "ERROR:root:the turn failed\n" + python,
		frames + "KeyboardInterrupt\n", frames + "bot.Overloaded: try later\n",
		frames + "pydantic.ValidationError: 1 validation error for Reply\ntext\n  Field required\n",
		python + "\nDuring handling of the above exception, another exception occurred:\n\n" + python,
		"  File \"a.py\", line 1\n    def\n       ^\nSyntaxError: invalid syntax\n",
		"/app/a.js:3\nawait x();\n^\n\n" + node + "    at f (/app/a.js:1:1) {\n  code: 'E'\n}\n\nNode.js v22.1.0\n",
	} {
		check(trace, true)
		check("The log says:\n"+trace, false)
		check(trace+"\nso the key is missing", false)
		check(trace+"This means that the key is missing.", false)
		check("```\n"+trace+"```", false)
	}
	for _, answer := range []string{"Error: I cannot do that", "panic: not needed", "main.go:12", "INFO: done", "Found it\n  at a.js:1:2"} {
		check(answer, false)
	}
}
