package cli

// repeats keeps a listing readable when thousands of records have the same thing to say.
type repeats struct {
	seen   map[string]int
	hidden int
}

// admit counts a line by its message, and reports whether it should be listed.
func (r *repeats) admit(message string) bool {
	const mostListed, mostMessages = 10, 1000
	if r.seen[message] >= mostListed {
		r.hidden++
		return false
	}
	if r.seen == nil || len(r.seen) > mostMessages {
		r.seen = map[string]int{}
	}
	r.seen[message]++
	return true
}

func (r *repeats) tell(printf func(string, ...any)) {
	if r.hidden > 0 {
		printf("... and %d more with the same messages; --all lists them", r.hidden)
	}
}
