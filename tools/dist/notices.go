package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceFile = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice)`)

// thirdPartyNotices gathers the licences of the modules in the program, which most of them ask for.
func thirdPartyNotices(env []string) ([]byte, error) {
	listing, err := runGo(env, "list", "-deps", "-f", `{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}|{{.Dir}}{{end}}{{end}}`, command)
	if err != nil {
		return nil, err
	}
	out := bytes.NewBufferString("Quintain contains the Go standard library (BSD 3-Clause, Copyright The Go Authors) and these modules,\n" +
		"unchanged. `go mod download PATH@VERSION` fetches the source of each.\n")
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listing))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "|")
		if module == "" {
			continue
		}
		texts, err := licencesIn(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", module, err)
		}
		fmt.Fprintf(out, "\n==== %s\n\n%s", module, texts)
	}
	return out.Bytes(), nil
}

func licencesIn(dir string) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var texts [][]byte
	for _, entry := range entries {
		if entry.IsDir() || !licenceFile.MatchString(entry.Name()) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	if len(texts) == 0 {
		return nil, fmt.Errorf("there is no licence in %s", dir)
	}
	return bytes.Join(texts, []byte("\n")), nil
}
