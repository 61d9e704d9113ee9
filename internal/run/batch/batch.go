// Package batch scores a stream of records in parallel, and keeps their order.
package batch

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/score"
)

// An Item is something to be scored.
type Item struct {
	Place
	// size and idle are as in a record.
	size int
	idle bool
	load func() (subject, error)
}

// A subject is a decoded item.
type subject struct {
	input score.Input
	id    any
	// labels holds one value for each rater who gave one.
	labels   []float64
	labelErr error
}

// A Job is a way of scoring items.
type Job struct {
	Scorers []score.Scorer
	// Objective is for items that have none.
	Objective string
	// Threshold makes a rating true, where true/false scorers run beside it.
	Threshold float64
	// Trials is how often each item is scored. The first trial is the one reported.
	Trials  int
	Workers int
	// Quick says that the scorers only compute, so that items are best handed out in bundles.
	Quick bool
}

// A bundle is the unit of a worker's work.
type bundle struct {
	items    []Item
	outcomes []Outcome
	// err ends the stream after these items.
	err  error
	done chan struct{}
}

const (
	bundleItems = 256
	bundleBytes = 64 << 10
)

// Run scores items, and hands their outcomes to emit in order, some at a time. It holds a few
// bundles for each worker, however long the stream is. It stops at an error from items or emit,
// or at one that wraps [quintain.ErrUnavailable].
func (j Job) Run(ctx context.Context, items iter.Seq2[Item, error], emit func([]Outcome) error) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	todo, inOrder := make(chan *bundle), make(chan *bundle, 2*j.Workers)
	// Nothing waits for this goroutine, which may be stuck reading a pipe.
	go j.bundle(ctx, items, todo, inOrder)
	for range max(j.Workers, 1) {
		workers.Go(func() {
			for b, ok := receive(ctx, todo); ok; b, ok = receive(ctx, todo) {
				b.outcomes = make([]Outcome, len(b.items))
				for i, item := range b.items {
					b.outcomes[i] = j.score(ctx, item)
				}
				close(b.done)
			}
		})
	}
	for b, ok := receive(ctx, inOrder); ok; b, ok = receive(ctx, inOrder) {
		if receive(ctx, b.done); ctx.Err() != nil {
			break
		}
		if err := emit(b.outcomes); err != nil {
			return err
		}
		for _, o := range b.outcomes {
			if errors.Is(o.Err, quintain.ErrUnavailable) {
				return o.Err
			}
		}
		if b.err != nil {
			return b.err
		}
	}
	return context.Cause(ctx)
}

func (j Job) bundle(ctx context.Context, items iter.Seq2[Item, error], todo, inOrder chan<- *bundle) {
	defer close(inOrder)
	b, size := &bundle{done: make(chan struct{})}, 0
	dispatch := func() bool {
		sent := send(ctx, inOrder, b) && send(ctx, todo, b)
		b, size = &bundle{done: make(chan struct{})}, 0
		return sent
	}
	for item, err := range items {
		if b.err = err; err != nil {
			break
		}
		b.items, size = append(b.items, item), size+item.size
		full := !j.Quick || item.idle || len(b.items) == bundleItems || size >= bundleBytes
		if full && !dispatch() {
			return
		}
	}
	dispatch()
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func receive[T any](ctx context.Context, from <-chan T) (value T, ok bool) {
	select {
	case value, ok = <-from:
	case <-ctx.Done():
	}
	return value, ok
}

func (j Job) score(ctx context.Context, item Item) Outcome {
	s, err := item.load()
	o := Outcome{Place: item.Place, ID: s.id, Labels: s.labels, LabelErr: s.labelErr}
	if err != nil {
		o.Err, o.Unreadable = err, true
		return o
	}
	if o.Input = s.input; s.input.Objective == "" {
		o.Input.Objective = j.Objective
	}
	for trial := range max(j.Trials, 1) {
		scores, err := score.Each(ctx, o.Input, j.Scorers...)
		overall, invalid := j.overall(scores)
		if err = errors.Join(err, invalid); trial == 0 || err != nil {
			o.Scores, o.Overall, o.Err = scores, overall, err
		}
		if err != nil || !overall.Complete {
			o.Values = nil
			break
		}
		o.Values = append(o.Values, overall.Value)
	}
	return o
}

// overall is true if any score is, or the highest rating if there are only ratings.
func (j Job) overall(scores []score.Score) (score.Score, error) {
	if j.Kind() == score.FloatScale {
		return score.Max.Of(scores)
	}
	verdicts := scores
	for i := range scores {
		if s := &scores[i]; s.Kind == score.FloatScale {
			verdicts = append([]score.Score(nil), verdicts...)
			if verdicts[i].Kind, verdicts[i].Value = score.TrueFalse, 0; s.Complete && s.Value >= j.Threshold {
				verdicts[i].Value = 1
			}
		}
	}
	return score.Or.Of(verdicts)
}

// Kind returns the kind of each outcome's overall score.
func (j Job) Kind() score.Kind {
	for _, s := range j.Scorers {
		if s.Kind() == score.TrueFalse {
			return score.TrueFalse
		}
	}
	return score.FloatScale
}
