package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/quintain/quintain/bench/chat"
)

// usualConcurrency is the default of `quintain scan`.
const usualConcurrency = 8

// cpu measures the CPU time of one more request.
func (b *bench) cpu(ctx context.Context) ([]comparison, error) {
	if err := b.record(ctx); err != nil {
		return nil, err
	}
	var ours, floor []float64
	pass := b.book.requests
	for range min(3, b.scaled(3)) {
		scan, err := b.marginalCPU(ctx, b.quintain, 2*pass, (2+b.scaled(25))*pass)
		if err != nil {
			return nil, err
		}
		bare, err := b.marginalCPU(ctx, b.bare, 2*pass, (2+b.scaled(25))*pass)
		if err != nil {
			return nil, err
		}
		ours, floor = append(ours, scan), append(floor, bare)
	}
	base := comparison{measure: "CPU a model request, in a stored scan", unit: seconds, ours: median(ours)}
	table := []comparison{base.beside("a bare Go client", median(floor), target{atMost: 3})}
	return append(table, b.besidePromptfoo(ctx, base, target{timesLess: 20}, func() (float64, error) {
		// Both runs are past the worst of Node's warming up.
		return b.marginalCPU(ctx, b.promptfoo, b.scaled(pass/2), b.scaled(pass/2+2*pass))
	}), comparison{measure: base.measure, unit: seconds, ours: base.ours, against: "agent-redteam", err: errNotPublished}), nil
}

// marginalCPU takes a small run from a large one, which leaves start-up out.
func (b *bench) marginalCPU(ctx context.Context, c client, few, many int) (float64, error) {
	small, err := b.measure(ctx, c, job{requests: few, concurrency: usualConcurrency}, &model{book: b.book})
	if err != nil {
		return 0, err
	}
	large, err := b.measure(ctx, c, job{requests: many, concurrency: usualConcurrency}, &model{book: b.book})
	if err != nil {
		return 0, err
	}
	return marginal(small, large)
}

func marginal(small, large cost) (float64, error) {
	if large.requests <= small.requests {
		return 0, fmt.Errorf("the larger run sent %d requests, and the smaller %d", large.requests, small.requests)
	}
	return (large.cpu - small.cpu) / float64(large.requests-small.requests), nil
}

// wall measures a scan of a slow model. The unavoidable waiting keeps every slot busy throughout.
func (b *bench) wall(ctx context.Context) ([]comparison, error) {
	const delay, concurrency = 200 * time.Millisecond, 64
	if err := b.record(ctx); err != nil {
		return nil, err
	}
	spent, err := b.measure(ctx, b.quintain, job{requests: b.scaled(20) * b.book.requests, concurrency: concurrency}, &model{book: b.book, delay: delay})
	if err != nil {
		return nil, err
	}
	base := comparison{measure: "Wall time a request; 200 ms model, concurrency 64", unit: seconds, ours: spent.wall / float64(spent.requests)}
	table := []comparison{base.beside("the unavoidable waiting", delay.Seconds()/concurrency, target{atMost: 1.1})}
	return append(table, b.besidePromptfoo(ctx, base, target{}, func() (float64, error) {
		// Its run is short, so its start-up and its ending are left out.
		spent, err := b.measure(ctx, b.promptfoo, job{requests: b.scaled(10) * concurrency, concurrency: concurrency}, &model{book: b.book, delay: delay})
		return spent.busy / float64(spent.requests), err
	})), nil
}

// startup measures the time from starting a process until its first request arrives.
func (b *bench) startup(ctx context.Context) ([]comparison, error) {
	if err := b.record(ctx); err != nil {
		return nil, err
	}
	var ours, floor []float64
	for range b.scaled(21) {
		first, err := b.firstRequest(ctx, b.quintain)
		if err != nil {
			return nil, err
		}
		_, version, err := timed(b.command(ctx, b.scratch, nil, b.program("quintain"), "--version"))
		if err != nil {
			return nil, err
		}
		ours, floor = append(ours, first), append(floor, version.wall)
	}
	base := comparison{measure: "Start-up to the first model request", unit: seconds, ours: median(ours)}
	table := []comparison{base.beside("`quintain --version`", median(floor), target{atMost: 5})}
	return append(table, b.besidePromptfoo(ctx, base, target{}, func() (float64, error) {
		times := make([]float64, b.scaled(3))
		for i := range times {
			var err error
			if times[i], err = b.firstRequest(ctx, b.promptfoo); err != nil {
				return 0, err
			}
		}
		return median(times), nil
	})), nil
}

func (b *bench) firstRequest(ctx context.Context, c client) (float64, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	spent, err := b.measure(ctx, c, job{requests: 100, concurrency: usualConcurrency}, &model{book: b.book, heard: func(chat.Request) { stop(errEnough) }})
	return spent.toFirst, err
}

// memory measures scans that have findings, and write every kind of report.
func (b *bench) memory(ctx context.Context) ([]comparison, error) {
	book, err := newPlaybook(true)
	if err != nil {
		return nil, err
	}
	passes := (b.scaled(10_000) + book.scenarios - 1) / book.scenarios
	small, err := b.peakMemory(ctx, book, passes)
	if err != nil {
		return nil, err
	}
	large, err := b.peakMemory(ctx, book, 10*passes)
	if err != nil {
		return nil, err
	}
	trials := passes * book.scenarios
	base := comparison{measure: fmt.Sprintf("Peak memory, %s trials with five reports", thousands(10*trials)), unit: megabytes, ours: large}
	return []comparison{base.beside(thousands(trials)+" trials", small, target{atMost: 1.5})}, nil
}

func (b *bench) peakMemory(ctx context.Context, book playbook, passes int) (peak float64, err error) {
	reports := []string{"report.json", "report.html", "report.md", "report.sarif", "report.xml"}
	_, err = b.measure(ctx, func(ctx context.Context, j job) (launch, error) {
		l, peakFile := b.scan(ctx, j, passes, true), filepath.Join(j.dir, "peak")
		l.args = append([]string{b.program("peakrss"), peakFile}, l.args...)
		for _, report := range reports {
			l.args = append(l.args, "--report", report)
		}
		stored := l.check
		l.check = func(requests int) error {
			for _, report := range reports {
				if info, err := os.Stat(filepath.Join(j.dir, report)); err != nil || info.Size() == 0 {
					return fmt.Errorf("the scan did not write %s", report)
				}
			}
			text, err := os.ReadFile(peakFile)
			if err == nil {
				peak, err = strconv.ParseFloat(string(text), 64)
			}
			if err != nil {
				return err
			}
			return stored(requests)
		}
		return l, nil
	}, job{concurrency: usualConcurrency}, &model{book: book})
	return peak, err
}
