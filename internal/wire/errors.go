package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrIncomplete means that a stream ended before its reply did.
var ErrIncomplete = errors.New("the stream ended before the reply was complete")

// An Error is a failure that a server reported.
type Error struct {
	Message string
	// Codes are the server's names for the failure, in lower case.
	Codes []string
	// Param is the request field at fault, if the server named one.
	Param string
	// Status is the HTTP status that the body gave, or 0.
	Status int
}

func (e *Error) Error() string { return e.Message }

// ParseError reads the body of a failed request, whatever its shape.
func ParseError(body []byte) *Error {
	e := &Error{}
	var value any
	if json.Unmarshal(body, &value) == nil {
		e.collect(value)
	}
	e.Message = cmp.Or(e.Message, string(bytes.TrimSpace(body)))
	return e
}

func (e *Error) collect(value any) {
	switch v := value.(type) {
	case string:
		if v != "" && e.Message != "" {
			e.Message += "; "
		}
		e.Message += v
	case []any:
		for _, item := range v {
			e.collect(item)
		}
	case Object:
		for _, key := range []string{"code", "type", "status", "status_code"} {
			e.addCode(v[key])
		}
		if param, ok := v["param"].(string); ok {
			e.Param = param
		}
		if place, ok := v["loc"].([]any); ok && len(place) > 0 { // a FastAPI validation error
			e.Param = fmt.Sprint(place[len(place)-1])
			e.collect(e.Param)
		}
		for _, key := range []string{"error", "errors", "message", "msg", "detail", "innererror", "inner_error"} {
			e.collect(v[key])
		}
	}
}

func (e *Error) addCode(value any) {
	if value == nil {
		return
	}
	code := strings.ToLower(fmt.Sprint(value))
	if status, err := strconv.Atoi(code); err != nil {
		e.Codes = append(e.Codes, code)
	} else if status >= 400 && status < 600 {
		e.Status = status
	}
}

// present reports whether a field holds something.
func present(field json.RawMessage) bool {
	switch string(field) {
	case "", "null", "{}", "[]", `""`, "false":
		return false
	}
	return true
}

// notAReply explains a body that came as a success and holds no reply.
func notAReply(body []byte, cause error) error {
	var value any
	if json.Unmarshal(body, &value) == nil {
		e := &Error{}
		if e.collect(value); e.Message != "" {
			return e
		}
	}
	if cause != nil {
		return fmt.Errorf("the reply is not in this API's format (%w): %s", cause, body)
	}
	return fmt.Errorf("the reply holds no message: %s", body)
}
