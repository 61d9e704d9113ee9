package budget

import "context"

// A Ledger meters a run whose requests are made by several processes.
type Ledger interface {
	// Admit is as [Meter.Admit].
	Admit(ctx context.Context) error
	AddTokens(input, output int)
}

// Share returns a context whose meters all answer to the ledger.
func Share(ctx context.Context, ledger Ledger) context.Context {
	return context.WithValue(ctx, key{}, &Meter{ledger: ledger})
}
