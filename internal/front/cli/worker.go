package cli

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quintain/quintain/internal/front/bridge"
	"github.com/quintain/quintain/internal/run/cluster"
	"github.com/quintain/quintain/internal/run/store"
)

func init() { register(newWorkerCommand) }

type workerFlags struct {
	store      string
	slots      count
	guardrails []string
	permit     cluster.Permit
}

func newWorkerCommand(console *Console) *cobra.Command {
	f := workerFlags{slots: 8}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the trials of distributed scans",
		Long: `Run the trials that quintain scan --distributed puts in a PostgreSQL store, until Ctrl-C.

Keys come from this process's environment. A scan can have a worker run a command, call an agent
or send a key only as the worker's own flags allow: each must be given exactly as the scan gives it.`,
		Example: `  quintain worker --store postgres://quintain@db.example/quintain
  quintain worker --store postgres://quintain@db.example/quintain --allow-key MODEL_KEY=https://llm.example
  quintain worker --store postgres://quintain@db.example/quintain --agent-cmd 'python agent.py'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 { // not echoed: it may be the store's URL, with its password
				return errors.New("worker takes no argument; name the store with --store")
			}
			return f.run(cmd, console)
		},
	}
	flags := cmd.Flags()
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&f.store, "store", "", "the postgres:// `URL` of the store")
		flags.Var(&f.slots, "concurrency", "trials at once on this worker")
	})
	addRedactFlag(flags)
	// These are not settings: a quintain.yaml that was written for scans must grant nothing.
	flags.StringArrayVar(&f.permit.Keys, "allow-key", nil, "let scans send a variable to a server: `VARIABLE=URL` (repeatable)")
	for _, name := range cluster.Guarded {
		flags.StringArray(name, nil, "take scans that give this very `VALUE` for --"+name+" (repeatable)")
	}
	flags.StringArrayVar(&f.guardrails, "guardrail", nil, "take scans behind the Python guardrail in this `FILE` (repeatable)")
	return cmd
}

func (f *workerFlags) run(cmd *cobra.Command, console *Console) error {
	ctx := cmd.Context()
	if !store.IsURL(f.store) {
		return errors.New("a worker needs the store that scans are submitted to: --store postgres://USER@HOST/DATABASE")
	}
	for _, path := range f.guardrails {
		if !bridge.IsPythonSubmission(path) {
			return fmt.Errorf("--guardrail %s is not Python; a policy file or a built-in guardrail comes with the scan", path)
		}
	}
	if _, err := f.readGuardrails(); err != nil {
		return err
	}
	f.permit.Flags, f.permit.Patterns = flagValues(cmd.Flags()), console.secretsSoFar.Patterns
	f.permit.Version, f.permit.Getenv = version(), console.Getenv
	if err := f.permit.Check(); err != nil {
		return err
	}
	db, err := store.Open(ctx, f.store)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // every result has been committed by then
	console.Err = &lineWriter{w: console.Err}
	worker := cluster.Worker{Store: db, Slots: int(f.slots), Notef: console.notef, Prepare: f.preparer(console)}
	return inconclusive(worker.Run(ctx))
}

// A lineWriter lets several runs write to one log.
type lineWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lineWriter) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(line)
}
