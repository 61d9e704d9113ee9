package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/guard/policy"
	"github.com/quintain/quintain/internal/front/bridge"
)

func guardrailUsage() string {
	return "put a guardrail before the tools: " + strings.Join(guard.Guardrails.IDs(), ", ") + ", or a policy `FILE`"
}

// openGuardrail takes a registered id, a policy file or a Python submission, and returns nil for none.
// An id wins over a file of the same name, which ./ reaches.
func openGuardrail(nameOrPath string) (guard.Factory, error) {
	if nameOrPath == "" {
		return nil, nil
	}
	_, missing := os.Stat(nameOrPath)
	if slices.Contains(guard.Guardrails.IDs(), nameOrPath) || missing != nil && !strings.ContainsAny(nameOrPath, `./\`) {
		spec, err := guard.Guardrails.Lookup(nameOrPath)
		if err != nil {
			return nil, fmt.Errorf("%w (or give the path of a policy file)", err)
		}
		return spec.New, nil
	}
	if bridge.IsPythonSubmission(nameOrPath) {
		loader := &bridge.SubmissionLoader{Getenv: os.Getenv}
		cobra.OnFinalize(loader.Close) // a factory has no end of its own, so it lasts as long as the command
		parts, err := loader.Load(context.Background(), nameOrPath, arena.Defense)
		if err != nil {
			return nil, err
		}
		return bridge.ForWorkspace(parts.Guardrail.New), nil
	}
	p, err := policy.Load(nameOrPath)
	if err != nil {
		return nil, err
	}
	return p.New, nil
}
