package cli

import (
	"github.com/spf13/cobra"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/scan"
)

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
				return console.printJSON(job.Listings(plan))
			}
			defer console.notef("%d scenarios", len(plan.Scenarios))
			return printScenarios(console, plan)
		},
	}
	addSelectionFlags(cmd.Flags(), &selection, &selection.Tools)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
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
