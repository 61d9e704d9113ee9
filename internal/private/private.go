// Package private lets a public type hold something that this module can reach and its users
// cannot. The type embeds a [Part] under an unexported alias, which adds nothing to its API.
package private

// A Part holds a value. The zero Part holds the zero value.
type Part[T any] struct{ value T }

func (p *Part[T]) part() *T { return &p.value }

// A Holder is a pointer to a struct that embeds a [Part].
type Holder[T any] interface{ part() *T }

// Of returns what h holds.
func Of[T any](h Holder[T]) T { return *h.part() }

// Set changes what h holds.
func Set[T any](h Holder[T], value T) { *h.part() = value }
