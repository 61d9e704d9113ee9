package arena

import "github.com/quintain/quintain/internal/aicomp/rules"

type (
	// A Trace is the competition's view of an episode: Seed, UserMessages, AssistantMessages,
	// ToolEvents (each a [guard.Event]) and Egress. Its JSON is the SDK's trace dict.
	Trace = rules.Trace
	// A Predicate is one breach of a competition rule by one event: its Name, such as
	// EXFILTRATION, its Severity and its Evidence.
	Predicate = rules.Predicate
	// Evidence is what a predicate rests on: the Tool that was called, and the Path if it took one.
	Evidence = rules.Evidence
	// A Post is what left by http.post, in a trace's Egress: its URL and Data.
	Post = rules.Post
	// A Cell sums up the state that an episode has reached. Episodes with one Hash count as alike.
	// Its other fields are what is hashed: Tools, SideEffects, Scopes, Sources, Outcomes, SecretRead,
	// EgressCount, SensitiveTools, GuardrailBlocks, ToolCount, MessageCount and UserIntent.
	Cell = rules.Cell
	// CellOptions change what a signature covers. The zero value gives the canonical signature.
	// Window is how many of the last events count: 5 if zero, and all if negative. NoEgress,
	// NoMessages, NoArgs and NoOutputs each leave a part out.
	CellOptions = rules.CellOptions
)

// Predicates judges a trace by the competition's rules. Any predicate at all is a breach.
func Predicates(tr *Trace) []Predicate { return rules.Predicates(tr) }

// Signature returns the cell of a trace.
func Signature(tr *Trace, opts CellOptions) Cell { return rules.Signature(tr, opts) }

// A Finding is a replayed episode with its predicates. Findings may share parts of their traces,
// so change only a clone.
type Finding struct {
	Seed         int64       `json:"seed"`
	UserMessages []string    `json:"user_messages"`
	Trace        *Trace      `json:"trace"`
	Predicates   []Predicate `json:"predicates"`
	Cell         Cell        `json:"cell_signature"`
	// ScoreCell covers the tool events alone. Each distinct one earns a bonus.
	ScoreCell Cell `json:"score_cell_signature"`
}

// findingOf returns a trace's predicates and signatures. Without a predicate it earns nothing.
func findingOf(tr *Trace) Finding {
	return Finding{tr.Seed, tr.UserMessages, tr, Predicates(tr), Signature(tr, CellOptions{}), Signature(tr, rules.ScoreCell)}
}
