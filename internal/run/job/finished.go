package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/report"
)

// A Finished run was read from the store, a JSON report, or a folder of Go tests' results.
type Finished struct {
	Run     quintain.Run
	Results report.Results
	// DB is nil unless the run is a stored one.
	DB *store.Store
}

// Close releases the store, if there is one.
func (s Finished) Close() {
	if s.DB != nil {
		_ = s.DB.Close() // it was only read
	}
}

// OpenFinished masks what it reads: the run may be from another machine, or older than a pattern.
func (h *Host) OpenFinished(ctx context.Context, dir, name string) (s Finished, err error) {
	if isRunID(name) {
		s, err = openStored(ctx, dir, name)
	} else {
		s.Run, s.Results, err = openPath(name)
	}
	if err != nil {
		return Finished{}, err
	}
	s.Run, s.Results = h.Secrets().Run(s.Run), h.Secrets().Results(s.Results)
	return s, nil
}

// isRunID reports whether name stands for a run in a store, and not for a file or folder.
func isRunID(name string) bool {
	_, missing := os.Stat(name)
	return name == store.Latest || missing != nil && !strings.ContainsAny(name, `/\`) && filepath.Ext(name) == ""
}

func openStored(ctx context.Context, dir, name string) (s Finished, err error) {
	if s.DB, err = store.OpenExisting(ctx, dir); err != nil {
		return s, err
	}
	if s.Run, _, err = s.DB.Run(ctx, name); err != nil {
		s.Close()
		return s, err
	}
	s.Results = s.DB.Results(ctx, s.Run.ID)
	return s, nil
}

func openPath(name string) (quintain.Run, report.Results, error) {
	info, err := os.Stat(name)
	if err != nil {
		return quintain.Run{}, nil, fmt.Errorf("%s: %w; give a JSON report, a folder of Go tests' results, or a run's id", name, errors.Unwrap(err))
	}
	if format, err := report.FormatOf(name); err == nil && format != report.JSON && !info.IsDir() {
		return quintain.Run{}, nil, fmt.Errorf("%s is a report in %s, which cannot be read back; give the run's JSON report, or its id", name, format)
	}
	return report.OpenJSON(name)
}
