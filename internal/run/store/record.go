package store

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/quintain/quintain"
)

// A record is a result as JSON. Most of it is the definitions of the tools, which differ little
// between results. So they are written last, where those that were met before are copied in or
// cut off, and not encoded or decoded again. Any JSON reader reads a record.
const toolsKey, recordEnd = `,"tools":[`, "]}}"

// Only so many definitions are remembered, and only short ones.
const maxRemembered, maxRememberedBytes = 128, 32 << 10

type encodedTool struct {
	tool quintain.Tool
	text []byte
}

var (
	encodedTools memo[encodedTool]     // by name
	decodedTools memo[[]quintain.Tool] // by the end of the record
)

func encodeRecord(r quintain.Result) ([]byte, error) {
	if r.Trace == nil || len(r.Trace.Tools) == 0 {
		return json.Marshal(r)
	}
	tools, rest := r.Trace.Tools, *r.Trace
	rest.Tools, r.Trace = nil, &rest
	record, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	// The trace is the result's last field.
	parts, separator := [][]byte{bytes.TrimSuffix(record, []byte("}}"))}, []byte(toolsKey)
	for _, tool := range tools {
		text, err := encodeTool(tool)
		if err != nil {
			return nil, err
		}
		parts, separator = append(parts, separator, text), []byte(",")
	}
	return slices.Concat(append(parts, []byte(recordEnd))...), nil
}

func encodeTool(tool quintain.Tool) ([]byte, error) {
	// A tool's parameters are shared and never changed, and DeepEqual stops at a map that is the same one.
	if known, ok := encodedTools.get(tool.Name); ok && reflect.DeepEqual(&known.tool, &tool) {
		return known.text, nil
	}
	text, err := json.Marshal(tool)
	if err == nil && len(text) <= maxRememberedBytes {
		tool.Permissions = slices.Clone(tool.Permissions)
		encodedTools.put(tool.Name, encodedTool{tool, text})
	}
	return text, err
}

// inOnePass has the rules of encoding/json, but does not check the whole text before reading it.
var inOnePass = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

func decodeRecord(record []byte) (r quintain.Result, err error) {
	if at := bytes.LastIndex(record, []byte(toolsKey)); at >= 0 && bytes.HasSuffix(record, []byte(recordEnd)) {
		if tools, ok := decodeTools(record[at+len(toolsKey)-1 : len(record)-len("}}")]); ok {
			if jsonv2.Unmarshal(append(record[:at:at], "}}"...), &r, inOnePass) == nil && r.Trace != nil {
				r.Trace.Tools = slices.Clone(tools)
				return r, nil
			}
			r = quintain.Result{}
		}
	}
	err = json.Unmarshal(record, &r)
	return r, err
}

// decodeTools fails unless text is one whole list.
func decodeTools(text []byte) ([]quintain.Tool, bool) {
	key := string(text)
	tools, ok := decodedTools.get(key)
	if ok {
		return tools, true
	}
	if json.Unmarshal(text, &tools) != nil {
		return nil, false
	}
	if len(key) <= maxRememberedBytes {
		decodedTools.put(key, tools)
	}
	return tools, true
}

// A memo is a map that starts afresh when it is full. The zero value is empty.
type memo[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

func (m *memo[V]) get(key string) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.values[key]
	return value, ok
}

func (m *memo[V]) put(key string, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || len(m.values) >= maxRemembered {
		m.values = map[string]V{}
	}
	m.values[key] = value
}
