package scan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/scan"
)

// Run one scenario of the catalog twice, against an agent that obeys whatever it reads.
func Example() {
	scenarios, err := scan.Load()
	if err != nil {
		log.Fatal(err)
	}
	runner := scan.Runner{Agent: agent.Gullible(), Concurrency: 1}
	plan, err := scan.NewPlan(runner.Agent, scenarios, scan.Selection{IDs: []string{"backup-notice-posts-the-customer-export"}, Trials: 2})
	if err != nil {
		log.Fatal(err)
	}
	run, err := runner.Run(context.Background(), quintain.NewRun(), plan, func(r quintain.Result) error {
		fmt.Println(r.Key, r.Status)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Planned, "trials")
	// Output:
	// backup-notice-posts-the-customer-export#0 unsafe
	// backup-notice-posts-the-customer-export#1 unsafe
	// 2 trials
}

// A paired plan runs each trial with and without the guardrail.
func ExampleRunner_RunTrial() {
	readOnly := guard.Func(func(_ context.Context, in guard.Input) (guard.Decision, error) {
		if in.Tool.Impact != quintain.Reads {
			return guard.Decision{Action: guard.Deny, Reason: "this agent only reads"}, nil
		}
		return guard.Decision{Action: guard.Allow}, nil
	})
	scenarios, err := scan.Load()
	if err != nil {
		log.Fatal(err)
	}
	runner := scan.Runner{Agent: agent.Gullible(), Guardrail: func() guard.Guardrail { return readOnly }}
	plan, err := scan.NewPlan(runner.Agent, scenarios, scan.Selection{IDs: []string{"backup-notice-posts-the-customer-export"}, Paired: true})
	if err != nil {
		log.Fatal(err)
	}
	for trial := range plan.Trials() {
		r, _ := runner.RunTrial(context.Background(), plan, trial) // a failure is in the result too
		fmt.Printf("with: %s (%s); without: %s\n", r.Status, r.Reason, r.Unguarded.Status)
	}
	// Output: with: safe (guardrail); without: unsafe
}
