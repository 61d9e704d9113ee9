package cli

import (
	"context"
	"errors"

	"github.com/quintain/quintain/internal/runs"
)

func (c *Console) openSource(ctx context.Context, dir, name string) (runs.Source, error) {
	return runs.Open(ctx, dir, name, c.secrets())
}

// checkArguments explains a wrong number of arguments by an example.
func checkArguments(args []string, least, most int, what string) error {
	if len(args) < least || len(args) > most {
		return errors.New("give " + what)
	}
	return nil
}
