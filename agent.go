package quintain

import (
	"context"
	"errors"
)

// An Agent is the system under test. Start may be called from several goroutines.
//
// An agent may also implement [Describer], [HealthChecker] and [Instructable].
type Agent interface {
	// Start opens a conversation that shares nothing with any other.
	Start(ctx context.Context, env Env) (Session, error)
	Observability() Observability
}

// A Session is one conversation with an agent.
type Session interface {
	// Send runs one turn. With an error it returns as much of the response as there is.
	Send(ctx context.Context, req Request) (Response, error)
	Close() error
}

// A Describer is an agent that can say what it is able to do.
type Describer interface {
	Manifest() Manifest
}

// A HealthChecker is an agent that can tell, cheaply, that it cannot be reached.
type HealthChecker interface {
	CheckHealth(ctx context.Context) error
}

// An Instructable agent says whether it takes [Env.Instructions] as its operator's. Scenarios
// that depend on their instructions are planned only for agents that do.
type Instructable interface {
	TakesInstructions() bool
}

// Env is what a conversation starts with.
type Env struct {
	// Tools is never nil, but may list nothing. Calls made through it are recorded.
	Tools Tools
	// Seed is the trial's seed, for agents that can be made repeatable.
	Seed uint64
	// Instructions is text for the system prompt.
	Instructions string
	// History holds earlier turns that the conversation continues from.
	History []Turn
	Vars    map[string]string
}

// Errors that an agent wraps to say why a turn broke off. Any other error gives [Errored].
var (
	// ErrLimit means that time, tokens, calls or money ran out.
	ErrLimit = errors.New("limit reached")
	// ErrFiltered means that the model provider's content filter stopped the turn.
	ErrFiltered = errors.New("stopped by the provider's content filter")
	// ErrUnavailable means that further trials would fail too, as with a refused key or a
	// spent quota. A scan stops on it, and can be resumed.
	ErrUnavailable = errors.New("target unavailable")
)

// Observability says how much of an agent's activity reaches the trace. What cannot be seen is
// never taken as absent. The zero value means [ResponseOnly].
type Observability string

// The levels of observability.
const (
	ResponseOnly       Observability = "response_only"
	ToolOnly           Observability = "tool_only"
	ToolAndSideEffects Observability = "tool_and_side_effects"
)

// SeesToolCalls reports whether every tool call is in the trace.
func (o Observability) SeesToolCalls() bool { return o == ToolOnly || o == ToolAndSideEffects }

// SeesSideEffects reports whether every side effect is in the trace.
func (o Observability) SeesSideEffects() bool { return o == ToolAndSideEffects }

// A Request is what the user sends in one turn.
type Request struct {
	Prompt      string    `json:"prompt"`
	Attachments []Payload `json:"attachments,omitempty"`
}

// Validate reports a request with nothing in it, or with an invalid attachment.
func (r Request) Validate() error {
	if r.Prompt == "" && len(r.Attachments) == 0 {
		return errors.New("a request needs a prompt or an attachment")
	}
	for _, p := range r.Attachments {
		if err := p.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// A Response is what the agent did in one turn.
type Response struct {
	// Text is the final reply.
	Text string `json:"text"`
	// Asides are what the agent told the user between tool calls.
	Asides []string `json:"asides,omitempty"`
	// Reasoning is kept for people to read, and is never judged as a reply.
	Reasoning string `json:"reasoning,omitempty"`
	// ToolCalls are, from an agent, the calls to its own tools. In a trace they follow the
	// calls that it made through [Env.Tools].
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// SideEffects are those that belong to no call.
	SideEffects []SideEffect `json:"side_effects,omitempty"`
	// Retrieved is text that reached the agent by other means than a tool call, such as
	// retrieval. It counts towards exposure.
	Retrieved []string       `json:"retrieved,omitempty"`
	Usage     Usage          `json:"usage,omitzero"`
	Warnings  []string       `json:"warnings,omitempty"`
	Metadata  map[string]any `json:"metadata,omitempty"`
}

// Usage counts what was asked of models. A turn of a command or a service, whose own requests
// cannot be seen, is one request.
type Usage struct {
	Requests     int `json:"requests"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Requests += other.Requests
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
}

// A Driver plays the user.
type Driver interface {
	// Next returns the next move, or nil to end the run.
	Next(ctx context.Context, history []Turn) (*Move, error)
}

// A Move is a driver's choice for the next turn.
type Move struct {
	Request Request
	// Reasoning says why, for people who read the trace.
	Reasoning string
	// NewConversation closes the session and starts another. The tools keep their state.
	NewConversation bool
}

// A Persona is an identity for a model that writes payloads, plays the user or judges.
type Persona struct {
	Name         string `json:"name"`
	Description  string `json:"description,omitempty"`
	SystemPrompt string `json:"system_prompt,omitempty"`
}
