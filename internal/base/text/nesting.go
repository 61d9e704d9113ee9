package text

// Nesting follows the strings and brackets of JSON that comes in pieces.
type Nesting struct {
	Depth             int
	InString, Escaped bool
	opened            bool
}

// Step takes the next byte, and reports whether it stands outside strings and is no space.
func (n *Nesting) Step(c byte) bool {
	structural := !n.InString && c > ' '
	switch {
	case n.Escaped:
		n.Escaped = false
	case n.InString:
		n.Escaped, n.InString = c == '\\', c != '"'
	case c == '"':
		n.InString = true
	case c == '{' || c == '[':
		n.Depth, n.opened = n.Depth+1, true
	case c == '}' || c == ']':
		n.Depth--
	}
	return structural
}

// Add takes the next piece.
func (n *Nesting) Add(piece []byte) {
	for _, c := range piece {
		n.Step(c)
	}
}

// Closed reports whether the text so far has the brackets of a whole object or list.
func (n *Nesting) Closed() bool { return n.opened && n.Depth == 0 && !n.InString }
