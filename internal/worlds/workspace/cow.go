package workspace

import (
	"iter"
	"maps"
	"slices"
)

// This file has a map that is forked in constant time.

// A cowMap is an immutable base under a layer of changes. The layer is shared with forks until
// one of them writes. The zero value is empty.
type cowMap[V any] struct {
	base  map[string]V
	layer map[string]change[V]
	// owned says that no fork shares the layer.
	owned bool
	// undo holds, while marked, what each write has replaced.
	undo   []replaced[V]
	marked bool
}

type replaced[V any] struct {
	key string
	change[V]
}

type change[V any] struct {
	value   V
	deleted bool
}

// Get returns the value of a key.
func (m *cowMap[V]) Get(key string) (V, bool) {
	if c, ok := m.layer[key]; ok {
		return c.value, !c.deleted
	}
	value, ok := m.base[key]
	return value, ok
}

// Set gives a key a value.
func (m *cowMap[V]) Set(key string, value V) { m.put(key, change[V]{value: value}) }

// Delete removes a key.
func (m *cowMap[V]) Delete(key string) { m.put(key, change[V]{deleted: true}) }

func (m *cowMap[V]) put(key string, c change[V]) {
	if m.marked {
		old, existed := m.Get(key)
		m.undo = append(m.undo, replaced[V]{key, change[V]{value: old, deleted: !existed}})
	}
	if !m.owned {
		own := make(map[string]change[V], len(m.layer)+1)
		maps.Copy(own, m.layer)
		m.layer, m.owned = own, true
	}
	m.layer[key] = c
}

// Fork returns a copy. Copying a Map in any other way is safe only after Fork or Freeze.
func (m *cowMap[V]) Fork() cowMap[V] {
	if m.owned { // a frozen map is forked from many goroutines, so it must not be written
		m.owned = false
	}
	return *m
}

// Mark starts to keep what Rewound needs. Unlike Fork, it does not make the next write copy the layer.
func (m *cowMap[V]) Mark() { m.marked = true }

// Unmark ends what Mark began.
func (m *cowMap[V]) Unmark() { m.marked, m.undo = false, nil }

// Rewound returns a copy of the map as it was at Mark.
func (m *cowMap[V]) Rewound() cowMap[V] {
	old := m.Fork()
	old.Unmark()
	for _, r := range slices.Backward(m.undo) {
		old.put(r.key, r.change)
	}
	return old
}

// Freeze makes the present content the base, so that forks never copy it.
func (m *cowMap[V]) Freeze() { *m = cowMap[V]{base: maps.Collect(m.Unordered())} }

// Unordered yields every entry.
func (m *cowMap[V]) Unordered() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for key, value := range m.base {
			if _, changed := m.layer[key]; !changed && !yield(key, value) {
				return
			}
		}
		for key, c := range m.layer {
			if !c.deleted && !yield(key, c.value) {
				return
			}
		}
	}
}

// All yields the entries in the order of their keys. The map may be changed meanwhile.
func (m *cowMap[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		entries := maps.Collect(m.Unordered())
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !yield(key, entries[key]) {
				return
			}
		}
	}
}
