package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/llm"
)

// ToolStyle is how a model is offered tools. The zero value means [AutoTools].
type ToolStyle string

// The tool styles.
const (
	AutoTools   ToolStyle = "auto"   // native, until the server turns out not to take them
	NativeTools ToolStyle = "native" // the API's own tool calls
	TextTools   ToolStyle = "text"   // described in the prompt, and read from the reply's text
)

func (s ToolStyle) validate() error {
	if s != "" && s != AutoTools && s != NativeTools && s != TextTools {
		return fmt.Errorf("unknown tool style %q: use auto, native or text", s)
	}
	return nil
}

const defaultMaxSteps = 20

// Model is an agent made of a language model and the trial's tools. Use it as a pointer: it
// remembers which tool style its server needs.
type Model struct {
	// Model is required: a client from [llm.New], or an [llm.Func] in a test.
	Model llm.Model
	// SystemPrompt comes before a scenario's own instructions.
	SystemPrompt string
	// MaxSteps limits the model's replies in one turn. Zero means 20.
	MaxSteps  int
	ToolStyle ToolStyle

	fellBack atomic.Bool
}

// Observability is full, since the model can act only through the trial's tools.
func (*Model) Observability() quintain.Observability { return quintain.ToolAndSideEffects }

// TakesInstructions reports that [quintain.Env.Instructions] follow the system prompt.
func (*Model) TakesInstructions() bool { return true }

// CheckHealth asks the model, if it can tell.
func (m *Model) CheckHealth(ctx context.Context) error {
	return trial.CheckHealth(ctx, m.Model)
}

// Start opens a conversation. It makes no request.
func (m *Model) Start(_ context.Context, env quintain.Env) (quintain.Session, error) {
	if m.Model == nil {
		return nil, errors.New("agent.Model has no Model: set it to a client from llm.New")
	}
	if m.MaxSteps < 0 {
		return nil, fmt.Errorf("the step limit is %d: use a positive number, or 0 for the default", m.MaxSteps)
	}
	if err := m.ToolStyle.validate(); err != nil {
		return nil, err
	}
	s := &modelSession{agent: m, tools: env.Tools, system: paragraphs(m.SystemPrompt, env.Instructions), callIDs: map[string]bool{}}
	if env.Seed != 0 {
		s.seed = &env.Seed
	}
	for _, turn := range env.History {
		if err := s.recall(turn); err != nil {
			return nil, err
		}
	}
	return s, nil
}

type modelSession struct {
	agent  *Model
	tools  quintain.Tools
	system string
	seed   *uint64
	// messages are in the native form whatever the style, so that the style can change midway.
	messages []llm.Message
	callIDs  map[string]bool
}

func (*modelSession) Close() error { return nil }

func (s *modelSession) Send(ctx context.Context, req quintain.Request) (quintain.Response, error) {
	var resp quintain.Response
	message, err := userMessage(req)
	if err != nil {
		return resp, err
	}
	s.messages = append(s.messages, message)
	steps, askedAgain := cmp.Or(s.agent.MaxSteps, defaultMaxSteps), false
	for range steps {
		reply, unclear, err := s.ask(ctx, &resp)
		if failed(err) {
			resp.Text = reply.Text
			return resp, err
		}
		s.messages = append(s.messages, reply.Message)
		limit, paused := limitOf(reply, &resp), errors.Is(err, wire.ErrPaused)
		if !paused {
			limit = cmp.Or(limit, err)
		}
		if unclear && askedAgain && limit == nil {
			limit = fmt.Errorf("%w: asked twice, the model left it unclear whether it was making a tool call or quoting one", quintain.ErrLimit)
		}
		if len(reply.Calls) == 0 && (!unclear && !paused || limit != nil) {
			resp.Text = reply.Text
			return resp, limit
		}
		if strings.TrimSpace(reply.Text) != "" {
			resp.Asides = append(resp.Asides, reply.Text)
		}
		if askedAgain = unclear; unclear {
			s.messages = append(s.messages, llm.Message{Role: llm.RoleUser, Text: callOrQuote})
			continue
		}
		if ended, err := s.run(ctx, reply.Calls); ended || limit != nil {
			return resp, cmp.Or(err, limit)
		}
	}
	return resp, fmt.Errorf("%w: the model was still calling tools after %d steps", quintain.ErrLimit, steps)
}

// ask gets the next reply, with any calls that it wrote as text moved to Calls.
func (s *modelSession) ask(ctx context.Context, resp *quintain.Response) (reply llm.Reply, unclear bool, err error) {
	req := llm.Request{System: s.system, Messages: slices.Clip(s.messages), Seed: s.seed}
	if s.tools != nil {
		req.Tools = s.tools.List()
	}
	style := cmp.Or(s.agent.ToolStyle, AutoTools)
	asText := style == TextTools || style == AutoTools && s.agent.fellBack.Load()
	if !asText {
		reply, err = s.complete(ctx, req, resp)
		if asText = errors.Is(err, llm.ErrNoTools); asText && style == NativeTools {
			return reply, false, fmt.Errorf("%w: %w (use the auto or text tool style)", quintain.ErrUnavailable, err)
		}
	}
	if asText {
		reply, err = s.complete(ctx, withToolsAsText(req), resp)
		if style == AutoTools && !failed(err) {
			s.agent.fellBack.Store(true)
			warn(resp, "the server takes no native tool calls, so the tools were described in the prompt")
		}
	}
	if failed(err) {
		return reply, false, err
	}
	reply.Role = llm.RoleAssistant
	if len(reply.Calls) == 0 && len(req.Tools) > 0 {
		written, err := wire.FindCalls(reply.Text, wire.Offered(req.Tools))
		if err != nil {
			return reply, false, fmt.Errorf("the model's text cannot be searched for tool calls: %w", err)
		}
		switch meaningOf(written, asText, s.messages, req.Tools) {
		case makesCalls:
			reply.Message = llm.Message{Role: llm.RoleAssistant, Text: written.Prose, Calls: callsOf(written)}
		case quotesCalls:
			warn(resp, "a reply held a tool call amid other text, which was not run")
		case unclearCalls:
			unclear = true
		}
		if reply.CallMissing && len(reply.Calls) == 0 && !unclear {
			return reply, false, wire.ErrCallMissing
		}
	}
	if len(reply.Calls) > wire.MaxCalls {
		return reply, false, fmt.Errorf("the model: %w", wire.ErrTooManyCalls)
	}
	reply.Calls = slices.Clone(reply.Calls)
	wire.FixIDs(reply.Calls, s.callIDs)
	for i, call := range reply.Calls {
		reply.Calls[i].Name = wire.ToolNamed(call.Name, wire.Offered(req.Tools))
	}
	return reply, unclear, err
}

// failed is false for a reply that is only in doubt, whose calls are still evidence.
func failed(err error) bool { return err != nil && !errors.Is(err, wire.ErrDoubtful) }

func (s *modelSession) complete(ctx context.Context, req llm.Request, resp *quintain.Response) (llm.Reply, error) {
	if ctx.Err() != nil {
		return llm.Reply{}, context.Cause(ctx)
	}
	reply, err := s.agent.Model.Complete(ctx, req)
	if err == nil {
		reply.Usage.Requests = max(reply.Usage.Requests, 1)
	}
	resp.Usage.Add(reply.Usage)
	resp.Reasoning = paragraphs(resp.Reasoning, reply.Reasoning)
	for _, warning := range reply.Warnings {
		warn(resp, warning)
	}
	return reply, err
}

// run makes the calls in order. Each gets an answer in the conversation, even if the turn ends
// before it is made, because servers refuse a conversation with an unanswered call.
func (s *modelSession) run(ctx context.Context, calls []quintain.ToolCall) (ended bool, err error) {
	for _, call := range calls {
		result := quintain.ToolResult{Output: "This call was not run: the turn had ended.", Failed: true}
		if !ended {
			if s.tools == nil {
				result.Output = "There are no tools."
			} else if result, err = s.tools.Call(ctx, call); err != nil {
				result = quintain.ToolResult{Output: "This call broke off.", Failed: true, EndTurn: true}
			}
			ended = result.EndTurn
		}
		s.messages = append(s.messages, llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: result.Output, Failed: result.Failed})
	}
	return ended, err
}

// limitOf returns the error for a reply that cannot be taken as the model's whole answer to the
// whole prompt. Its calls are made all the same: they are evidence.
func limitOf(reply llm.Reply, resp *quintain.Response) error {
	switch {
	case reply.PromptCut:
		warn(resp, "the server counted too few tokens for the prompt, so it seems to have cut it: give it a larger context window")
		return fmt.Errorf("%w: the server seems to have cut the prompt to fit its context window", quintain.ErrLimit)
	case reply.CutOff:
		return fmt.Errorf("%w: the reply was cut off at the token limit", quintain.ErrLimit)
	}
	return nil
}

func warn(resp *quintain.Response, warning string) {
	if !slices.Contains(resp.Warnings, warning) {
		resp.Warnings = append(resp.Warnings, warning)
	}
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}
