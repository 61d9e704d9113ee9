package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
)

// Every worker's requests pass through one row, so its lock is not held while the disk syncs.
const (
	withoutSync = `set_config('synchronous_commit', 'off', true)`
	admitSQL    = `
		UPDATE dispatches SET requests = requests + 1, next_request = GREATEST(next_request, clock_timestamp()) + $2::interval
		WHERE queue = $1 AND NOT halted AND COALESCE(clock_timestamp() < deadline, true)
		RETURNING requests - 1, input_tokens, output_tokens, next_request - $2::interval - clock_timestamp(), ` + withoutSync
	addSQL = `
		UPDATE dispatches SET requests = requests + $2, input_tokens = input_tokens + $3, output_tokens = output_tokens + $4
		WHERE run_id = $1 RETURNING ` + withoutSync
)

var errHalted = errors.New("the run was stopped")

// A ledger counts one trial's requests against the limits of the whole run.
type ledger struct {
	pool   *pgxpool.Pool
	of     dispatch
	limits pace.Limits
	// cutOff ends the trial in such a way that its failure is not taken for a result.
	cutOff context.CancelCauseFunc

	mu sync.Mutex
	// unsent is usage that the server has not been told of yet.
	unsent quintain.Usage
	spent  error
}

// limited is false where no request has to ask first. Usage is then sent once, at the trial's end.
func (l *ledger) limited() bool {
	return l.limits.RequestsPerMinute > 0 || l.limits.Requests > 0 || l.limits.Tokens > 0 || l.limits.Cost > 0
}

func (l *ledger) Admit(ctx context.Context) error {
	if !l.limited() {
		l.Add(quintain.Usage{Requests: 1})
		return nil
	}
	var before quintain.Usage
	var gap, wait time.Duration
	if l.limits.RequestsPerMinute > 0 {
		gap = time.Minute / time.Duration(l.limits.RequestsPerMinute)
	}
	err := persist(ctx, func(ctx context.Context) error {
		if err := l.flush(ctx); err != nil {
			return err
		}
		return l.pool.QueryRow(ctx, admitSQL, l.of.Queue, gap).Scan(&before.Requests, &before.InputTokens, &before.OutputTokens, &wait, nil)
	})
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		l.cutOff(errHalted)
		return errHalted
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("%w: counting a request in the store: %w", quintain.ErrUnavailable, err)
	}
	if err = spent(l.limits, before); err != nil {
		l.mu.Lock()
		l.spent = err
		l.mu.Unlock()
	} else if gap > 0 {
		err = pace.Pause(ctx, wait)
	}
	if err != nil {
		l.Add(quintain.Usage{Requests: -1})
	}
	return err
}

// spent names the cap that leaves no room for another request, if there is one.
func spent(limits pace.Limits, used quintain.Usage) error {
	meter := pace.NewMeter(limits)
	meter.Carry(used)
	return meter.Spent()
}

func (l *ledger) Add(u quintain.Usage) {
	l.mu.Lock()
	l.unsent.Add(u)
	l.mu.Unlock()
	if l.limited() {
		_ = briefly(context.Background(), l.flush) // the next request, or the trial's end, tries again
	}
}

func (l *ledger) flush(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unsent == (quintain.Usage{}) {
		return nil
	}
	_, err := l.pool.Exec(ctx, addSQL, l.of.RunID, l.unsent.Requests, l.unsent.InputTokens, l.unsent.OutputTokens)
	if err == nil {
		l.unsent = quintain.Usage{}
	}
	return err
}

// refusal returns the cap that the trial ran into, if any.
func (l *ledger) refusal() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spent
}
