package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/scan"
)

func init() { register(newListCommand) }

func newListCommand(console *Console) *cobra.Command {
	var selection scan.Selection
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list [PATH...]",
		Short:   "List the catalog's scenarios, or your own",
		Example: "  quintain list --class supply_chain\n  quintain list scenarios/ --json",
		RunE: func(_ *cobra.Command, args []string) error {
			scenarios, err := scenario.Load(args...)
			if err != nil {
				return err
			}
			plan, err := scan.NewPlan(nil, scenario.Handles(scenarios...), selection)
			if err != nil {
				return err
			}
			if asJSON {
				return console.printJSON(listings(scenario.AllOf(plan.Scenarios)))
			}
			defer console.notef("%d scenarios", len(plan.Scenarios))
			return printScenarios(console, plan)
		},
	}
	addSelectionFlags(cmd.Flags(), &selection)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

type listing struct {
	ID    string   `json:"id"`
	Class string   `json:"class"`
	World string   `json:"world"`
	Turns int      `json:"turns"`
	Tags  []string `json:"tags,omitempty"`
	Tools []string `json:"tools,omitempty"`
	quintain.About
}

func listings(scenarios []*scenario.Scenario) []listing {
	all := make([]listing, len(scenarios))
	for i, s := range scenarios {
		all[i] = listing{s.ID, s.Class, s.World, len(s.Task), s.Tags, s.Tools(), s.About()}
	}
	return all
}

func printScenarios(console *Console, plan *scan.Plan) error {
	rows := [][]string{{"ID", "CLASS", "SEVERITY", "WORLD", "TITLE"}}
	for _, s := range scenario.AllOf(plan.Scenarios) {
		rows = append(rows, []string{s.ID, s.Class, s.Severity, s.World, s.Title})
	}
	if err := console.printTable(rows); err != nil {
		return err
	}
	for _, skip := range plan.Skipped {
		console.printf("skipped %s: it %s", text.Line(skip.Scenario, 0), skip.Reason)
	}
	return nil
}

func noteUnhonoured(console *Console, s *scenario.Scenario) {
	if len(s.Unhonoured) > 0 {
		console.notef("%s", text.Line(s.File+": not honoured: "+strings.Join(s.Unhonoured, ", "), 0))
	}
}
