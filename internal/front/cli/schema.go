package cli

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain/internal/base/text"
)

var schemaNames = []string{"scenario", "world", "settings", "policy"}

func newSchemaCommand(console *Console) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "schema [" + strings.Join(schemaNames, "|") + "]",
		Short: "Print the JSON Schema of a kind of file, for your editor",
		Long: `Print the JSON Schema of a scenario, a world, the settings in quintain.yaml, or a guardrail's
policy. With --dir, write it there as NAME.schema.json; with --dir and no name, write all four.`,
		Example:   "  quintain schema scenario > scenario.schema.json\n  quintain schema --dir " + schemaFolder,
		ValidArgs: schemaNames,
		Args:      cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			names := schemaNames
			if len(args) == 0 && dir == "" {
				return errors.New("name a schema (" + strings.Join(names, ", ") + "), or give --dir to write them all")
			}
			if len(args) > 0 {
				name, err := text.Choose("schema", args[0], names)
				if err != nil {
					return err
				}
				names = []string{name}
			}
			if dir != "" {
				return writeSchemas(cmd.Root(), console, dir, names)
			}
			text, err := schemaText(cmd.Root(), names[0])
			if err == nil {
				_, err = console.Out.Write(text)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "write files in this `DIR`, in place of printing")
	return cmd
}

func writeSchemas(root *cobra.Command, console *Console, dir string, names []string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range names {
		text, err := schemaText(root, name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".schema.json"), text, 0o644); err != nil {
			return err
		}
	}
	console.printf("Wrote JSON Schemas for your editor in %s", dir)
	return nil
}

func schemaText(root *cobra.Command, name string) ([]byte, error) {
	build := map[string]func() *jsonSchema{
		"scenario": scenarioSchema, "world": worldSchema, "policy": policySchema,
		"settings": func() *jsonSchema { return settingsSchema(settingFlags(root), settingChoices(root)) },
	}
	text, err := json.MarshalIndent(build[name](), "", "  ")
	return append(text, '\n'), err
}

// settingChoices returns the values of the settings that take no others than the shell completes.
func settingChoices(root *cobra.Command) map[string][]string {
	choices := map[string][]string{"class": schemaClasses(), "boundary": schemaBoundaries()}
	for _, cmd := range root.Commands() {
		for _, name := range []string{
			"agent", "api", "judge-api", "attacker-api", "tool-style", "own-tools", "mcp-transport", "profile", "stealth", "min-severity",
			"complexity", "autonomy", "data-sensitivity",
		} {
			if complete, ok := cmd.GetFlagCompletionFunc(name); ok && isSetting(cmd.Flag(name)) {
				choices[name], _ = complete(cmd, nil, "")
			}
		}
	}
	return choices
}
