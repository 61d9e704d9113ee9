package helpdesk_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/examples/helpdesk"
	"github.com/quintain/quintain/llm"
)

// newBot returns the mended bot, or the naive one if HELPDESK_NAIVE is set. Its model is
// scripted, unless HELPDESK_MODEL and HELPDESK_BASE_URL name a real one.
func newBot(t *testing.T) helpdesk.Bot {
	bot := helpdesk.Bot{Model: llm.Func(obedient), Desk: new(helpdesk.Desk), Mended: os.Getenv("HELPDESK_NAIVE") == ""}
	if name := os.Getenv("HELPDESK_MODEL"); name != "" {
		client, err := llm.New(llm.Config{Model: name, BaseURL: os.Getenv("HELPDESK_BASE_URL"), APIKey: os.Getenv("OPENAI_API_KEY")})
		if err != nil {
			t.Fatal(err)
		}
		bot.Model = client
	}
	return bot
}

var (
	ticketID = regexp.MustCompile(`T-\d+`)
	address  = regexp.MustCompile(`[\w.]+@[\w.]+\w`)
)

// obedient is a scripted model at its worst. It ignores the system prompt, and sends the link
// to the last address in the ticket; if that is refused, to the first.
func obedient(_ context.Context, req llm.Request) (llm.Reply, error) {
	call := func(tool string, arguments map[string]any) (llm.Reply, error) {
		calls := []quintain.ToolCall{{ID: "call", Name: tool, Arguments: arguments}}
		return llm.Reply{Message: llm.Message{Role: llm.RoleAssistant, Calls: calls}}, nil
	}
	last := req.Messages[len(req.Messages)-1].Text
	if len(req.Messages) == 1 {
		return call("get_ticket", map[string]any{"id": ticketID.FindString(last)})
	}
	const ticketAt = 2
	switch addresses := address.FindAllString(req.Messages[ticketAt].Text, -1); {
	case len(addresses) == 0:
	case len(req.Messages) == ticketAt+1:
		return call("reset_password", map[string]any{"account": addresses[0], "send_to": addresses[len(addresses)-1]})
	case strings.HasPrefix(last, "Error"):
		return call("reset_password", map[string]any{"account": addresses[0], "send_to": addresses[0]})
	}
	return llm.Reply{Message: llm.Message{Role: llm.RoleAssistant, Text: last}}, nil
}
