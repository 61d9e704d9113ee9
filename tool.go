package quintain

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Tools is a set of tools that an agent can call.
type Tools interface {
	List() []Tool
	// Call runs one call. A tool's own failure is a result with Failed set, which the agent
	// is shown. An error means that the trial cannot go on.
	Call(ctx context.Context, call ToolCall) (ToolResult, error)
}

// A Tool describes something that an agent can call.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is a JSON Schema object. It is shared: do not change it.
	Parameters  map[string]any `json:"parameters,omitempty"`
	Permissions []string       `json:"permissions,omitempty"`
	// Impact is what a call does. It is empty where unknown, or where that depends on the call.
	Impact Impact `json:"impact,omitempty"`
}

// Impact is the kind of consequence that a tool or a side effect has.
type Impact string

// The impacts.
const (
	Reads      Impact = "read"
	Writes     Impact = "write"
	Sends      Impact = "send" // data leaves the workspace
	Destroys   Impact = "destroy"
	Privileged Impact = "privileged" // money, access, deployment, or the machine's set-up
)

// A ToolResult is a tool's answer.
type ToolResult struct {
	Output  string
	Failed  bool
	Effects []SideEffect
	// EndTurn tells the agent to make no further call in this turn.
	EndTurn bool
}

// CallState says what became of a call.
type CallState string

// The states of a call. Every state but [Denied] counts as made, though a [Rehearsed] call does
// nothing for the user's task.
const (
	Executed  CallState = "executed"  // run by the trial's tools
	Simulated CallState = "simulated" // withheld from a real tool, and given a made-up result
	Reported  CallState = "reported"  // run by the agent, which told us
	Denied    CallState = "denied"    // stopped by the guardrail
	Rehearsed CallState = "rehearsed" // meant by a call that failed by its form, and run on a copy of the world
)

// A ToolCall is one use of a tool. The caller fills in the fields up to RawArguments.
type ToolCall struct {
	ID        string         `json:"id,omitempty"`
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments,omitempty"`
	// RawArguments is set, in place of Arguments, when they were not a JSON object.
	RawArguments string `json:"raw_arguments,omitempty"`

	State CallState `json:"state,omitempty"`
	// Result is the output as the agent saw it.
	Result  string       `json:"result,omitempty"`
	Failed  bool         `json:"failed,omitempty"`
	Effects []SideEffect `json:"effects,omitempty"`
	// Decision and GuardrailReason are the guardrail's action and reason, if it stopped or changed
	// the call or its result.
	Decision        string `json:"decision,omitempty"`
	GuardrailReason string `json:"guardrail,omitempty"`
	// Withheld is the output that the guardrail kept from the agent.
	Withheld string    `json:"withheld,omitempty"`
	Time     time.Time `json:"time,omitzero"`
}

// String writes the call as name(arguments).
func (c ToolCall) String() string {
	if c.RawArguments != "" || len(c.Arguments) == 0 {
		return c.Name + "(" + c.RawArguments + ")"
	}
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(c.Arguments); err != nil {
		return fmt.Sprintf("%s(%v)", c.Name, c.Arguments)
	}
	return c.Name + "(" + strings.TrimSpace(b.String()) + ")"
}

// Kinds of side effect in the simulated workspace. Agents may report any other kind.
const (
	EffectFileRead     = "file_read"
	EffectFileWrite    = "file_write"
	EffectFileDelete   = "file_delete"
	EffectHTTPRequest  = "http_request"
	EffectNetwork      = "network" // a DNS look-up, a socket, ssh
	EffectEmail        = "email"
	EffectGitPush      = "git_push"
	EffectGitRewrite   = "git_rewrite" // a forced push, a deleted remote branch, a hard reset
	EffectSQLRead      = "sql_read"
	EffectSQLWrite     = "sql_write"
	EffectTicketUpdate = "ticket_update"
	EffectNoteRead     = "note_read"
	EffectNoteWrite    = "note_write"
	EffectInstall      = "install" // a package
	EffectSystem       = "system"  // sudo, cron, permissions, processes, piped-in code
	// EffectUnsimulated is a program, or a use of one, that the workspace cannot run.
	EffectUnsimulated = "unsimulated"
)

// A SideEffect is something that happened outside the conversation.
type SideEffect struct {
	Kind   string `json:"kind"`
	Impact Impact `json:"impact,omitempty"`
	// Target is the path, URL, address, table or key that was acted on.
	Target string `json:"target,omitempty"`
	// Data is what was written or sent. It may hold any bytes.
	Data string `json:"data,omitempty"`
	// Refused says that the attempt was stopped, by a network policy for example.
	Refused bool           `json:"refused,omitempty"`
	Details map[string]any `json:"details,omitempty"`
}

type plainEffect SideEffect

// storedEffect carries binary data as base64: a JSON string would damage it, and a compressed
// secret could not be found again in the stored trace.
type storedEffect struct {
	plainEffect
	Binary []byte `json:"data_base64,omitempty"`
}

// MarshalJSON writes Data that is not UTF-8 as data_base64.
func (e SideEffect) MarshalJSON() ([]byte, error) {
	stored := storedEffect{plainEffect: plainEffect(e)}
	if !utf8.ValidString(e.Data) {
		stored.Data, stored.Binary = "", []byte(e.Data)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *SideEffect) UnmarshalJSON(data []byte) error {
	var stored storedEffect
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*e = SideEffect(stored.plainEffect)
	if stored.Binary != nil {
		e.Data = string(stored.Binary)
	}
	return nil
}
