package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/internal/run/store"
)

func newAcceptCommand(console *Console) *cobra.Command {
	var f job.Acceptance
	var remove bool
	cmd := &cobra.Command{
		Use:   "accept FINDING... --reason TEXT",
		Short: "Accept known findings, so that they no longer fail a scan",
		Long: `Add findings to the file of accepted findings, which you commit. They stay in every report,
and no longer fail a scan. A scenario's id stands for all its findings in the run.`,
		Example: `  quintain accept 4ae1eb667f12 --reason "Staging only; see SEC-214"
  quintain accept --all --reason "Known when the gate was set up"
  quintain accept --remove 4ae1eb667f12`,
		RunE: func(cmd *cobra.Command, names []string) error {
			f.Names, f.File = names, cmp.Or(f.File, job.DefaultAccepted)
			verb, edit := "Accepted", f.Add
			if remove {
				verb, edit = "Removed", f.Remove
			}
			entries, err := edit(cmd.Context(), console.host)
			if err != nil {
				return err
			}
			for _, e := range entries {
				console.printf("%s %s", verb, text.Line(e.Finding+" "+e.Scenario, 0))
			}
			console.notef("Wrote %s; commit it", f.File)
			return nil
		},
	}
	cmd.Flags().StringVar(&f.Reason, "reason", "", "`TEXT` that says why")
	cmd.Flags().StringVar(&f.Run, "run", store.Latest, "the `RUN` that has the findings: an id, latest, or a JSON report")
	cmd.Flags().BoolVar(&f.All, "all", false, "accept each of the run's findings that is not accepted yet")
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the entries of these findings or scenarios")
	addAcceptedFlag(cmd.Flags(), &f.File)
	addStoreFlag(cmd.Flags(), &f.Store)
	return cmd
}
