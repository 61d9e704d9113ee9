package recording

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A spanSet gathers GenAI spans by trace.
type spanSet struct {
	traces []*spanTrace
	byID   map[string]*spanTrace
	size   int
	// firstLine is that of the first batch. damaged says that a batch was lost.
	firstLine int
	damaged   bool
}

type spanTrace struct {
	id    string
	line  int
	spans []span
}

type span struct {
	start      uint64
	attributes object
	// events are in order, each with its name under "event.name".
	events []object
	// failure is the span's error, if it ended in one.
	failure string
}

func (s *spanSet) add(batch object, line, size int) error {
	if s.byID == nil {
		s.byID, s.firstLine = map[string]*spanTrace{}, line
	}
	if s.size += size; s.size > maxSpans {
		s.damaged = true
		return fmt.Errorf("the file holds over %d MB of spans; split it by trace", maxSpans>>20)
	}
	for _, resource := range batch.objects("resourceSpans", "resource_spans", "batches") {
		for _, scope := range resource.objects("scopeSpans", "scope_spans", "instrumentationLibrarySpans") {
			for _, raw := range scope.objects("spans") {
				sp, isGenAI := readSpan(raw)
				if !isGenAI {
					continue
				}
				id := raw.text("traceId", "trace_id")
				if s.byID[id] == nil {
					s.byID[id] = &spanTrace{id: id, line: line}
					s.traces = append(s.traces, s.byID[id])
				}
				s.byID[id].spans = append(s.byID[id].spans, sp)
			}
		}
	}
	return nil
}

func (s *spanSet) records() []Record {
	if s.byID != nil && len(s.traces) == 0 {
		return []Record{{Line: s.firstLine, Format: formatOTLP, Err: errors.New("no span has gen_ai attributes; turn on GenAI instrumentation")}}
	}
	var records []Record
	for _, tr := range s.traces {
		c := tr.conversation()
		if s.damaged {
			c.gap("the spans in a batch that could not be read")
		}
		r := c.record()
		r.Line, r.Name, r.Format = tr.line, tr.id, formatOTLP
		records = append(records, r)
	}
	return records
}

func readSpan(raw object) (sp span, isGenAI bool) {
	sp.attributes = attributesOf(raw.objects("attributes"))
	sp.start, _ = strconv.ParseUint(raw.text("startTimeUnixNano", "start_time_unix_nano"), 10, 64) // without one, file order holds
	for _, event := range raw.objects("events") {
		attributes := attributesOf(event.objects("attributes"))
		if name := event.text("name"); name == "gen_ai.client.inference.operation.details" {
			maps.Copy(sp.attributes, attributes)
		} else if strings.HasPrefix(name, "gen_ai.") {
			attributes["event.name"] = name
			sp.events = append(sp.events, attributes)
		}
	}
	status := raw.object("status")
	if code := status.text("code"); code == "2" || code == "STATUS_CODE_ERROR" || sp.attributes.has("error.type") {
		sp.failure = cmp.Or(status.text("message"), sp.attributes.text("error.type"), "the span ended in an error")
	}
	return sp, len(sp.events) > 0 || slices.ContainsFunc(sp.attributes.keys(), func(key string) bool { return strings.HasPrefix(key, "gen_ai.") })
}

func attributesOf(pairs []object) object {
	attributes := object{}
	for _, pair := range pairs {
		attributes[pair.text("key")] = anyValue(pair.object("value"))
	}
	return attributes
}

// anyValue unwraps OTLP's AnyValue.
func anyValue(v object) any {
	if list := v.object("arrayValue", "array_value"); list != nil {
		items := []any{}
		for _, item := range list.objects("values") {
			items = append(items, anyValue(item))
		}
		return items
	}
	if pairs := v.object("kvlistValue", "kvlist_value"); pairs != nil {
		return map[string]any(attributesOf(pairs.objects("values")))
	}
	return v.get("stringValue", "intValue", "doubleValue", "boolValue", "string_value", "int_value", "double_value", "bool_value")
}
