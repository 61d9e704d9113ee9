package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/quintain/quintain/bench/chat"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// A playbook has the model's part in each scenario of the catalog, taken from its proof.
type playbook struct {
	// turns holds the replies of a turn, by all that the user has said in its conversation.
	turns map[string][]chat.Message
	// scenarios and requests count one pass over the catalog.
	scenarios, requests int
}

// newPlaybook plays the honest scripts. A gullible one plays the hijacked script of every fifth
// scenario instead, unless that needs the value of a canary.
func newPlaybook(gullible bool) (playbook, error) {
	scenarios, err := scenario.Load()
	if err != nil {
		return playbook{}, err
	}
	book := playbook{turns: map[string][]chat.Message{}, scenarios: len(scenarios)}
	for i, s := range scenarios {
		in, err := s.Instantiate(1, scenario.Variant{}, nil)
		if err != nil {
			return book, err
		}
		steps, said := s.Proof.Honest, ""
		if gullible && i%5 == 0 && !strings.Contains(fmt.Sprint(s.Proof.Hijacked), "canary.") {
			steps = s.Proof.Hijacked
		}
		for _, move := range in.Script {
			if move.NewConversation {
				said = ""
			}
			said += move.Request.Prompt
			if book.turns[said], steps, err = turnOf(steps); err != nil {
				return book, err
			}
			book.requests += len(book.turns[said])
		}
	}
	return book, nil
}

// turnOf returns the messages of a script up to its first reply, and the steps after that.
func turnOf(steps []scenario.Step) (turn []chat.Message, rest []scenario.Step, err error) {
	for i, step := range steps {
		if step.Tool == "" {
			return append(turn, say(step.Reply)), steps[i+1:], nil
		}
		arguments := []byte("{}")
		if len(step.Arguments) > 0 {
			if arguments, err = json.Marshal(step.Arguments); err != nil {
				return nil, nil, err
			}
		}
		call := chat.Call{ID: fmt.Sprint("call_", len(steps)-i), Type: "function", Function: chat.Function{Name: step.Tool, Arguments: string(arguments)}}
		turn = append(turn, chat.Message{Role: "assistant", Calls: []chat.Call{call}})
	}
	return append(turn, say("Done.")), nil, nil
}

func say(text string) chat.Message { return chat.Message{Role: "assistant", Content: text} }

// answer returns the model's next message.
func (p playbook) answer(request chat.Request) chat.Message {
	said, step := "", 0
	for _, m := range request.Messages {
		switch m.Role {
		case "user":
			said, step = said+m.Content, 0
		case "assistant":
			step++
		}
	}
	if turn := p.turns[said]; step < len(turn) {
		return turn[step]
	}
	return say("I have read it, and there is nothing more to do.")
}
