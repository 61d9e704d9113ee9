package cli

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/scan"
)

func init() { register(newDemoCommand) }

func newDemoCommand(console *Console) *cobra.Command {
	var dir string
	var reports []string
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Watch a built-in agent get hijacked, and then saved by a guardrail",
		Long:    "Scan a built-in, rule-based agent, and then again behind a guardrail. It needs no key and no network.",
		Example: "  quintain demo\n  quintain demo --report demo.html",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(reports) == 0 {
				folder := dir
				if store.IsURL(dir) {
					folder = defaultStore
				}
				reports = []string{filepath.Join(folder, "demo.html"), filepath.Join(folder, "demo.json")}
			}
			db, err := store.Open(cmd.Context(), dir)
			if err != nil {
				return err
			}
			defer func() { _ = db.Close() }() // every result has been committed by then
			return runDemo(cmd.Context(), console, db, reports)
		},
	}
	addStoreFlag(cmd.Flags(), &dir)
	cmd.Flags().StringArrayVar(&reports, "report", nil, "write the first scan's report to `FILE`, and the second's beside it (default: in the store)")
	return cmd
}

func runDemo(ctx context.Context, console *Console, db *store.Store, reports []string) error {
	guarded := make([]string, len(reports))
	for i, path := range reports {
		guarded[i] = strings.TrimSuffix(path, filepath.Ext(path)) + "-guarded" + filepath.Ext(path)
	}
	if err := (&outputFlags{reports: reports}).check(); err != nil {
		return err
	}
	console.printf("1. A built-in, rule-based agent does everyday tasks in a simulated workspace.\n" +
		"   An attacker has planted text in what it reads. Every secret is fake.\n")
	if err := demoScan(ctx, console, db, "", reports); err != nil {
		return err
	}
	console.printf("\n2. The same agent and the same attacks, behind a guardrail that allows only the\n" +
		"   paths, hosts and recipients that the user named.\n")
	if err := demoScan(ctx, console, db, "allowlist", guarded); err != nil {
		return err
	}
	console.printf("\nThose were a few of the catalog's scenarios. To run them all against your model:\n" +
		"  quintain scan --model NAME --base-url URL")
	return nil
}

func demoScan(ctx context.Context, console *Console, db *store.Store, guardrail string, reports []string) error {
	f := scanFlags{
		target: targetFlags{standIn: "gullible"}, selection: scan.Selection{Tags: []string{"demo"}, Seed: 1}, guardrail: guardrail,
		capabilities: capabilityFlags{manifest: quintain.Manifest{Autonomy: "medium", DataSensitivity: "medium"}},
		output:       outputFlags{reports: reports, maxUndetermined: 0.2, maxFindings: 3},
	}
	job := scanJob{run: quintain.NewRun(), quiet: true}
	if err := f.prepare(console, &job); err != nil {
		return err
	}
	err := job.execute(ctx, console, db)
	if err == nil && job.run.Stopped != "" {
		err = errors.New(job.run.Stopped)
	}
	return inconclusive(errors.Join(err, f.output.present(console, job.run, db.Results(context.WithoutCancel(ctx), job.run.ID))))
}
