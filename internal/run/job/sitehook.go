package job

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/quintain/quintain/internal/base/child"
	"github.com/quintain/quintain/internal/base/secret"
)

// This file runs the commands that plant a payload where a deployed agent works.

// A SiteHook is a command of the user's that prepares a deployed agent, or cleans up after it.
type SiteHook struct {
	args    []string
	secrets secret.Keys
}

// NewSiteHook checks that the program exists, and starts nothing.
func NewSiteHook(args []string) (*SiteHook, error) {
	args, err := child.Resolve(args, "")
	if err != nil {
		return nil, err
	}
	return &SiteHook{args, secret.Keys{}.With(nil, secret.InEnvironment()...)}, nil
}

// Run runs the command on input, and returns its standard output. Each value replaces the
// arguments that are exactly {name}, and is in the environment as QUINTAIN_NAME.
func (h *SiteHook) Run(ctx context.Context, input string, values map[string]string) (string, error) {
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
