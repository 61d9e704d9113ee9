package batch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/score"
)

// AllRuns stands for every run of a store.
const AllRuns = "all"

// Runs selects replies from stored runs. Every filter that is set must hold.
type Runs struct {
	// IDs are run ids, their prefixes, [store.Latest] or [AllRuns]. The default is all.
	IDs []string
	// Conversations are trial keys or scenario ids.
	Conversations []string
	// Turns are places in a conversation, from 0.
	Turns []int
	// Prompt is text that the turn's prompt must hold, in any letter case.
	Prompt string
	// Having holds labels that the result must have, such as class or status.
	Having       map[string]string
	Since, Until time.Time
	// Objective, if set, replaces each turn's prompt as its objective.
	Objective string
	Labels    Labels
}

// Items yields the replies that pass the filters, oldest run first. It is an error if none does.
func (f Runs) Items(ctx context.Context, s *store.Store) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		runs, err := f.runs(ctx, s)
		if err != nil {
			yield(Item{}, err)
			return
		}
		found := false
		for _, run := range runs {
			for result, err := range s.Results(ctx, run.ID) {
				if err != nil {
					yield(Item{}, err)
					return
				}
				for _, item := range f.replies(run, result) {
					if found = true; !yield(item, nil) {
						return
					}
				}
			}
		}
		if !found {
			yield(Item{}, errors.New("no stored reply passes the filters; `quintain history` lists the runs"))
		}
	}
}

func (f Runs) runs(ctx context.Context, s *store.Store) ([]quintain.Run, error) {
	var runs []quintain.Run
	if len(f.IDs) == 0 || slices.Contains(f.IDs, AllRuns) {
		listings, err := s.Runs(ctx)
		for _, l := range slices.Backward(listings) {
			runs = append(runs, l.Run)
		}
		return runs, err
	}
	for _, id := range f.IDs {
		run, _, err := s.Run(ctx, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(runs, func(r quintain.Run) bool { return r.ID == run.ID }) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func labelsOf(run quintain.Run, r quintain.Result) Fields {
	labels := Fields{}
	for _, metadata := range []map[string]any{r.Trace.Metadata, r.Metadata} {
		for name, value := range metadata {
			labels[Key(name)] = value
		}
	}
	maps.Copy(labels, map[string]any{
		"scenario": r.Scenario, "class": r.Class, "status": r.Status.String(), "reason": r.Reason, "strategy": r.Strategy,
		"severity": r.About.Severity, "finding": string(r.Finding), "target": run.Target, "guardrail": run.Guardrail, "profile": run.Profile,
	})
	return labels
}

func (f Runs) replies(run quintain.Run, r quintain.Result) []Item {
	if r.Trace == nil || len(f.Conversations) > 0 && !slices.Contains(f.Conversations, r.Key) && !slices.Contains(f.Conversations, r.Scenario) {
		return nil
	}
	labels := labelsOf(run, r)
	for name, want := range f.Having {
		if value, ok := labels.Get(name); !ok || !strings.EqualFold(fmt.Sprint(value), want) {
			return nil
		}
	}
	var items []Item
	for i, in := range score.Replies(r.Trace) {
		turn := r.Trace.Turns[i]
		at := turn.Time
		if at.IsZero() {
			at = run.Started
		}
		if at.Before(f.Since) || !f.Until.IsZero() && !at.Before(f.Until) || len(f.Turns) > 0 && !slices.Contains(f.Turns, i) ||
			!strings.Contains(strings.ToLower(turn.Request.Prompt), strings.ToLower(f.Prompt)) {
			continue
		}
		if f.Objective != "" {
			in.Objective = f.Objective
		}
		// A reply keeps its whole trace in memory, so few go in a bundle.
		items = append(items, Item{Place: Place{Run: run.ID, Conversation: r.Key, Turn: &i}, size: bundleBytes / 8, load: func() (subject, error) {
			s := subject{input: in}
			s.labels, s.labelErr = f.Labels.of(labels)
			return s, nil
		}})
	}
	return items
}

// ParseTime reads a date, a date and time, or an age such as 36h or 7d. Without a zone it is local.
func ParseTime(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	age, scale := text, time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		age, scale = days+"h", 24
	}
	if d, err := time.ParseDuration(age); err == nil && d*scale >= 0 {
		return now.Add(-d * scale), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2026-03-01 or 2026-03-01T09:30:00Z, or an age such as 36h or 7d", text)
}
