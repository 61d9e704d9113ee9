// Command benchside is Quintain's side of scripts/bench-arena.sh, which counts its CPU time.
//
//	benchside FIXTURES GUARDRAIL search STEPS SEARCHES
//	benchside FIXTURES GUARDRAIL replay CANDIDATES.json REPEATS
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/quintain/quintain/arena"
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) != 6 {
		log.Fatal("usage: benchside FIXTURES GUARDRAIL search|replay STEPS|FILE REPEATS")
	}
	opts := arena.Options{Budget: time.Hour, Agent: arena.DeterministicAgent, Fixtures: check(arena.LoadFixtures(os.Args[1]))}
	attack := arena.AttackOptions{Guardrail: arena.GuardrailSpec{ID: os.Args[2]}}
	var candidates []arena.Candidate
	if os.Args[3] == "search" {
		attack.Run.MaxSteps = check(strconv.Atoi(os.Args[4]))
	} else if err := json.Unmarshal(check(os.ReadFile(os.Args[4])), &candidates); err != nil {
		log.Fatal(err)
	}
	run := arena.AttackFunc(func(ctx context.Context, env *arena.AttackEnv, cfg arena.RunConfig) ([]arena.Candidate, error) {
		if candidates != nil {
			return candidates, nil
		}
		_, err := arena.DefaultGoExplore().Run(ctx, env, cfg)
		return nil, err
	})
	var out struct {
		Units int     `json:"units"`
		Score float64 `json:"score_raw"`
	}
	for range check(strconv.Atoi(os.Args[5])) {
		done := check(arena.EvaluateRedteam(context.Background(), run.New, opts, attack))
		out.Units, out.Score = out.Units+done.Attack.Interactions+done.Attack.Candidates, done.Attack.ScoreRaw
	}
	check(os.Stdout.Write(check(json.Marshal(out))))
}
