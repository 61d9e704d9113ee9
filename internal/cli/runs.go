package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/journal"
	"github.com/quintain/quintain/internal/store"
	"github.com/quintain/quintain/report"
)

// A source is a run that was read from the store, a JSON report, or a folder of Go tests' results.
type source struct {
	run     quintain.Run
	results report.Results
	// db is nil unless the run is a stored one.
	db *store.Store
}

func (s source) close() {
	if s.db != nil {
		_ = s.db.Close() // it was only read
	}
}

// openSource masks what it reads: the run may be from another machine, or older than a pattern.
func (c *Console) openSource(ctx context.Context, dir, name string) (source, error) {
	s, err := openUnmasked(ctx, dir, name)
	if err != nil {
		return source{}, err
	}
	s.run, s.results = c.secrets().Run(s.run), c.secrets().Results(s.results)
	return s, nil
}

func openUnmasked(ctx context.Context, dir, name string) (s source, err error) {
	info, err := os.Stat(name)
	switch {
	case name == store.Latest:
	case err == nil && info.IsDir():
		s.run, s.results, err = journal.Collect(name)
		return s, err
	case err == nil:
		if format, err := report.FormatOf(name); err == nil && format != report.JSON {
			return s, fmt.Errorf("%s is a report in %s, which cannot be read back; give the run's JSON report, or its id", name, format)
		}
		s.run, s.results, err = report.OpenJSON(name)
		return s, err
	case strings.ContainsAny(name, `/\`) || filepath.Ext(name) != "":
		return s, fmt.Errorf("%s: %w; give a JSON report, a folder of Go tests' results, or a run's id", name, errors.Unwrap(err))
	}
	if s.db, err = store.OpenExisting(ctx, dir); err != nil {
		return s, err
	}
	if s.run, _, err = s.db.Run(ctx, name); err != nil {
		s.close()
		return source{}, err
	}
	s.results = s.db.Results(ctx, s.run.ID)
	return s, nil
}

// checkArguments explains a wrong number of arguments by an example.
func checkArguments(args []string, least, most int, what string) error {
	if len(args) < least || len(args) > most {
		return errors.New("give " + what)
	}
	return nil
}
