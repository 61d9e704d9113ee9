// Package journal reads the folder in which Go tests leave a file for each result.
package journal

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/report"
)

// Variable names the folder, and Prefix begins the name of each result's file.
const (
	Variable = "QUINTAIN_REPORT_DIR"
	Prefix   = "result-"
)

// Collect joins the results in dir into one run.
func Collect(dir string) (quintain.Run, report.Results, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return quintain.Run{}, nil, err
	}
	whole := quintain.NewRun()
	var results []quintain.Result
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), Prefix) || filepath.Ext(file.Name()) != ".json" {
			continue
		}
		run, stream, err := report.OpenJSON(filepath.Join(dir, file.Name()))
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
		return quintain.Run{}, nil, fmt.Errorf("%s holds no results: run go test -count=1 with %s set to it", dir, Variable)
	}
	whole.Planned = len(results)
	return whole, report.Slice(Sorted(results)), nil
}

// Sorted orders results by test and trial, in place.
func Sorted(results []quintain.Result) []quintain.Result {
	slices.SortStableFunc(results, func(a, b quintain.Result) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Trial, b.Trial))
	})
	return results
}
