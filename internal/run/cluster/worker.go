package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/scan"
)

// A Worker runs the trials of the scans that are submitted to a store.
type Worker struct {
	Store *store.Store
	// Slots is the number of trials at once, of all runs together.
	Slots int
	// Prepare makes a run ready, or says why this worker cannot take it. The submitter is shown
	// that error, so it must hold no secret. ctx lasts as long as the worker is on the run.
	Prepare func(ctx context.Context, offer Offer) (*Assignment, error)
	// Notef takes one line of the log. It is called from several goroutines.
	Notef func(format string, args ...any)
}

// An Assignment is a run that a worker is ready for.
type Assignment struct {
	Runner scan.Runner
	Plan   *scan.Plan
	// Secrets masks what goes into the queue.
	Secrets *secret.Redactor
	// Record stores a result, as part of the transaction that completes its job.
	Record func(context.Context, pgx.Tx, quintain.Result) error
}

// A dispatch is a run that is on offer to workers.
type dispatch struct {
	RunID, Queue string
	// Attended is false if its submitter has fallen silent.
	Attended bool
}

// A shift is one call of [Worker.Run].
type shift struct {
	Worker
	name  string
	slots chan struct{}
	// members holds the runs that the worker has joined or refused, by id.
	members map[string]*member
}

// Run works until ctx ends, and then gives its unfinished trials back. It outlasts any absence of the server.
func (w Worker) Run(ctx context.Context) error {
	if err := setUp(ctx, w.Store); err != nil {
		return err
	}
	host, _ := os.Hostname() // the rest of the name will do
	s := &shift{
		Worker: w, slots: make(chan struct{}, w.Slots), members: map[string]*member{},
		name: fmt.Sprintf("%.40s-%d-%s", cmp.Or(host, "worker"), os.Getpid(), strings.ToLower(rand.Text()[:4])),
	}
	w.Notef("Worker %s is ready, and runs up to %d at once", s.name, w.Slots)
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	// The heartbeat goes on while trials wind down, or they would be taken for lost.
	for failing := false; ctx.Err() == nil || len(s.members) > 0; <-ticker.C {
		s.forgetEnded(ctx)
		err := briefly(ctx, func(query context.Context) error { return s.beat(ctx, query) })
		switch {
		case err != nil && !failing:
			w.Notef("The store does not answer, and will be tried until it does: %v", err)
		case err == nil && failing:
			w.Notef("The store answers again")
		}
		if failing = err != nil; failing {
			w.Store.Pool().Reset()
			for _, m := range s.members {
				m.unattended = time.Time{} // its submitter cannot be heard either
			}
		}
	}
	return nil
}

func (s *shift) forgetEnded(ctx context.Context) {
	for id, m := range s.members {
		select {
		case <-m.ended:
			delete(s.members, id)
			_ = briefly(ctx, func(ctx context.Context) error { // or else the row lapses
				_, err := s.Store.Pool().Exec(ctx, `DELETE FROM crews WHERE queue = $1 AND worker = $2`, m.Queue, s.name)
				return err
			})
		default:
		}
	}
}

// beat joins new runs, which last as long as life, leaves those that are over, and reports on each.
func (s *shift) beat(life, ctx context.Context) error {
	rows, _ := s.Store.Pool().Query(ctx, `
		SELECT run_id, queue, seen > now() - $1::interval FROM dispatches
		WHERE queue IS NOT NULL AND NOT halted AND COALESCE(now() < deadline, true)`, lease)
	offered, err := pgx.CollectRows(rows, pgx.RowToStructByPos[dispatch])
	if err != nil {
		return err
	}
	for _, d := range offered {
		if s.members[d.RunID] == nil && d.Attended && life.Err() == nil {
			s.members[d.RunID] = s.join(life, d)
		}
	}
	for _, m := range s.members {
		switch i := slices.IndexFunc(offered, func(d dispatch) bool { return d.Queue == m.Queue }); {
		case i < 0:
			m.leave()
		case offered[i].Attended:
			m.unattended = time.Time{}
		case m.unattended.IsZero(): // the server may have just come back, so the submitter gets time to
			m.unattended = time.Now()
		case time.Since(m.unattended) > lease:
			m.leave()
		}
		if err := m.report(ctx); err != nil {
			return err
		}
	}
	return nil
}
