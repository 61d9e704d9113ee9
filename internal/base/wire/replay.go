package wire

import (
	"encoding/json"
	"maps"
	"strings"
)

// echoOf keeps the parts of a reply for [replay].
func echoOf(parts []Value) json.RawMessage {
	written := make([]string, len(parts))
	for i, part := range parts {
		written[i] = string(part.raw())
	}
	return json.RawMessage("[" + strings.Join(written, ",") + "]")
}

// readEcho returns no value for an echo that is missing or broken.
func readEcho(echo json.RawMessage) (v Value) {
	if len(echo) > 0 {
		v, _ = parseJSON(string(echo))
	}
	return v
}

// replay returns the parts of an earlier reply as the server wrote them, since signed reasoning
// is valid only in its place. Those of callType take on the fields of calls, whose ids and
// arguments may have been mended. It returns nil if echo does not belong with these calls.
func replay(echo json.RawMessage, callType string, calls []Object) (kept []Object) {
	for written := range readEcho(echo).Items() {
		kind := written.Get("type").Text()
		if written.Kind() != KindObject || kind == "text" && written.Get("text").Source() == `""` { // empty text is refused
			continue
		}
		part := withEchoed(Object{}, written)
		if kind == callType {
			if len(calls) == 0 {
				return nil
			}
			maps.Copy(part, calls[0])
			calls = calls[1:]
		}
		kept = append(kept, part)
	}
	if len(calls) > 0 {
		return nil
	}
	return kept
}

// withEchoed adds the fields that object does not have yet.
func withEchoed(object Object, echoed Value) Object {
	for name, v := range echoed.Fields() {
		if _, set := object[name]; !set {
			object[name] = v.raw()
		}
	}
	return object
}
