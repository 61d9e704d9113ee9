package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/suggest"
	"github.com/quintain/quintain/internal/yamlfile"
)

// openGuardrail returns nil for no name.
func openGuardrail(nameOrPath string) (guard.Factory, error) {
	if nameOrPath == "" {
		return nil, nil
	}
	var file struct {
		Version int             `yaml:"version"`
		Allow   guard.AllowList `yaml:"allow"`
	}
	if _, err := os.Stat(nameOrPath); err != nil && !strings.ContainsAny(nameOrPath, `./\`) {
		if _, err := suggest.Choose("guardrail", nameOrPath, []string{"allowlist"}); err != nil {
			return nil, fmt.Errorf("%w (or give the path of a file)", err)
		}
	} else if err := yamlfile.Read(nameOrPath, &file); err != nil {
		return nil, err
	} else if file.Version != 1 {
		return nil, yamlfile.In(nameOrPath, errors.New("a guardrail file needs `version: 1`"))
	}
	return func() guard.Guardrail { return file.Allow }, nil
}
