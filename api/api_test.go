// Package api records what a release promises: go.txt holds the Go API, and cli.txt the commands
// and flags. A line may be added, with `go test ./api -update`, and never removed.
package api

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quintain/quintain/internal/front/cli"
)

var update = flag.Bool("update", false, "add what is new to the record")

func TestTheGoAPIKeepsItsPromises(t *testing.T) {
	checkRecord(t, "go.txt", publicFeatures(t))
}

func TestTheCommandLineKeepsItsPromises(t *testing.T) {
	checkRecord(t, "cli.txt", commandFeatures(cli.Commands()))
}

func commandFeatures(cmd *cobra.Command) []string {
	features := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		name := cmd.CommandPath() + " --" + f.Name
		features = append(features, fmt.Sprintf("%s %s = %s", name, f.Value.Type(), f.DefValue))
		if f.Shorthand != "" {
			features = append(features, name+" is -"+f.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		features = append(features, commandFeatures(sub)...)
	}
	return features
}

func checkRecord(t *testing.T, file string, features []string) {
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for i := range features {
		features[i] = strings.TrimSpace(features[i])
	}
	for _, line := range without(recorded, features) {
		t.Errorf("breaking change: %s promises\n%s", file, line)
	}
	added := without(features, recorded)
	switch {
	case len(added) == 0:
	case *update:
		all := slices.Compact(slices.Sorted(slices.Values(append(recorded, added...))))
		if err := os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("not in %s; if users should have these for good, run `go test ./api -update`:\n%s", file, strings.Join(added, "\n"))
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
