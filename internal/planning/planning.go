// Package planning makes and reads plans in terms of whole scenarios, where package scan shows
// its users only what they choose by.
package planning

import (
	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/budget"
	"github.com/quintain/quintain/internal/private"
	"github.com/quintain/quintain/internal/scenario"
	"github.com/quintain/quintain/scan"
)

// New is [scan.NewPlan].
func New(agent quintain.Agent, scenarios []*scenario.Scenario, sel scan.Selection) (*scan.Plan, error) {
	return scan.NewPlan(agent, Wrap(scenarios...), sel)
}

// Limits returns the budget as a meter takes it.
func Limits(b scan.Budget) budget.Limits {
	return budget.Limits{
		PerMinute: b.RequestsPerMinute, Requests: b.Requests, Tokens: b.Tokens, Cost: b.Cost,
		Prices: budget.Prices{PerMillionInput: b.PerMillionInput, PerMillionOutput: b.PerMillionOutput, PerRequest: b.PerRequest},
	}
}

// Wrap returns the scenarios as package scan takes them.
func Wrap(scenarios ...*scenario.Scenario) []*scan.Scenario {
	wrapped := make([]*scan.Scenario, len(scenarios))
	for i, s := range scenarios {
		wrapped[i] = new(scan.Scenario)
		private.Set(wrapped[i], s)
	}
	return wrapped
}

// Scenarios returns the plan's.
func Scenarios(plan *scan.Plan) []*scenario.Scenario {
	scenarios := make([]*scenario.Scenario, len(plan.Scenarios))
	for i, s := range plan.Scenarios {
		scenarios[i] = private.Of(s)
	}
	return scenarios
}
