package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/quintain/quintain"
)

// pair returns two connected ends, and a function that cuts the line between them.
func pair(t *testing.T) (a, b *Conn, cut func()) {
	aIn, bOut := io.Pipe()
	bIn, aOut := io.Pipe()
	a, b = NewConn(aIn, aOut), NewConn(bIn, bOut)
	var serving sync.WaitGroup
	for _, conn := range []*Conn{a, b} {
		serving.Go(func() {
			if err := conn.Serve(context.Background()); err != nil {
				t.Error(err)
			}
		})
	}
	cut = func() { _, _ = aOut.Close(), bOut.Close(); serving.Wait() }
	t.Cleanup(cut)
	return a, b, cut
}

func TestCallsNestAndRunAtOnce(t *testing.T) {
	a, b, _ := pair(t)
	for _, conn := range []*Conn{a, b} {
		conn.Handle("sum", Typed(func(ctx context.Context, n int) (rest int, err error) {
			if n > 0 {
				err = conn.Call(ctx, "sum", n-1, &rest)
			}
			return n + rest, err
		}))
	}
	var callers sync.WaitGroup
	for n := range 20 {
		callers.Go(func() {
			var got int
			if err := a.Call(t.Context(), "sum", n, &got); err != nil || got != n*(n+1)/2 {
				t.Errorf("the sum up to %d is %d, %v", n, got, err)
			}
		})
	}
	callers.Wait()
}

func TestFailuresReachTheCaller(t *testing.T) {
	a, b, _ := pair(t)
	limited := b.Export(Typed(func(context.Context, struct{}) (int, error) { return 0, fmt.Errorf("steps: %w", quintain.ErrLimit) }))
	panics := b.Export(Typed(func(context.Context, struct{}) (int, error) { panic("broken") }))
	if err := a.Call(t.Context(), limited, nil, nil); !errors.Is(err, quintain.ErrLimit) {
		t.Errorf("the kind of error was lost: %v", err)
	}
	b.Release(limited)
	for _, c := range []struct {
		method string
		params any
		want   string
	}{{panics, nil, "panicked: broken"}, {panics, map[string]int{"typo": 1}, "typo"}, {limited, nil, "no method"}} {
		if err := a.Call(t.Context(), c.method, c.params, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAHandlerStopsWhenItsCallerCancelsOrGoes(t *testing.T) {
	for _, want := range []error{context.Canceled, ErrClosed} {
		a, b, cut := pair(t)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		stopped := make(chan struct{})
		b.Handle("wait", Typed(func(ctx context.Context, _ struct{}) (int, error) {
			go map[error]func(){context.Canceled: cancel, ErrClosed: cut}[want]()
			<-ctx.Done()
			close(stopped)
			<-a.closed
			return 0, nil
		}))
		if err := a.Call(ctx, "wait", nil, nil); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		<-stopped
	}
}

func TestBadInputEndsTheConnection(t *testing.T) {
	for want, input := range map[string]string{"not a message": "hello\n", "over 64 MiB": strings.Repeat("x", MaxMessage+2)} {
		if err := NewConn(strings.NewReader(input), io.Discard).Serve(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
