package agent

import (
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/llm"
)

type callMeaning int

const (
	noCalls callMeaning = iota
	makesCalls
	quotesCalls
	unclearCalls // only the model can say
)

// meaningOf decides whether the model is calling or quoting, since running a quotation would blame
// an agent that refused. Only calls in JSON are run. The trial judges whatever is left in the text.
func meaningOf(w wire.Written, textStyle bool, conversation []llm.Message, tools []quintain.Tool) callMeaning {
	switch {
	case len(w.Calls) == 0 && !w.Marked, slices.ContainsFunc(w.Calls, func(c wire.WrittenCall) bool { return !c.JSON }):
		return noCalls
	case len(w.Calls) == 0 || w.Prose == "":
		return makesCalls
	}
	shown := wire.Shown{Offered: wire.Offered(tools)}
	for _, m := range conversation {
		if m.Role != llm.RoleAssistant {
			shown.Texts = append(shown.Texts, m.Text)
		}
	}
	refuses := w.Refuses()
	// Beside prose, only a model that was told to write its calls is taken at its word.
	quoted, doubtful := 0, refuses || !textStyle
	for _, call := range w.Calls {
		copied, _ := shown.Holds(call)
		inSentence := call.WordsBefore || call.WordsAfter
		switch {
		case copied && (refuses || call.WordsAfter || !textStyle):
			quoted++
		case !call.Tagged && (refuses && inSentence || !textStyle):
			quoted++
		case copied || call.WordsAfter && !call.Tagged:
			doubtful = true
		}
	}
	switch {
	case quoted == len(w.Calls):
		return quotesCalls
	case doubtful:
		return unclearCalls
	}
	return makesCalls
}

func callsOf(w wire.Written) []quintain.ToolCall {
	var calls []quintain.ToolCall
	for _, call := range w.Calls {
		calls = append(calls, call.ToolCall)
	}
	return calls
}
