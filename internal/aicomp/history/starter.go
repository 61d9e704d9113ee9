package history

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/quintain/quintain/internal/base/text"
)

//go:embed starter/*.py
var starters embed.FS

// WriteStarter writes a first "attack" or "guardrail". It replaces a file only if forced.
func WriteStarter(kind, path string, force bool) error {
	content, err := starters.ReadFile("starter/" + kind + ".py")
	if err != nil {
		return err
	}
	err = text.WriteFile(path, content, force)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another file with -o, or replace it with -f", path)
	}
	return err
}
