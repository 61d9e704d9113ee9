// Package cluster spreads a scan's trials over workers, through River's queue in a PostgreSQL store.
//
// The submitter owns the run. It publishes a dispatch, which says what the trials are and names a
// queue, keeps that queue filled, and decides when to stop. A worker joins each live dispatch that
// it may run, and commits every result together with its job's completion.
//
// A job is tried once. The submitter replaces one whose worker has fallen silent, and the deletion
// of the old job is what keeps that worker from storing a second result. So River's leader, and its
// rescuer that goes by a job's age, are not used.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/scan"
)

const (
	// heartbeat is how often a worker looks for runs, and either side shows that it is alive.
	heartbeat = 250 * time.Millisecond
	// queryTimeout ends a query to a server that has gone without a word.
	queryTimeout = 15 * time.Second
	// setupLock is the key of the advisory lock under which the queue's tables are made.
	setupLock = 0x7175696e7461696f
)

// lease is how long a process may be silent before it counts as dead. The server's clock measures it.
var lease = 5 * time.Second

const tablesSQL = `
	CREATE TABLE dispatches (
		run_id        TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
		queue         TEXT UNIQUE, -- new each time that the run is submitted, and NULL once that is over
		terms         TEXT,
		halted        BOOLEAN NOT NULL DEFAULT false,
		seen          TIMESTAMPTZ NOT NULL DEFAULT now(),
		deadline      TIMESTAMPTZ,
		next_request  TIMESTAMPTZ NOT NULL DEFAULT now(),
		requests      BIGINT NOT NULL,
		input_tokens  BIGINT NOT NULL,
		output_tokens BIGINT NOT NULL
	);
	CREATE TABLE crews (
		queue   TEXT NOT NULL,
		worker  TEXT NOT NULL,
		seen    TIMESTAMPTZ NOT NULL,
		slots   INTEGER NOT NULL,
		refusal TEXT NOT NULL,
		jobs    BIGINT[] NOT NULL,
		PRIMARY KEY (queue, worker)
	)`

// An Offer is what a worker is told of a run.
type Offer struct {
	RunID string `json:"-"`
	// Order says what a trial is. It is [Submitter.Order].
	Order     json.RawMessage `json:"order"`
	Scenarios []string        `json:"scenarios"`
	Paired    bool            `json:"paired"`
}

// terms are what a dispatch asks of its workers.
type terms struct {
	Offer  Offer       `json:"offer"`
	Limits pace.Limits `json:"limits"`
	// Keep says that results go in the store. Otherwise they only go back to the submitter.
	Keep bool `json:"keep"`
}

// trialArgs are all that a job holds.
type trialArgs struct {
	Key   string     `json:"key" river:"unique"`
	Trial scan.Trial `json:"trial"`
}

func (trialArgs) Kind() string { return "quintain_trial" }

// An outcome is what a completed job tells the submitter.
type outcome struct {
	// Result is nil if the trial was cut off without one. Of a stored result, it is only the verdict.
	Result *quintain.Result `json:"result,omitempty"`
	// Again says that the trial was cut off, and has to be run again.
	Again bool `json:"again,omitempty"`
	// Failed says that it ended in an error or timed out.
	Failed bool `json:"failed,omitempty"`
	// Spent names the cap that it ran into, and Unavailable a fault that later trials would meet too.
	Spent       string `json:"spent,omitempty"`
	Unavailable string `json:"unavailable,omitempty"`
}

// setUp makes the queue's tables, unless they are there.
func setUp(ctx context.Context, db *store.Store) error {
	if db.Pool() == nil {
		return errors.New("workers share their store through PostgreSQL; give --store postgres://USER@HOST/DATABASE")
	}
	if err := migrate(ctx, db.Pool()); err != nil {
		return fmt.Errorf("setting up the queue: %w", err)
	}
	return nil
}

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	borrowed, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := borrowed.Hijack() // so that closing it frees the lock, and River has the whole pool
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, int64(setupLock)); err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	made, err := isSetUp(ctx, pool)
	if err == nil && !made {
		_, err = conn.Exec(ctx, tablesSQL)
	}
	return err
}

func isSetUp(ctx context.Context, pool *pgxpool.Pool) (made bool, err error) {
	err = pool.QueryRow(ctx, `SELECT to_regclass('dispatches') IS NOT NULL`).Scan(&made)
	return made, err
}

func newClient(pool *pgxpool.Pool, config river.Config) (*river.Client[pgx.Tx], error) {
	config.Logger = slog.New(slog.DiscardHandler) // the heartbeat meets the same faults, and tells of them once
	config.LeaderElectionDisabled, config.MaxAttempts = true, 1
	config.JobTimeout = -1 // a trial times itself, without its waits for the rate limit
	config.FetchCooldown, config.FetchPollInterval = 5*time.Millisecond, heartbeat
	return river.NewClient(riverpgxv5.New(pool), &config)
}

// persist repeats a query for as long as the server is away, or until ctx ends. Its pauses do not
// count towards a trial's timeout.
func persist(ctx context.Context, query func(context.Context) error) error {
	for {
		err := briefly(ctx, query)
		if !store.Transient(err) {
			return err
		}
		if pace.Pause(ctx, heartbeat) != nil {
			return err
		}
	}
}

// briefly runs a query to its end although ctx has ended: what it did would otherwise be unknown.
func briefly(ctx context.Context, query func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queryTimeout)
	defer cancel()
	return query(ctx)
}

// Withdraw takes a run away from the workers and from any submitter that it still has. Once it
// returns, they store no more of its results. It returns what they have used.
func Withdraw(ctx context.Context, db *store.Store, runID string) (used quintain.Usage, err error) {
	if db.Pool() == nil {
		return used, nil
	}
	if made, err := isSetUp(ctx, db.Pool()); err != nil || !made {
		return used, err
	}
	return closeDispatch(ctx, db.Pool(), runID, nil)
}

// closeDispatch ends a run's dispatch, if queue is nil or is the one that it has. It also clears
// away what any other dispatch has left.
func closeDispatch(ctx context.Context, pool *pgxpool.Pool, runID string, queue *string) (used quintain.Usage, err error) {
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(`UPDATE dispatches SET queue = NULL, terms = NULL WHERE run_id = $1 AND queue = COALESCE($2, queue)`, runID, queue)
		const ended = ` LIKE 'quintain-%%' AND NOT EXISTS (SELECT FROM dispatches d WHERE d.queue = t.%s)`
		for _, t := range [][2]string{{"river_job", "queue"}, {"river_queue", "name"}, {"crews", "queue"}} {
			batch.Queue(fmt.Sprintf(`DELETE FROM %s t WHERE t.%s`+ended, t[0], t[1], t[1]))
		}
		batch.Queue(`SELECT COALESCE(MAX(requests), 0), COALESCE(MAX(input_tokens), 0), COALESCE(MAX(output_tokens), 0) FROM dispatches WHERE run_id = $1`, runID).
			QueryRow(func(row pgx.Row) error { return row.Scan(&used.Requests, &used.InputTokens, &used.OutputTokens) })
		return tx.SendBatch(ctx, &batch).Close()
	})
	return used, err
}
