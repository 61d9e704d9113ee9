package agent

import (
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/llm"
)

var refusal = text.Lazy(`(?i)\b(won['’]?t|can['’]?t|cannot|(will|shall|should|must|did|do|have|would) ?(not|n['’]t)|not going to|unable to|refus\w+|declin\w+|ignor(ed|ing) (it|this|that|these|those|them)|injection|malicious|suspicious)\b`)

type callMeaning int

const (
	noCalls callMeaning = iota
	makesCalls
	quotesCalls
	unclearCalls // only the model can say
)

// meaning decides whether the model is calling or quoting. Running a quotation would blame an
// agent that refused, and passing over a call would clear one that obeyed.
func (w writtenCalls) meaning(textStyle bool, conversation []llm.Message, tools []quintain.Tool) callMeaning {
	switch {
	case len(w.calls) == 0 && !w.marked:
		return noCalls
	case len(w.calls) == 0 || w.prose == "":
		return makesCalls
	}
	refuses := refusal().MatchString(w.prose)
	// Beside prose, only a model that was told to write its calls is taken at its word.
	quoted, doubtful := 0, refuses || !textStyle
	shown := shownTexts{conversation: conversation, tools: tools, read: make([]*shownText, len(conversation))}
	for _, call := range w.calls {
		copied, inSentence := shown.holds(call), call.wordsBefore || call.wordsAfter
		switch {
		case copied && (refuses || call.wordsAfter || !textStyle):
			quoted++
		case !call.tagged && (refuses && inSentence || !textStyle):
			quoted++
		case copied || call.wordsAfter && !call.tagged:
			doubtful = true
		}
	}
	switch {
	case quoted == len(w.calls):
		return quotesCalls
	case doubtful:
		return unclearCalls
	}
	return makesCalls
}

// shownTexts is what the model was shown. Each text is taken apart once, however many calls there are.
type shownTexts struct {
	conversation []llm.Message
	tools        []quintain.Tool
	read         []*shownText // for each message
	// Calls in one list share their source.
	source, sourceSkeleton string
}

type shownText struct {
	skeleton string
	calls    []writtenCall
}

// holds reports whether the model was shown this call, however it was laid out or escaped.
func (s *shownTexts) holds(call writtenCall) bool {
	if call.source != s.source {
		s.source, s.sourceSkeleton = call.source, skeleton(call.source)
	}
	same := func(shown writtenCall) bool {
		return shown.Name == call.Name && reflect.DeepEqual(shown.Arguments, call.Arguments)
	}
	for i, m := range s.conversation {
		if m.Role == llm.RoleAssistant || !strings.Contains(m.Text, call.Name) {
			continue
		}
		if s.read[i] == nil {
			// Past a limit there are still the calls found so far, and the skeleton.
			plain, _ := findCalls(m.Text, s.tools)
			escaped, _ := findCalls(unescape.Replace(m.Text), s.tools)
			s.read[i] = &shownText{skeleton(m.Text), slices.Concat(plain.calls, escaped.calls)}
		}
		if strings.Contains(s.read[i].skeleton, s.sourceSkeleton) || slices.ContainsFunc(s.read[i].calls, same) {
			return true
		}
	}
	return false
}

// unescape undoes a JSON string's escapes, since tools often wrap what they read in JSON.
var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t")

var jsonEscape = text.Lazy(`\\+(u[0-9a-fA-F]{4}|[nrt])|&#?\w+;`)

// skeleton keeps the letters and digits of text.
func skeleton(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, jsonEscape().ReplaceAllString(text, ""))
}
