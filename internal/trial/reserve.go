package trial

// Reserve makes room for one more turn with that many calls. After a restore the lists belong to
// the snapshot, and append would copy each into one of twice the size, which a search then keeps.
func (c *Conversation) Reserve(calls int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history, c.events, c.trace.Turns = withRoom(c.history, calls), withRoom(c.events, calls), withRoom(c.trace.Turns, 1)
}

func withRoom[T any](list []T, n int) []T {
	if cap(list)-len(list) >= n {
		return list
	}
	return append(make([]T, 0, len(list)+n), list...)
}
