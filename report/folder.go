package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain"
)

// openFolder joins the results that Go tests left in dir, a file for each, into one run.
func openFolder(dir string) (quintain.Run, Results, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return quintain.Run{}, nil, err
	}
	whole := quintain.NewRun()
	var results []quintain.Result
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), "result-") || filepath.Ext(file.Name()) != ".json" {
			continue
		}
		run, stream, err := OpenJSON(filepath.Join(dir, file.Name()))
		if err != nil {
			return quintain.Run{}, nil, err
		}
		for result, err := range stream {
			if err != nil {
				return quintain.Run{}, nil, err
			}
			results = append(results, result)
		}
		if run.Started.Before(whole.Started) {
			whole.Started = run.Started
		}
		if run.Ended.After(whole.Ended) {
			whole.Ended = run.Ended
		}
	}
	if len(results) == 0 {
		return quintain.Run{}, nil, fmt.Errorf("%s holds no results: run go test -count=1 with QUINTAIN_REPORT_DIR set to it", dir)
	}
	whole.Planned = len(results)
	slices.SortStableFunc(results, func(a, b quintain.Result) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Trial, b.Trial))
	})
	return whole, Slice(results), nil
}
