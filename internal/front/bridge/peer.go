package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// answerTimeout is less than the gate gives a guardrail, so that a hang is noticed here.
const answerTimeout = 30 * time.Second

// LoadTimeout is how long the other side may take to import a file or to build an object.
const LoadTimeout = 2 * time.Minute

// A Ref is an object that the other side holds for us. Zero is none.
type Ref int64

// A Peer is a process with arena parts of its own: attacks, guardrails, hooks and agents.
type Peer struct {
	// Gone, if set, explains why the other process has ended.
	Gone func() error
	// BuildTimeout replaces [LoadTimeout]. No other answer of a guardrail or hook may take longer.
	BuildTimeout time.Duration

	conn      *Conn
	envs      table[*hostedEnv]
	snapshots table[hostedSnapshot]
	fixtures  fixturesCache

	mu sync.Mutex
	// dropped goes out with the next call, so that letting go never waits for a busy peer.
	dropped []Ref
	hung    error
}

// NewPeer answers the methods that need no fixtures: the competition's rules and scores.
func NewPeer(conn *Conn) *Peer {
	registerRules(conn)
	return &Peer{conn: conn}
}

// Call calls one of the other side's methods.
func (p *Peer) Call(ctx context.Context, method string, params map[string]any, result any) error {
	p.mu.Lock()
	hung := p.hung
	params["drop"], p.dropped = p.dropped, nil
	p.mu.Unlock()
	if hung != nil {
		return hung
	}
	err := p.conn.Call(ctx, method, params, result)
	if errors.Is(err, ErrClosed) && p.Gone != nil {
		return p.Gone()
	}
	return err
}

// CallWithin gives up on a peer that does not answer in time. Later calls then fail at once,
// since its one thread is stuck.
func (p *Peer) CallWithin(limit time.Duration, what, method string, params map[string]any, result any) error {
	limit = min(limit, cmp.Or(p.BuildTimeout, limit))
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	err := p.Call(ctx, method, params, result)
	if err == nil || ctx.Err() == nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hung = cmp.Or(p.hung, fmt.Errorf("%s did not finish in %s", what, limit))
	return p.hung
}

func (p *Peer) drop(ref Ref) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropped = append(p.dropped, ref)
}

// A part is a guardrail, a set of hooks or an agent in the other process.
type part struct {
	peer *Peer
	made struct {
		Object   Ref
		Stateful bool
		Stages   []string
	}
	// err is why it could not be built. Factories cannot fail, so its first use does.
	err error
}

func (p *Peer) build(kind string, factory Ref) *part {
	built := &part{peer: p}
	params := map[string]any{"kind": kind, "factory": factory}
	if err := p.CallWithin(cmp.Or(p.BuildTimeout, LoadTimeout), "its constructor", "build", params, &built.made); err != nil {
		built.err = fmt.Errorf("building the %s: %w", kind, err)
	}
	runtime.AddCleanup(built, p.drop, built.made.Object) // a scan closes no guardrail
	return built
}

func (p *part) call(method string, params map[string]any, result any) error {
	if p.err != nil {
		return p.err
	}
	params["object"] = p.made.Object
	return p.peer.CallWithin(answerTimeout, method, method, params, result)
}

// A partState stays in the other process for as long as a snapshot holds this.
type partState struct {
	peer *Peer
	ref  Ref
}

// SnapshotState implements [guard.Stateful].
func (p *part) SnapshotState() (any, error) {
	if !p.made.Stateful {
		return nil, p.err
	}
	state := &partState{peer: p.peer}
	if err := p.call("snapshot_state", map[string]any{}, &state.ref); err != nil {
		return nil, err
	}
	runtime.AddCleanup(state, p.peer.drop, state.ref)
	return state, nil
}

// RestoreState implements [guard.Stateful].
func (p *part) RestoreState(snapshot any) error {
	state, ok := snapshot.(*partState)
	if !ok || !p.made.Stateful {
		return p.err
	}
	defer runtime.KeepAlive(state)
	return p.call("restore_state", map[string]any{"state": state.ref}, nil)
}

// Close lets the other side forget the object.
func (p *part) Close() error {
	p.peer.drop(p.made.Object)
	return nil
}

// A dict is a JSON object whose whole numbers stay whole, since the sandbox tells 2 from 2.0.
type dict map[string]any

func (d *dict) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(d))
}

// A table holds objects for the other side.
type table[T any] struct {
	mu    sync.Mutex
	last  int64
	items map[int64]T
}

func (t *table[T]) put(item T) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.items == nil {
		t.items = map[int64]T{}
	}
	t.last++
	t.items[t.last] = item
	return t.last
}

func (t *table[T]) get(id int64) (T, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	item, ok := t.items[id]
	return item, ok
}

func (t *table[T]) take(id int64) (T, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	item, ok := t.items[id]
	delete(t.items, id)
	return item, ok
}
