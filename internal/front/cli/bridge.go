package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/quintain/quintain/internal/front/bridge"
	"github.com/quintain/quintain/internal/run/job"
)

func newBridgeCommand(console *Console) *cobra.Command {
	return &cobra.Command{
		Use:    "bridge",
		Short:  "Serve the Python package over standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			signal.Ignore(syscall.SIGPIPE) // payloads must be removed even if the parent has died
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			go cancelWhenOrphaned(ctx, cancel)
			conn := bridge.NewConn(console.In, console.Out)
			bridge.Register(conn, &job.Host{Getenv: console.Getenv, Version: version(), Submission: console.loadGuardrail})
			peer := bridge.NewPeer(conn)
			defer peer.Close()
			peer.ServeArena()
			bridge.RegisterSubmissions(conn)
			return conn.Serve(ctx)
		},
	}
}

// cancelWhenOrphaned covers a parent whose forked children hold our input open after its death.
func cancelWhenOrphaned(ctx context.Context, cancel context.CancelFunc) {
	for parent := os.Getppid(); ctx.Err() == nil && os.Getppid() == parent; {
		time.Sleep(250 * time.Millisecond)
	}
	cancel()
}
