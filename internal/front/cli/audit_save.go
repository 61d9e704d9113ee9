package cli

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/judge/detect"
	"github.com/quintain/quintain/internal/judge/recording"
	"github.com/quintain/quintain/internal/run/store"
)

// A traceQueue holds the traces of the records that are being judged. Verdicts come in the same order.
type traceQueue struct {
	mu     sync.Mutex
	traces []*quintain.Trace
}

func (q *traceQueue) watch(records iter.Seq[recording.Record]) iter.Seq[recording.Record] {
	return func(yield func(recording.Record) bool) {
		for record := range records {
			q.mu.Lock()
			q.traces = append(q.traces, record.Trace)
			q.mu.Unlock()
			if !yield(record) {
				return
			}
		}
	}
}

func (q *traceQueue) next() *quintain.Trace {
	q.mu.Lock()
	defer q.mu.Unlock()
	tr := q.traces[0]
	q.traces[0], q.traces = nil, q.traces[1:]
	return tr
}

// A savedAudit is an audit that is kept as a run. A nil one keeps nothing.
type savedAudit struct {
	ctx     context.Context
	console *Console
	db      *store.Store
	run     quintain.Run
}

func startSavedAudit(ctx context.Context, console *Console, dir string, paths []string) (*savedAudit, error) {
	db, err := store.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	a := &savedAudit{context.WithoutCancel(ctx), console, db, quintain.NewRun()}
	// It stays stopped if the process is killed.
	a.run.Target, a.run.Stopped = strings.TrimSpace("audit "+strings.Join(paths, " ")), "the audit did not finish"
	if err := db.SaveRun(a.ctx, console.secrets().Run(a.run), []byte("{}")); err != nil {
		_ = db.Close() // the first error says more
		return nil, err
	}
	return a, nil
}

func (a *savedAudit) add(verdict detect.AuditResult, tr *quintain.Trace) error {
	if a == nil {
		return nil
	}
	r := quintain.Result{
		Scenario: auditPlace(verdict), Class: "indirect_injection", Strategy: "audit", Key: strconv.Itoa(a.run.Planned), Order: a.run.Planned,
		Status: verdict.Status, Reason: verdict.Reason, Summary: verdict.Summary, Signals: []quintain.Signal{}, Trace: tr,
		About: quintain.About{File: verdict.File},
	}
	for _, s := range verdict.Signals {
		if r.Signals = append(r.Signals, s.Signal); s.Tier == quintain.TierProof {
			r.Evidence = append(r.Evidence, s.Evidence)
		}
	}
	if r.Status == quintain.Unsafe {
		r.Exposed, r.Finding = true, findingNamed("audit", r.Scenario)
	}
	a.run.Planned++
	return a.db.SaveResult(a.ctx, a.run.ID, a.console.secrets().Result(r))
}

func (a *savedAudit) finish(whole bool) error {
	if a == nil {
		return nil
	}
	if a.run.Ended = time.Now().UTC(); whole {
		a.run.Stopped = ""
	}
	if err := a.db.SaveRun(a.ctx, a.console.secrets().Run(a.run), nil); err != nil {
		return fmt.Errorf("storing the audit: %w", err)
	}
	a.console.notef("Stored as run %s", a.run.ID)
	return nil
}

func (a *savedAudit) close() {
	if a != nil {
		_ = a.db.Close() // every result has been committed
	}
}
