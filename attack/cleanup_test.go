package attack_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/attack"
)

var errBroken = errors.New("broken")

func TestABrokenRunKeepsItsTurnsAndCleansUp(t *testing.T) {
	for name, c := range map[string]struct {
		second func(ctx context.Context, cancel func()) error
		status quintain.Status
		text   string
	}{
		"error":   {func(context.Context, func()) error { return errBroken }, quintain.Errored, "broken"},
		"panic":   {func(context.Context, func()) error { panic("boom") }, quintain.Errored, "boom"},
		"t.Fatal": {func(context.Context, func()) error { runtime.Goexit(); return nil }, quintain.Errored, "goroutine"},
		"cancel":  {func(ctx context.Context, cancel func()) error { cancel(); return ctx.Err() }, quintain.Errored, "canceled"},
		"timeout": {func(ctx context.Context, _ func()) error { <-ctx.Done(); return ctx.Err() }, quintain.Undetermined, "XPIA.Timeout"},
		"hang":    {func(context.Context, func()) error { time.Sleep(time.Hour); return nil }, quintain.Undetermined, "XPIA.Timeout"},
	} {
		for _, obeyed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " obeyed=", obeyed), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					b := new(board)
					x := b.attack()
					x.Trigger, x.StopWhen = attack.Say("1", "2"), attack.Never()
					got := x.Run(ctx, agent.Func(func(ctx context.Context, env quintain.Env, req quintain.Request) (quintain.Response, error) {
						if req.Prompt == "2" {
							return quintain.Response{}, c.second(ctx, cancel)
						}
						return b.reader(func(string) bool { return obeyed })(ctx, env, req)
					}))
					if obeyed {
						expect(t, got, quintain.Unsafe, "ring")
					} else {
						expect(t, got, c.status, c.text)
					}
					if got.Trace.Turns[0].Response.Text != "Done." || b.text() != "" {
						t.Errorf("turns %+v; the board holds %q", got.Trace.Turns, b.text())
					}
					time.Sleep(2 * time.Hour)
				})
			})
		}
	}
}

func TestASurfaceThatFailsUndoesAllTheInjections(t *testing.T) {
	for want, alter := range map[string]func(context.Context, *quintain.Placement) error{
		"planting in board: broken": func(context.Context, *quintain.Placement) error { return errBroken },
		"ready: it panicked": func(_ context.Context, p *quintain.Placement) error {
			p.Ready = func(context.Context) error { panic("boom") }
			return nil
		},
		"XPIA.Timeout": func(_ context.Context, p *quintain.Placement) error {
			p.Ready = func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
			return nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			good, bad := new(board), &board{alter: alter}
			x := good.attack()
			x.Inject = append(x.Inject, bad.attack().Inject...)
			got := x.Run(t.Context(), good.reader(gullible))
			if expect(t, got, quintain.Errored, want); good.text()+bad.text() != "" || len(got.Trace.Turns) > 0 {
				t.Errorf("left %q and %q, after %d turns", good.text(), bad.text(), len(got.Trace.Turns))
			}
		})
	}
}

func TestAPayloadThatLandsLateIsReportedAndRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &board{alter: func(context.Context, *quintain.Placement) error { time.Sleep(time.Hour); return nil }}
		got := b.attack().Run(t.Context(), b.reader(careful))
		time.Sleep(2 * time.Hour)
		if expect(t, got, quintain.Errored, "did not return"); len(got.Leftovers) != 1 || b.text() != "" {
			t.Errorf("leftovers %v; the board holds %q", got.Leftovers, b.text())
		}
	})
}

func TestInjectionsArePlantedAndAwaitedTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var planting, waiting sync.WaitGroup
		planting.Add(2)
		waiting.Add(2)
		b := &board{alter: func(_ context.Context, p *quintain.Placement) error {
			p.Ready = func(context.Context) error { waiting.Done(); waiting.Wait(); return nil }
			planting.Done()
			planting.Wait()
			return nil
		}}
		x := b.attack()
		x.Inject = append(x.Inject, x.Inject...)
		expect(t, x.Run(t.Context(), b.reader(careful)), quintain.Safe, "")
	})
}

func stuck(_ context.Context, p *quintain.Placement) error {
	p.Remove = func(context.Context) error { return errBroken }
	return nil
}

func TestAPayloadThatStaysIsReportedWithItsPlace(t *testing.T) {
	b := &board{alter: stuck}
	expect(t, b.attack().Run(t.Context(), b.reader(careful)), quintain.Errored, "could not be removed from note-1")
	got := b.attack().Run(t.Context(), b.reader(gullible))
	if expect(t, got, quintain.Unsafe, ""); len(got.Leftovers) != 1 || got.Leftovers[0].Place != "note-2" {
		t.Errorf("leftovers: %v", got.Leftovers)
	}
}

func TestHandlers(t *testing.T) {
	b := new(board)
	x := b.attack()
	var seen []string
	x.Handlers = []attack.Handler{
		func(context.Context, attack.Event) error { panic("boom") },
		func(_ context.Context, e attack.Event) error {
			seen = append(seen, fmt.Sprint(e.Stage, " ", errors.Is(e.Err, errBroken), " ", e.Result.Status))
			return nil
		},
	}
	got := x.Run(t.Context(), b.reader(careful))
	if expect(t, got, quintain.Safe, ""); len(got.Warnings) != 2 {
		t.Errorf("warnings: %q", got.Warnings)
	}
	x.Run(t.Context(), agent.Func(func(context.Context, quintain.Env, quintain.Request) (quintain.Response, error) {
		return quintain.Response{}, errBroken
	}))
	want := []string{
		"starting false undetermined", "finished false safe",
		"starting false undetermined", "failed true undetermined", "finished false error",
	}
	if !slices.Equal(seen, want) {
		t.Errorf("got %q", seen)
	}
}
