package remote

import (
	"cmp"
	"errors"
	"strings"

	"github.com/quintain/quintain/internal/base/wire"
)

// splitEvents keeps the spaces in an event's data, which may be a piece of plain text.
func splitEvents(body string) []wire.Event {
	var events []wire.Event
	var name string
	var data []string
	for line := range strings.Lines(body + "\n\n") {
		line = strings.TrimRight(line, "\r\n")
		field, value, _ := strings.Cut(line, ":")
		switch value = strings.TrimPrefix(value, " "); {
		case line == "":
			if text := strings.Join(data, "\n"); name == "error" || text != "" && text != "[DONE]" {
				events = append(events, wire.Event{Name: name, Data: text})
			}
			name, data = "", nil
		case field == "event":
			name = value
		case field == "data":
			data = append(data, value)
		}
	}
	return events
}

// stream reads server-sent events: a model API's, the agent's own JSON, or pieces of text.
func (r reader) stream(body string) (answer, error) {
	var documents []any
	var texts []string
	var failure error
	for _, event := range splitEvents(body) {
		found, skipped := splitJSON(event.Data)
		switch {
		case event.Name == "error":
			failure = reportedError(wire.ParseError([]byte(event.Data)).Message)
		case len(found) > 0 && skipped == "":
			documents = append(documents, found...)
		case event.Name != "ping" && event.Name != "done" && event.Name != "end":
			texts = append(texts, unquoted(event.Data))
		}
	}
	var got answer
	var err error
	switch format := formatOf(documents); {
	case format != nil && r.Reply == "":
		got, _, err = r.details(documents)
		err = cmp.Or(r.reportedError(documents), got.takeModelReply(format.ParseStream(strings.NewReader(body))), err)
	case r.Reply == "" && len(texts) > 0 && len(r.replies(documents)) == 0:
		got, _, err = r.details(documents)
		got.Text, err = joinPieces(texts), cmp.Or(r.reportedError(documents), err)
	case len(documents) > 0:
		got, err = r.read(documents, true)
	default:
		err = errors.New("its stream holds no JSON event")
	}
	return got, cmp.Or(failure, err)
}
