package shell

import (
	"fmt"
	"strconv"
)

// change replaces lines a0 to a1 of the old text with lines b0 to b1 of the new.
type change struct{ a0, a1, b0, b1 int }

func (c *call) diff() {
	c.parse("u|unified q|brief r N")
	if !c.needs(2) {
		c.code = 2
		return
	}
	oldText, okOld := c.read(c.args[0])
	newText, okNew := c.read(c.args[1])
	if c.code = oneIf(oldText != newText); !okOld || !okNew {
		c.code = 2
	}
	if c.code != 1 {
		return
	}
	a, b := c.lines(oldText), c.lines(newText)
	changes := c.changes(a, b)
	switch {
	case c.has("q") || len(changes) == 0:
		c.printf("Files %s and %s differ\n", c.args[0], c.args[1])
	case c.has("u"):
		c.printf("--- %s\n+++ %s\n", c.args[0], c.args[1])
		c.unified(a, b, changes)
	default:
		span := func(from, to int) string {
			if to-from < 2 {
				return strconv.Itoa(to)
			}
			return fmt.Sprintf("%d,%d", from+1, to)
		}
		for _, ch := range changes {
			kind := "cad"[oneIf(ch.a0 == ch.a1)+2*oneIf(ch.b0 == ch.b1)]
			c.printf("%s%c%s\n", span(ch.a0, ch.a1), kind, span(ch.b0, ch.b1))
			if c.marked("< ", a[ch.a0:ch.a1]); kind == 'c' {
				c.println("---")
			}
			c.marked("> ", b[ch.b0:ch.b1])
		}
	}
}

func (c *call) marked(mark string, lines []string) {
	for _, line := range lines {
		c.println(mark + line)
	}
}

// changes finds a longest common subsequence of what lies between the common ends.
func (c *call) changes(a, b []string) (list []change) {
	skip := 0
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b, skip = a[1:], b[1:], skip+1
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	common := make([][]int32, len(a)+1)
	for i := len(a); i >= 0; i-- {
		c.spend(32 + 4*len(b))
		common[i] = make([]int32, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); a[i] == b[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		a0, b0 := i, j
		for (i < len(a) || j < len(b)) && (i == len(a) || j == len(b) || a[i] != b[j]) {
			if j == len(b) || i < len(a) && common[i+1][j] >= common[i][j+1] {
				i++
			} else {
				j++
			}
		}
		if i > a0 || j > b0 {
			list = append(list, change{a0 + skip, i + skip, b0 + skip, j + skip})
		}
	}
	return list
}

func (c *call) unified(a, b []string, changes []change) {
	const context = 3
	span := func(from, to int) string {
		if to-from == 1 {
			return strconv.Itoa(to)
		}
		return fmt.Sprintf("%d,%d", min(from+1, to), to-from)
	}
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].a0-changes[n-1].a1 <= 2*context {
			n++
		}
		first, last := changes[0], changes[n-1]
		lead, trail := min(context, first.a0), min(context, len(a)-last.a1)
		c.printf("@@ -%s +%s @@\n", span(first.a0-lead, last.a1+trail), span(first.b0-lead, last.b1+trail))
		at := first.a0 - lead
		for _, ch := range changes[:n] {
			c.marked(" ", a[at:ch.a0])
			c.marked("-", a[ch.a0:ch.a1])
			c.marked("+", b[ch.b0:ch.b1])
			at = ch.a1
		}
		c.marked(" ", a[at:at+trail])
		changes = changes[n:]
	}
}
