package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/guard/policy"
)

func guardrailUsage() string {
	return "put a guardrail before the tools: " + strings.Join(guard.Guardrails.IDs(), ", ") + ", or a policy `FILE`"
}

// openGuardrail takes a registered id or the path of a policy file, and returns nil for neither.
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
	p, err := policy.Load(nameOrPath)
	if err != nil {
		return nil, err
	}
	return p.New, nil
}
