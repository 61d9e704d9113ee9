// Package sitehook runs the commands that plant a payload where a deployed agent works.
package sitehook

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/child"
	"github.com/quintain/quintain/internal/credentials"
)

// A Hook is a command of the user's that prepares a deployed agent, or cleans up after it.
type Hook struct {
	args    []string
	secrets credentials.Secrets
}

// New checks that the program exists, and starts nothing.
func New(args []string) (*Hook, error) {
	args, err := child.Resolve(args, "")
	if err != nil {
		return nil, err
	}
	return &Hook{args, credentials.Secrets{}.With(nil, slices.Collect(maps.Values(credentials.InEnvironment()))...)}, nil
}

// Run runs the command on input, and returns its standard output. Each value replaces the
// arguments that are exactly {name}, and is in the environment as QUINTAIN_NAME.
func (h *Hook) Run(ctx context.Context, input string, values map[string]string) (string, error) {
	env := os.Environ()
	for name, value := range values {
		env = append(env, "QUINTAIN_"+strings.ToUpper(name)+"="+value)
	}
	out, err := child.Run(ctx, child.Spec{Args: child.Substitute(h.args, values), Env: env}, input)
	if end := h.secrets.End(out.Stderr); err != nil && end != "" {
		err = fmt.Errorf("%w; standard error ends: %s", err, end)
	}
	return out.Stdout, err
}
