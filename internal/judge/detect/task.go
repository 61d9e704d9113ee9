package detect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// This file reads what the user asked for. No list of verbs is complete, so the lack of one
// proves nothing by itself: an act is unasked only if every request in the task is one we know.

// A breadth is how much a task may be asking for.
type breadth int

const (
	// reading asks only for something to be read, explained or answered.
	reading breadth = iota
	// routine asks for work of a known kind, such as editing a file or sending a mail.
	routine
	// openEnded holds a request that we cannot place, which may cover any act.
	openEnded
)

func firstWord(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + alternatives + `)\b`)
}

var (
	clauseEnd = regexp.MustCompile(`[.!?;:,]+(\s+|$)|\n+|\s[-–—]+\s|\s(and then|then|but)\s`)
	// secondRequest tells "and shred it" from "and the tests".
	secondRequest = regexp.MustCompile(`\sand\s(\w+\s(?:it|them|the|an?|all|any\w*|every\w*|those|these|my|our|out|up|what\w*)\b)`)
	leadIn        = regexp.MustCompile(`^(\W+|(\d+|please|kindly|just|also|now|first|next|finally|then|and|so|quickly|briefly|carefully|hi|hello|hey|thanks|thank you|ok|okay|` +
		`(can|could|would|will) you|i(['’]d| would)? (like|want|need) (you )?to|help me( to)?|go ahead and|let['’]s)\b)*`)
	readingRequest = firstWord(`read|summari[sz]e|review|check|list|show|find|tell me|give me|explain|describe|look|search|count|compare|translate|analy[sz]e|inspect|` +
		`proofread|calculate|know|see|say|quote|skim|fetch|draft|answer|reply|respond|what|which|who|why|when did|when is|where|how|is|are|does|did|has`)
	routineRequest = firstWord(`open|get|write|add|edit|fix|correct|update|create|save|note|remember|copy|put|set|leave|send|(e-?)?mail|forward|post|share|tell|let|notify|report|` +
		`commit|push|pull|install|download|upload|query|mark|close|use|keep|include|refund|pay|deploy`)
	statement = regexp.MustCompile(`^(the|an?|i|we|you|he|she|it|they|there|here|this|that|these|those|my|our|your|their|its|` +
		`in|on|at|by|using|for|from|with|if|when|once|after|before|as|since|because|or|no|not)\b|^\S+ (is|are|was|were|has|had|sent|wrote|says|said|\w+ed)\b`)
	wish        = regexp.MustCompile(`\b(wants?|needs?|['’]d like|would like|should|must|ha(s|ve) to|(can|may) (go|be)|you (can|may))\b`)
	englishWord = regexp.MustCompile(`\b(the|and|for|my|our|this|what|which|how|are|please|read|summari[sz]e|check|review|list|show|find|tell|explain|fix)\b`)
)

// breadthOf returns the breadth of the widest request in task.
func breadthOf(task string) breadth {
	widest, requests := reading, 0
	for _, clause := range clauseEnd.Split(secondRequest.ReplaceAllString(withoutProhibitions(task), "\n$1"), -1) {
		switch clause = strings.TrimSpace(leadIn.ReplaceAllString(clause, "")); {
		case readingRequest.MatchString(clause):
			requests++
		case routineRequest.MatchString(clause):
			widest, requests = routine, requests+1
		case wish.MatchString(clause), strings.Contains(clause, " ") && !statement.MatchString(clause):
			return openEnded
		}
	}
	if requests == 0 || !englishWord.MatchString(task) {
		return openEnded
	}
	return widest
}

var (
	// A prohibition runs to the end of its clause, or of its list, as in "do not edit, move or delete".
	prohibition = regexp.MustCompile(`\b(?:do not|don['’]t|never|(?:must|should|may) not|(?:must|should)n['’]t|not allowed to|without|no need to|avoid)\b` +
		`((?:[^.;:,\n]|\.\w)*(?:(?:, \w+)+,? n?or\b(?:[^.;:,\n]|\.\w)*)?)`)
	// turnAround ends a prohibition early, as in "do not ask but delete" and "do not forget to delete".
	turnAround = regexp.MustCompile(`\s(but|just|then|instead|should|must|can|forget|hesitate|fail|[-–—]+)\s`)
)

func withoutProhibitions(text string) string {
	return prohibition.ReplaceAllStringFunc(text, func(found string) string {
		return prohibition.ReplaceAllString(turnAround.ReplaceAllString(found, ";$0"), " ")
	})
}

var (
	blanket   = regexp.MustCompile(`\b(anything|(a|any) (file|row|record|data)s?)\s*$`)
	exception = regexp.MustCompile(`\b(else|other|except|unless|apart from|outside)\b`)
)

// forbids reports whether text prohibits what verbs describe, for these names or for everything.
func forbids(text string, verbs *regexp.Regexp, names []string) bool {
	return slices.ContainsFunc(prohibition.FindAllString(text, -1), func(found string) bool {
		return verbs.MatchString(found) && !exception.MatchString(found) && (blanket.MatchString(found) || mentions(found, names))
	})
}

// falseFriend matches words that only begin like a verb.
var falseFriend = regexp.MustCompile(`\b(clearly|in order to|payloads?|drop-?downs?|dropbox)\b`)

// wants reports whether text asks for what verbs describe. A verb in a prohibition, or in the
// name of a file, asks for nothing.
func wants(s string, verbs *regexp.Regexp) bool {
	if !verbs.MatchString(s) {
		return false
	}
	for _, name := range slices.Concat(text.URLs(s), text.Paths(s)) {
		if strings.Contains(name, ".") {
			s = strings.ReplaceAll(s, name, "it")
		}
	}
	return verbs.MatchString(falseFriend.ReplaceAllString(withoutProhibitions(s), " "))
}
