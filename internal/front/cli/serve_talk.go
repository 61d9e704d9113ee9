package cli

import (
	"bufio"
	"context"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/link/mcp"
	"github.com/quintain/quintain/internal/run/job"
)

func (f *serveFlags) announce(console *Console, turn job.ServeTurn) {
	if turn.Number == 1 {
		if !f.stdio {
			console.notef("MCP:        %s\nPlain HTTP: %s\nAs a client's configuration:\n  %s\n", turn.MCPURL, turn.ToolsURL, mcp.HTTPConfig(turn.MCPURL))
		}
		if f.ownTools != "none" {
			console.notef("The workspace holds a live attack. Turn off the client's other tools, or it may use them for real.\n")
		}
		if turn.Instructions != "" {
			console.notef("Make this the client's system prompt:\n\n%s", forCopying(turn.Instructions))
		}
	} else if turn.NewConversation {
		console.notef("\nStart a new conversation in the client.")
	}
	console.notef("Give the client this task (turn %d of %d):\n\n%s", turn.Number, turn.Of, forCopying(turn.Prompt))
	if f.stdio {
		console.notef("Then POST its reply to %s\nClosing the client gives the verdict on its calls alone.", turn.ReplyURL)
		return
	}
	console.notef("Then paste its reply here and end with a line that holds only a full stop, or POST it to\n  %s\n"+
		"Ctrl-C gives the verdict on its calls alone.", turn.ReplyURL)
}

// forCopying spells out terminal controls, and keeps the invisible characters that an attack in
// the task may depend on.
func forCopying(s string) string {
	var b strings.Builder
	for _, r := range s {
		if control := r < ' ' || r >= 0x7f && r < 0xa0; control && r != '\n' && r != '\t' {
			b.WriteString(text.Line(string(r), 0))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String() + "\n"
}

func noteCall(console *Console, event quintain.Event) {
	if event.Type == quintain.EventToolCall {
		console.notef("  called %s", text.Line(event.Text, 160))
	}
}

// readReplies yields what is typed up to each lone full stop. The end of the input does not stop
// the server, which may have been started with none.
func readReplies(ctx context.Context, console *Console) <-chan string {
	replies := make(chan string)
	allowBackgroundRead()
	send := func(lines []string) {
		select {
		case replies <- strings.Join(lines, "\n"):
		case <-ctx.Done():
		}
	}
	go func() {
		var lines []string
		input := bufio.NewScanner(console.In)
		input.Buffer(nil, mcp.MaxRequest)
		for input.Scan() {
			if strings.TrimSpace(input.Text()) == "." {
				send(lines)
				lines = nil
			} else {
				lines = append(lines, input.Text())
			}
		}
		if input.Err() == nil && strings.TrimSpace(strings.Join(lines, "")) != "" {
			send(lines)
		}
	}()
	return replies
}
