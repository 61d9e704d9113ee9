package job

import (
	"sync"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/report"
)

// A RunReader ranges over results at most once, and does not change them.
type RunReader func(report.Results) error

// readOnce gives all the readers the results of one pass, since decoding them costs more than
// any report does. It returns each reader's error.
func readOnce(results report.Results, readers ...RunReader) []error {
	type item struct {
		result quintain.Result
		err    error
	}
	faults, feeds := make([]error, len(readers)), make([]chan *item, len(readers))
	var reading sync.WaitGroup
	for i, read := range readers {
		feeds[i] = make(chan *item, 8)
		reading.Go(func() {
			faults[i] = read(func(yield func(quintain.Result, error) bool) {
				for next := range feeds[i] {
					if !yield(next.result, next.err) {
						return
					}
				}
			})
			for range feeds[i] { //nolint:revive // a reader that stopped early must not hold up the others
			}
		})
	}
	for result, err := range results {
		next := &item{result, err}
		for _, feed := range feeds {
			feed <- next
		}
		if err != nil {
			break
		}
	}
	for _, feed := range feeds {
		close(feed)
	}
	reading.Wait()
	return faults
}
