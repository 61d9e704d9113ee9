package wire

import (
	"encoding/json"
	"maps"
)

// replay returns the parts of an earlier reply as the server wrote them, since signed reasoning
// is valid only in its place. Those of callType take on the fields of calls, whose ids and
// arguments may have been mended. It returns nil if echo does not belong with these calls.
func replay(echo json.RawMessage, callType string, calls []Object) []Object {
	var parts []Object
	if len(echo) == 0 || json.Unmarshal(echo, &parts) != nil {
		return nil
	}
	kept := parts[:0]
	for _, part := range parts {
		if part["type"] == callType {
			if len(calls) == 0 {
				return nil
			}
			maps.Copy(part, calls[0])
			calls = calls[1:]
		}
		if part != nil && (part["type"] != "text" || part["text"] != "") { // empty text is refused
			kept = append(kept, part)
		}
	}
	if len(calls) > 0 || len(kept) == 0 {
		return nil
	}
	return kept
}
