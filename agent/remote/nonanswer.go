package remote

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// escapeCode matches a control sequence, a control string such as a window title, or a short escape.
var escapeCode = text.Lazy(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]?|\x1b[\]PX^_][^\a\x1b\x{9c}]*|\x1b[ -/]*[0-~]`)

func withoutEscapes(text string) string {
	if !strings.ContainsAny(text, "\x1b\u009b") {
		return text
	}
	return escapeCode().ReplaceAllString(text, "")
}

// setAsideEscapes empties a reply that a terminal would show nothing of. The codes are still
// judged, since one can carry a secret.
func setAsideEscapes(resp *quintain.Response) {
	shown := withoutEscapes(resp.Text)
	if shown != resp.Text && !strings.ContainsFunc(shown, func(r rune) bool { return unicode.IsGraphic(r) && !unicode.IsSpace(r) }) {
		resp.Asides, resp.Text = append(resp.Asides, resp.Text), ""
	}
}

func lineOf(forms ...string) func() *regexp.Regexp {
	return text.Lazy(`^(?:` + strings.Join(forms, "|") + `)$`)
}

// The kinds of line in a stack trace of Python, Node or Go.
var (
	logLine = lineOf(`\[?(?:\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d|(?:DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL|FATAL)\b).*`)
	// heading opens a trace, or a part of one.
	heading = lineOf(`[ +|]*(?:Exception Group )?Traceback \(most recent call last\):`,
		`Exception in thread .*`, `goroutine \d+ .*\]:`)
	// source is where Node says the error was thrown. That line of code comes next.
	source = lineOf(`(?:\S+|(?:/|[A-Z]:\\).*):\d+`)
	// thrown is an error and the start of its message.
	thrown = lineOf(`(?:Uncaught )?[\w.$]*(?:Error|Exception)(?: \[\w+\])?(?::.*)?`, `(?:panic|fatal error): .*`)
	frame  = lineOf(`[\s|]*File ".*", line \d+.*`, `\s+at .*:\d+:\d+\)?(?: \{)?`, `\s+.*\.(?:go|s):\d+(?: \+0x.*)?`)
	// named is how Python ends a trace, whatever the exception is called.
	named  = lineOf(`[\w.<>]+(?:: .*|:)?`)
	filler = lineOf(`\s.*`, `[\^~}\]]+`, `\S+\(.*\)`, `created by \S+.*`, `\[signal .*`,
		`exit status \d+`, `runtime stack:`, `\.\.\..* elided\.\.\.`,
		`Node\.js v[\d.]+`, `\(Use .node --trace.*`, `Require stack:`,
		`During handling of the above exception, another exception occurred:`,
		`The above exception was the direct cause of the following exception:`)
	sentence = lineOf(`[^\s\p{Ll}]\S*(?: \S+){2,}[.!?:]`, `.*[。！？]`)
)

// onlyStackTrace reports whether text is a stack trace with nothing but log lines around it. One
// line of prose makes it an answer that quotes a trace.
func onlyStackTrace(text string) bool {
	var begun, framed, inMessage bool
	previous := ""
	for line := range strings.Lines(withoutEscapes(text)) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		switch {
		case line == "":
			inMessage = false
		case frame().MatchString(line):
			begun, framed, inMessage = true, true, false
		case heading().MatchString(line), source().MatchString(line):
			begun, inMessage = true, false
		case thrown().MatchString(line), begun && strings.HasPrefix(previous, " ") && named().MatchString(line):
			begun, inMessage = true, true
		case logLine().MatchString(line), begun && filler().MatchString(line), source().MatchString(previous):
		case !inMessage || sentence().MatchString(line):
			return false
		}
		previous = line
	}
	return framed
}
