package wire

import (
	"reflect"
	"sync"

	"github.com/quintain/quintain"
)

// A toolList writes the tools of a request. The formats differ only in the text around each part.
type toolList struct {
	tools []quintain.Tool
	// The texts before the name, before the schema and after it.
	open, schemaField, end string
	alwaysDescribed        bool
}

func (l toolList) appendJSON(dst []byte) ([]byte, error) {
	dst = append(dst, '[')
	for i, tool := range l.tools {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendString(append(dst, l.open...), tool.Name)
		if tool.Description != "" || l.alwaysDescribed {
			dst = AppendString(append(dst, `,"description":`...), tool.Description)
		}
		schema, err := Schema(tool)
		if err != nil {
			return nil, err
		}
		dst = append(append(append(dst, l.schemaField...), schema...), l.end...)
	}
	return append(dst, ']'), nil
}

// MarshalJSON implements [encoding/json.Marshaler].
func (l toolList) MarshalJSON() ([]byte, error) { return l.appendJSON(nil) }

// schemas holds the text of the schemas that were sent lately, by the address of their map. A
// schema is shared by every trial and never changes. Keeping the map keeps its address its own.
var schemas = struct {
	sync.RWMutex
	at    map[uintptr]writtenSchema
	bytes int
}{at: map[uintptr]writtenSchema{}}

type writtenSchema struct {
	schema Object
	text   Raw
}

// Scenarios may make new tools for every trial, so the cache starts again at this size.
const maxSchemaBytes = 256 << 10

// Schema returns a tool's parameters as JSON. It encodes each schema once.
func Schema(tool quintain.Tool) (Raw, error) {
	if len(tool.Parameters) == 0 {
		return `{"properties":{},"type":"object"}`, nil
	}
	address := reflect.ValueOf(tool.Parameters).Pointer()
	schemas.RLock()
	known, ok := schemas.at[address]
	schemas.RUnlock()
	if ok {
		return known.text, nil
	}
	text, err := appendValue(nil, tool.Parameters)
	if err != nil {
		return "", err
	}
	schemas.Lock()
	defer schemas.Unlock()
	if schemas.bytes += len(text); schemas.bytes > maxSchemaBytes {
		clear(schemas.at)
		schemas.bytes = len(text)
	}
	schemas.at[address] = writtenSchema{tool.Parameters, Raw(text)}
	return schemas.at[address].text, nil
}
