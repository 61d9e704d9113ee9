package cli

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed starter
var starter embed.FS

func init() { register(newInitCommand) }

func newInitCommand(console *Console) *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a settings file and a scenario to start from",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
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
			console.printf("\nNext:\n  quintain validate %s\n  quintain scan %[1]s --agent gullible", filepath.Join(dir, "scenarios"))
			return nil
		},
	}
}

func writeStarter(name, path string) error {
	text, err := starter.ReadFile("starter/" + name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}
