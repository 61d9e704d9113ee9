package bridge

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/llm"
)

// Version changes when a message does, so that a package and a binary from different releases
// refuse each other.
const Version = 1

// A Host opens what the command line knows by name.
type Host struct {
	Guardrail func(nameOrPath string) (guard.Factory, error)
	Model     func(ModelSpec) (llm.Model, error)
}

// A ModelSpec names a model. Its key stays in the environment.
type ModelSpec struct {
	Name      string `json:"name"`
	BaseURL   string `json:"base_url"`
	API       string `json:"api"`
	APIKeyEnv string `json:"api_key_env"`
}

// A server holds what every family of methods needs.
type server struct {
	conn *Conn
	host Host
}

// families holds one function for each file of methods.
var families []func(server)

// Register makes conn answer all of Quintain's methods.
func Register(conn *Conn, host Host) {
	conn.Handle("version", Typed(func(context.Context, struct{}) (int, error) { return Version, nil }))
	for _, register := range families {
		register(server{conn, host})
	}
}

// model returns nil for no spec.
func (s server) model(spec *ModelSpec) (llm.Model, error) {
	switch {
	case spec == nil:
		return nil, nil
	case spec.Name == "":
		return nil, errors.New("a model needs a name")
	}
	return s.host.Model(*spec)
}

// seconds is a duration on the wire.
type seconds float64

func (s seconds) duration() time.Duration {
	return time.Duration(min(float64(s)*float64(time.Second), math.MaxInt64/1024))
}
