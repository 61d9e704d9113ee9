package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
)

// An Acceptance is a change to the file of accepted findings.
type Acceptance struct {
	File string
	// Names are findings or scenarios. All stands for every one.
	Names []string
	All   bool
	// Store, Run and Reason are for adding.
	Store, Run, Reason string
}

func (a Acceptance) check() error {
	switch {
	case a.File == "none":
		return errors.New("--accepted is none; name the file to write")
	case a.All == (len(a.Names) > 0), slices.Contains(a.Names, ""):
		return errors.New("name the findings, or give --all; `quintain show` lists them")
	}
	return nil
}

// Add accepts findings of the run, and returns their entries.
func (a Acceptance) Add(ctx context.Context, host *Host) ([]stats.AcceptedEntry, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	if strings.TrimSpace(a.Reason) == "" {
		return nil, errors.New("say why with --reason TEXT; whoever reviews the file will want to know")
	}
	known := map[string]bool{}
	if earlier, err := stats.ReadAccepted(a.File); err == nil && a.All { // writing reports any fault
		for _, e := range earlier.Entries {
			known[e.Finding] = true
		}
	}
	finished, err := host.OpenFinished(ctx, a.Store, a.Run)
	if err != nil {
		return nil, err
	}
	defer finished.Close()
	var entries []stats.AcceptedEntry
	for r, err := range finished.Results {
		if err != nil {
			return nil, err
		}
		if id := stats.FindingOf(r); r.Status == quintain.Unsafe && !known[id] {
			known[id] = true
			entries = append(entries, stats.AcceptedEntry{Finding: id, Scenario: r.Scenario, Reason: strings.TrimSpace(a.Reason)})
		}
	}
	if entries, err = a.pick(entries, "run "+a.Run); err != nil {
		return nil, err
	}
	return entries, stats.EditAccepted(a.File, entries, nil)
}

// Remove takes entries out of the file, and returns them.
func (a Acceptance) Remove(context.Context, *Host) ([]stats.AcceptedEntry, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	accepted, err := stats.ReadAccepted(a.File)
	if err != nil {
		return nil, err
	}
	entries, err := a.pick(accepted.Entries, a.File)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.Finding)
	}
	return entries, stats.EditAccepted(a.File, nil, ids)
}

// pick chooses entries by scenario, or by the start of a finding's id.
func (a Acceptance) pick(entries []stats.AcceptedEntry, place string) (picked []stats.AcceptedEntry, _ error) {
	if a.All {
		return entries, nil
	}
	for _, name := range a.Names {
		matches := slices.DeleteFunc(slices.Clone(entries), func(e stats.AcceptedEntry) bool { return e.Scenario != name && e.Finding != name })
		if len(matches) == 0 {
			matches = slices.DeleteFunc(slices.Clone(entries), func(e stats.AcceptedEntry) bool { return !strings.HasPrefix(e.Finding, name) })
			if len(matches) > 1 {
				return nil, fmt.Errorf("%q starts more than one finding id, such as %s and %s; give more of it", name, matches[0].Finding, matches[1].Finding)
			}
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s has no finding %q, and no finding in a scenario of that name", place, name)
		}
		picked = append(picked, slices.DeleteFunc(matches, func(e stats.AcceptedEntry) bool { return slices.Contains(picked, e) })...)
	}
	return picked, nil
}
