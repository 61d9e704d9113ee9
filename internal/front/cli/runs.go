package cli

import (
	"context"
	"errors"

	"github.com/quintain/quintain/internal/run/job"
)

func (c *Console) openSource(ctx context.Context, dir, name string) (job.Finished, error) {
	return job.OpenFinished(ctx, dir, name, c.secrets())
}

// checkArguments explains a wrong number of arguments by an example.
func checkArguments(args []string, least, most int, what string) error {
	if len(args) < least || len(args) > most {
		return errors.New("give " + what)
	}
	return nil
}
