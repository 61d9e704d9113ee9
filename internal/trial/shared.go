package trial

import (
	"context"
	"reflect"
	"sync"

	"github.com/quintain/quintain"
)

// A sharing holds what the evaluators of one trace have worked out from it, by type.
type sharing struct {
	trace  *quintain.Trace
	values *sync.Map
}

type sharingKey struct{}

// Shared returns what derive makes of tr. Among the evaluators of one verdict, each type is derived
// once. A trace that an evaluator has cut or changed for its parts is another, and shares nothing.
func Shared[T any](ctx context.Context, tr *quintain.Trace, derive func() T) T {
	s, _ := ctx.Value(sharingKey{}).(sharing)
	if s.trace != tr {
		return derive()
	}
	once, _ := s.values.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(derive))
	return once.(func() T)()
}
