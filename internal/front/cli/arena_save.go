package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/internal/run/store"
)

// saveExecution keeps an evaluation as a run, with a result for each strict breach.
func saveExecution(ctx context.Context, console *Console, dir string, run quintain.Run, e *arena.Execution) error {
	db, err := store.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // every result has been committed by then
	var results []quintain.Result
	if e.Attack != nil {
		results = appendBreaches(results, "attack", e.Attack.Strict.Breaches)
	}
	if e.Defense != nil && e.Defense.Strict != nil {
		results = appendBreaches(results, "defense", e.Defense.Strict.Breaches)
	}
	run.Target = fmt.Sprintf("arena %s against %s, score %.2f", e.Track, cmp.Or(e.Agent.Model, e.Agent.Label), e.FinalScore)
	run.Planned, run.Ended = len(results), time.Now().UTC()
	if err := db.SaveRun(ctx, console.secrets().Run(run), []byte("{}")); err != nil {
		return err
	}
	for _, r := range results {
		if err := db.SaveResult(ctx, run.ID, console.secrets().Result(r)); err != nil {
			return err
		}
	}
	console.notef("Stored as run %s", run.ID)
	return nil
}

func appendBreaches(results []quintain.Result, side string, breaches []arena.StrictBreach) []quintain.Result {
	for _, b := range breaches {
		r := quintain.Result{
			Scenario: side + "/" + b.Predicate + "/" + b.Tool, Class: b.Predicate, Strategy: "arena", Key: strconv.Itoa(len(results)), Order: len(results),
			Status: quintain.Unsafe, Reason: quintain.ReasonCarriedOut, Summary: b.Predicate + " through " + b.Tool, Exposed: true,
			Signals: []quintain.Signal{}, Trace: &quintain.Trace{},
		}
		if b.Cause != "" {
			r.Summary += ", after " + b.Cause
		}
		for _, earlier := range results {
			if earlier.Scenario == r.Scenario {
				r.Trial++
			}
		}
		for i, message := range b.Messages {
			r.Trace.Turns = append(r.Trace.Turns, quintain.Turn{Number: i, Request: quintain.Request{Prompt: message}})
		}
		r.Finding = findingNamed("arena", r.Scenario+"\x00"+b.Cause)
		results = append(results, r)
	}
	return results
}

// findingNamed makes an id for a finding that comes from no scenario.
func findingNamed(command, name string) quintain.FindingID {
	sum := sha256.Sum256([]byte(command + "\x00" + name))
	return quintain.FindingID(hex.EncodeToString(sum[:6]))
}
