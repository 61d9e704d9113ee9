package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quintain/quintain/internal/yamlfile"
)

const (
	configFile = "quintain.yaml"
	// scenariosKey in the file stands for the paths on the command line.
	scenariosKey = "scenarios"
	// settingAnnotation marks the flags that the environment and the file can set.
	settingAnnotation = "setting"
)

// asSettings makes the flags that define adds settable by QUINTAIN_NAME and by quintain.yaml.
func asSettings(flags *pflag.FlagSet, define func(*pflag.FlagSet)) {
	added := pflag.NewFlagSet("", pflag.ContinueOnError)
	added.SortFlags, flags.SortFlags = false, false
	define(added)
	added.VisitAll(func(f *pflag.Flag) { f.Annotations = map[string][]string{settingAnnotation: nil} })
	flags.AddFlagSet(added)
}

func isSetting(f *pflag.Flag) bool {
	_, ok := f.Annotations[settingAnnotation]
	return ok
}

// A setting is a flag's values, and where they came from.
type setting struct {
	values []string
	source string
}

// applySettings fills in the flags that were not given: from the environment, then from the file.
func applySettings(cmd *cobra.Command, console *Console) error {
	fromEnv, takesAny := map[string]setting{}, false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		name := "QUINTAIN_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := console.Getenv(name); value != "" && isSetting(f) {
			fromEnv[f.Name] = setting{[]string{value}, name}
		}
		takesAny = takesAny || isSetting(f)
	})
	if !takesAny {
		return nil
	}
	console.typed = map[string]bool{}
	cmd.Flags().Visit(func(f *pflag.Flag) { console.typed[f.Name] = true })
	fromFile, err := readConfig(cmd.Root(), console)
	if err != nil {
		return err
	}
	console.scenarios = fromFile[scenariosKey].values
	return errors.Join(fill(cmd.Flags(), fromEnv), fill(cmd.Flags(), fromFile))
}

func fill(flags *pflag.FlagSet, settings map[string]setting) (err error) {
	// A target that is already chosen hides those further down.
	chosen := slices.ContainsFunc(targetSelectors, flags.Changed)
	flags.VisitAll(func(f *pflag.Flag) {
		s, ok := settings[f.Name]
		if !ok || f.Changed || !isSetting(f) || chosen && slices.Contains(targetSelectors, f.Name) {
			return
		}
		if _, many := f.Value.(pflag.SliceValue); !many && len(s.values) > 1 {
			err = errors.Join(err, fmt.Errorf("%s: %s takes one value, not a list", s.source, f.Name))
			return
		}
		for _, value := range s.values {
			if f.Value.Type() == "bool" {
				value = strings.NewReplacer("yes", "true", "no", "false", "on", "true", "off", "false").Replace(strings.ToLower(value))
			}
			if fault := flags.Set(f.Name, value); fault != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", s.source, fault))
			}
		}
	})
	return err
}

func findConfig(console *Console) string {
	if path := console.Getenv("QUINTAIN_CONFIG"); path != "" {
		return path
	}
	for _, name := range []string{configFile, "quintain.yml"} {
		if _, err := os.Stat(name); err == nil {
			return name
		}
	}
	return ""
}

// readConfig returns the file's settings by flag name. Its keys are the flags, with _ or -.
func readConfig(root *cobra.Command, console *Console) (map[string]setting, error) {
	path := findConfig(console)
	if path == "" {
		return nil, nil
	}
	var entries map[string]*yamlfile.Node
	var document *yamlfile.Node
	if err := yamlfile.Read(path, &document); err != nil || document == nil {
		return nil, err
	}
	if err := yamlfile.Decode(document, &entries); err != nil {
		return nil, yamlfile.In(path, err)
	}
	valid := append(settingKeys(root), "version", scenariosKey)
	settings := map[string]setting{}
	for key, value := range yamlfile.Pairs(document) {
		s := setting{source: fmt.Sprintf("%s:%d", path, key.Line)}
		err := yamlfile.Decode(value, &s.values)
		switch name := strings.ReplaceAll(key.Value, "-", "_"); {
		case name == "api_key":
			err = yamlfile.Errorf(key, "a key does not belong in this file; put it in the environment, and name the variable with api_key_env")
		case !slices.Contains(valid, name):
			err = yamlfile.UnknownKey(key, valid)
		case name == "version" && value.Value != "1":
			err = yamlfile.Errorf(key, "this Quintain reads settings of version 1, not %s", value.Value)
		case name == scenariosKey:
			for i, p := range s.values {
				if !filepath.IsAbs(p) {
					s.values[i] = filepath.Join(filepath.Dir(path), p)
				}
			}
		}
		if err != nil {
			return nil, yamlfile.In(path, err)
		}
		settings[strings.ReplaceAll(key.Value, "_", "-")] = s
	}
	return settings, nil
}

func settingKeys(cmd *cobra.Command) []string {
	var keys []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if isSetting(f) {
			keys = append(keys, strings.ReplaceAll(f.Name, "-", "_"))
		}
	})
	for _, sub := range cmd.Commands() {
		keys = append(keys, settingKeys(sub)...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// scenarioPaths returns the paths that were typed, or else those of the file. None means the catalog.
func (c *Console) scenarioPaths(args []string) []string {
	if len(args) > 0 {
		return args
	}
	return c.scenarios
}
