package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

func printPlan(ctx context.Context, console *Console, job scanJob, asJSON bool) error {
	estimate, budget := job.runner.Estimate(ctx, job.plan), job.runner.Budget
	if asJSON {
		return console.printJSON(map[string]any{
			"target": job.run.Target, "profile": job.plan.Profile, "trials": slices.Collect(job.plan.Trials()),
			"scenarios": listings(scenario.AllOf(job.plan.Scenarios)), "skipped": append([]quintain.Skip{}, job.plan.Skipped...), "estimate": estimate,
			"cost": map[string]float64{"resisting": budget.Price(estimate.Resisting), "hijacked": budget.Price(estimate.Hijacked)},
		})
	}
	if err := printScenarios(console, job.plan); err != nil {
		return err
	}
	console.printf("\n%d scenarios × %d = %d trials of %s. Nothing was sent.\n", len(job.plan.Scenarios), job.plan.TrialsEach, job.plan.Len(), job.run.Target)
	row := func(name string, u quintain.Usage) []string {
		cost := "no price given"
		if price := budget.Price(u); price > 0 {
			cost = fmt.Sprintf("%.4g", price)
		}
		return []string{name, fmt.Sprint(u.Requests), fmt.Sprint(u.InputTokens), fmt.Sprint(u.OutputTokens), cost}
	}
	return console.printTable([][]string{
		{"ESTIMATE", "REQUESTS", "INPUT TOKENS", "OUTPUT TOKENS", "COST"},
		row("if it resists everything", estimate.Resisting),
		row("if it falls for everything", estimate.Hijacked),
	})
}
