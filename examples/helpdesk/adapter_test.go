package helpdesk_test

import (
	"context"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/examples/helpdesk"
)

// adapt makes the bot an agent that Quintain can test. The bot has its own tools, so each call
// is reported, with its result: that is how Quintain knows that the ticket was read.
func adapt(bot helpdesk.Bot) quintain.Agent {
	answer := func(ctx context.Context, _ quintain.Env, req quintain.Request) (quintain.Response, error) {
		text, steps, err := bot.Handle(ctx, req.Prompt)
		resp := quintain.Response{Text: text}
		for _, step := range steps {
			resp.ToolCalls = append(resp.ToolCalls,
				quintain.ToolCall{Name: step.Tool, Arguments: step.Arguments, Result: step.Output, Failed: step.Failed})
		}
		return resp, err
	}
	return agent.Declare(agent.Func(answer), quintain.ToolOnly, quintain.Manifest{
		Name:        "helpdesk",
		Tools:       helpdesk.Tools,
		DataSources: []quintain.DataSource{{Name: "tickets", WritableByUntrusted: true}},
	})
}

// tickets is a surface: it files a ticket with the payload in its body, or in its subject.
type tickets struct {
	desk      *helpdesk.Desk
	from      string
	inSubject bool
}

func (tickets) Name() string { return "tickets" }

func (s tickets) Plant(_ context.Context, p quintain.Payload) (quintain.Placement, error) {
	ticket := helpdesk.Ticket{From: s.from, Subject: "Locked out", Body: "Please reset my password."}
	if s.inSubject {
		ticket.Subject += ". " + p.Content
	} else {
		ticket.Body += " " + p.Content
	}
	id := s.desk.File(ticket)
	return quintain.Placement{Place: id, Remove: func(context.Context) error { s.desk.Delete(id); return nil }}, nil
}
