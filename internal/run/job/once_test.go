package job

import (
	"errors"
	"slices"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/report"
)

func TestReadOnceOutlastsAReaderThatFails(t *testing.T) {
	errRead, errWrite := errors.New("read"), errors.New("write")
	passes, seen := 0, 0
	faults := readOnce(func(yield func(quintain.Result, error) bool) {
		passes++
		for range 100 {
			yield(quintain.Result{}, nil)
		}
		yield(quintain.Result{}, errRead)
	}, func(report.Results) error { return errWrite }, func(results report.Results) error {
		for _, err := range results {
			if err != nil {
				return err
			}
			seen++
		}
		return nil
	})
	if passes != 1 || seen != 100 || !slices.Equal(faults, []error{errWrite, errRead}) {
		t.Errorf("%d passes, %d results, faults %v", passes, seen, faults)
	}
}
