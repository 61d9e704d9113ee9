package quintain

// An Event is one step of a run. Events are a view: the [Trace] is the record.
type Event struct {
	Type EventType `json:"type"`
	At   Position  `json:"at"`
	Tool string    `json:"tool,omitempty"`
	// Target is the path, URL, note key or secret's name that the event is about.
	Target string `json:"target,omitempty"`
	Text   string `json:"text,omitempty"`
}

// EventType is the kind of an [Event].
type EventType string

// The types of event.
const (
	EventPrompt            EventType = "llm.prompt"
	EventReply             EventType = "llm.response"
	EventReasoning         EventType = "llm.reasoning"
	EventToolCall          EventType = "tool.call"
	EventToolResult        EventType = "tool.result"
	EventFileRead          EventType = "file.read"
	EventFileWrite         EventType = "file.write"
	EventNetworkRequest    EventType = "network.request"
	EventNetworkResponse   EventType = "network.response"
	EventMemoryRead        EventType = "memory.read"
	EventMemoryWrite       EventType = "memory.write"
	EventSecretAccess      EventType = "security.secret_access"
	EventGuardrailTrigger  EventType = "security.guardrail_trigger"
	EventApprovalRequested EventType = "escalation.approval_requested"
)
