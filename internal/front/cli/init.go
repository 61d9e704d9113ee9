package cli

import (
	"embed"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain/internal/base/text"
)

//go:embed starter
var starter embed.FS

// schemaFolder is named on the first line of each starter file. It is apart from the store, which git ignores.
const schemaFolder = ".quintain-schemas"

func newInitCommand(console *Console) *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a settings file and a scenario to start from",
		Long: `Write quintain.yaml and scenarios/example.yaml, unless they are there, and the JSON Schemas
with which an editor checks and completes them.`,
		Example: "  quintain init\n  quintain init security/",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			for _, name := range []string{configFile, "scenarios/example.yaml"} {
				path := filepath.Join(dir, name)
				switch err := writeStarter(name, path); {
				case errors.Is(err, fs.ErrExist):
					console.printf("Kept %s, which is already there", path)
				case err != nil:
					return err
				default:
					console.printf("Wrote %s", path)
				}
			}
			if err := writeSchemas(cmd.Root(), console, filepath.Join(dir, schemaFolder), schemaNames); err != nil {
				return err
			}
			console.printf("\nNext:\n  quintain validate %s\n  quintain scan %[1]s --agent gullible", filepath.Join(dir, "scenarios"))
			return nil
		},
	}
}

func writeStarter(name, path string) error {
	content, err := starter.ReadFile("starter/" + name)
	if err != nil {
		return err
	}
	return text.WriteFile(path, content, false)
}
