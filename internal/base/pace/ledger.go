package pace

import (
	"context"

	"github.com/quintain/quintain"
)

// A Ledger meters a run whose requests are made by several processes.
type Ledger interface {
	// Admit is as [Meter.Admit].
	Admit(ctx context.Context) error
	// Add counts tokens, or takes back a request that was admitted and not made.
	Add(quintain.Usage)
}

// Share returns a context whose meters all answer to the ledger.
func Share(ctx context.Context, ledger Ledger) context.Context {
	return context.WithValue(ctx, key{}, &Meter{ledger: ledger})
}
