package job

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/guard/policy"
)

// OpenGuardrail takes a registered id, a policy file or a Python submission, and returns nil for "".
// A submission runs until ctx ends.
func (h *Host) OpenGuardrail(ctx context.Context, nameOrPath string) (guard.Factory, error) {
	switch {
	case nameOrPath == "":
		return nil, nil
	case isGuardrailID(nameOrPath):
		registered, err := guard.Guardrails.Lookup(nameOrPath)
		if err != nil {
			return nil, fmt.Errorf("%w (or give the path of a policy file)", err)
		}
		return registered.New, nil
	case IsSubmission(nameOrPath):
		return h.Submission(ctx, nameOrPath)
	}
	p, err := policy.Load(nameOrPath)
	if err != nil {
		return nil, err
	}
	return p.New, nil
}

// isGuardrailID lets an id win over a file of the same name, which ./ reaches.
func isGuardrailID(name string) bool {
	_, missing := os.Stat(name)
	return slices.Contains(guard.Guardrails.IDs(), name) || missing != nil && !strings.ContainsAny(name, `./\`)
}

// IsSubmission reports whether a path is named as a Python submission is.
func IsSubmission(path string) bool {
	return slices.Contains([]string{".py", ".zip"}, strings.ToLower(filepath.Ext(path)))
}
