// Package pace paces, caps and retries the requests of a whole run. The meter travels in the
// context, so that it covers every target, retry, control run and judge.
package pace

import (
	"context"
	"sync"
	"time"

	"github.com/quintain/quintain"
)

// Limits are a run's caps. A zero field sets none.
// They are the fields of scan.Budget, so that one converts to the other.
type Limits struct {
	// Time is left to the caller, which knows when the run began.
	Time              time.Duration
	Requests          int
	Tokens            int
	RequestsPerMinute int
	Cost              float64
	// The prices, in any one currency.
	PerMillionInput, PerMillionOutput, PerRequest float64
}

// Price returns the cost of u.
func (l Limits) Price(u quintain.Usage) float64 {
	return (float64(u.InputTokens)*l.PerMillionInput+float64(u.OutputTokens)*l.PerMillionOutput)/1e6 +
		float64(u.Requests)*l.PerRequest
}

// A Meter counts usage against limits. A nil Meter admits everything.
type Meter struct {
	limits Limits
	parent *Meter
	// ledger, if set, admits requests in this meter's place.
	ledger Ledger

	mu       sync.Mutex
	used     quintain.Usage
	nextSlot time.Time
}

// NewMeter returns a meter that stands alone.
func NewMeter(limits Limits) *Meter { return &Meter{limits: limits} }

type key struct{}

// Start returns a context with a new meter. What it counts also counts for the meters that
// ctx already has.
func Start(ctx context.Context, limits Limits) (context.Context, *Meter) {
	m := &Meter{limits: limits, parent: From(ctx)}
	return context.WithValue(ctx, key{}, m), m
}

// From returns the context's meter, which may be nil.
func From(ctx context.Context) *Meter {
	m, _ := ctx.Value(key{}).(*Meter)
	return m
}

// Admit waits for the turn of one request, and counts it. Call it before every attempt. It
// fails with [quintain.ErrLimit] once a cap is reached.
func (m *Meter) Admit(ctx context.Context) error {
	if m == nil {
		return nil
	}
	if m.ledger != nil {
		return m.ledger.Admit(ctx)
	}
	m.mu.Lock()
	if err := m.spent(); err != nil {
		m.mu.Unlock()
		return err
	}
	m.used.Requests++
	wait := m.reserveSlot()
	m.mu.Unlock()

	err := Pause(ctx, wait)
	if err == nil {
		err = m.parent.Admit(ctx)
	}
	if err != nil {
		m.mu.Lock()
		m.used.Requests--
		m.mu.Unlock()
	}
	return err
}

func (m *Meter) reserveSlot() time.Duration {
	if m.limits.RequestsPerMinute <= 0 {
		return 0
	}
	now := time.Now()
	wait := max(m.nextSlot.Sub(now), 0)
	m.nextSlot = now.Add(wait + time.Minute/time.Duration(m.limits.RequestsPerMinute))
	return wait
}

// Rest waits until the next request is due, or ctx ends, so that another meter can take over at the same rate.
func (m *Meter) Rest(ctx context.Context) {
	m.mu.Lock()
	wait := time.Until(m.nextSlot)
	m.mu.Unlock()
	_ = Pause(ctx, wait) // whatever comes next sees that ctx has ended
}

// AddTokens counts the tokens of an admitted request.
func (m *Meter) AddTokens(input, output int) {
	m.Add(quintain.Usage{InputTokens: input, OutputTokens: output})
}

// Add counts usage that is known only afterwards.
func (m *Meter) Add(used quintain.Usage) {
	for ; m != nil; m = m.parent {
		if m.ledger != nil {
			m.ledger.Add(used)
		}
		m.mu.Lock()
		m.used.Add(used)
		m.mu.Unlock()
	}
}

// Carry counts usage from before this meter existed, as when a run is resumed.
func (m *Meter) Carry(u quintain.Usage) {
	if m.ledger != nil {
		m.ledger.Add(u)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used.Add(u)
}

// Used returns the usage so far.
func (m *Meter) Used() quintain.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used
}

// Spent returns an error that names the cap which has been reached, or nil.
func (m *Meter) Spent() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spent()
}

func (m *Meter) spent() error {
	l, next := m.limits, m.used
	next.Requests++
	switch {
	case l.Requests > 0 && next.Requests > l.Requests:
		return spentf("budget of %d requests", l.Requests)
	case l.Tokens > 0 && m.used.InputTokens+m.used.OutputTokens >= l.Tokens:
		return spentf("budget of %d tokens", l.Tokens)
	case l.Cost > 0 && (l.Price(m.used) >= l.Cost || l.Price(next) > l.Cost*(1+1e-9)):
		return spentf("cost budget of %g", l.Cost)
	}
	return nil
}
