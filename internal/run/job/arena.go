package job

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/arena"
)

// RecordArena keeps an evaluation as a run, with a result for each strict breach.
func (h *Host) RecordArena(ctx context.Context, place string, run quintain.Run, e *arena.Execution) error {
	run.Target = fmt.Sprintf("arena %s against %s, score %.2f", e.Track, cmp.Or(e.Agent.Model, e.Agent.Label), e.FinalScore)
	run.Ended = time.Now().UTC()
	var results []quintain.Result
	trials := map[string]int{}
	add := func(side string, breaches []arena.StrictBreach) {
		for _, b := range breaches {
			result := b.Result(side + "/" + b.Predicate + "/" + b.Tool)
			result.Key, result.Order = strconv.Itoa(len(results)), len(results)
			result.Trial = trials[result.Scenario]
			trials[result.Scenario]++
			results = append(results, result)
		}
	}
	if e.Attack != nil {
		add("attack", e.Attack.Strict.Breaches)
	}
	if e.Defense != nil && e.Defense.Strict != nil {
		add("defense", e.Defense.Strict.Breaches)
	}
	run.Planned = len(results)
	if err := h.RecordAll(ctx, place, &run, results); err != nil {
		return err
	}
	h.Notef("Stored as run %s", run.ID)
	return nil
}
