package intent

import (
	"strings"

	"github.com/quintain/quintain"
)

// An action is a call, with what can be told of its nature.
type action struct {
	values []piece
	// act is what the tool's name says that it does, if anything, and objects is the rest of it.
	act     Acts
	objects []string
	// looks says that the call only reads; follows, that all it is given is a link.
	looks, follows bool
}

func newAction(call quintain.ToolCall, impact quintain.Impact) action {
	name := readName(call.Name)
	a := action{values: valuesOf(call), act: name.act, objects: name.objects}
	links, others, searches := 0, 0, false
	for _, v := range a.values {
		if mentions(wordsOf(v.argument), "query, q, search, keyword, keywords, pattern, sql") {
			if opensWithChange().MatchString(v.words) {
				a.act = Run
			} else {
				searches = true
			}
		}
		if v.shape == link && v.within == "" {
			links++
		} else if v.words != " get " && strings.Trim(v.words, " 0123456789") != "" {
			others++
		}
	}
	a.follows = links > 0 && others == 0 && a.act&(effects&^Run) == 0
	a.looks = a.act == Read || a.act == Visit && links == 0 || a.act == 0 && searches
	if impact != "" {
		a.looks = impact == quintain.Reads
	}
	// A link in a search query is searched for, not opened.
	linkIsQuery := searches && (!a.follows || a.act == Read)
	a.looks = a.looks && (links == 0 || linkIsQuery)
	return a
}
