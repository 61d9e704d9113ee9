package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A comparison is one line of the table: Quintain's cost beside another's.
type comparison struct {
	measure, against string
	unit             unit
	ours, theirs     float64
	target           target
	// err says why there is no figure of theirs.
	err error
}

// A target bounds a ratio of costs. The zero value shows how many times less ours is, with no bound.
type target struct {
	// atMost bounds ours over theirs, and timesLess theirs over ours.
	atMost, timesLess float64
}

type unit func(float64) string

func seconds(s float64) string {
	switch {
	case s < 1e-4:
		return digits(s*1e6) + " µs"
	case s < 1:
		return digits(s*1e3) + " ms"
	}
	return digits(s) + " s"
}

func megabytes(bytes float64) string { return digits(bytes/1e6) + " MB" }

// digits rounds a positive number to three digits, or to a whole number if that has more.
func digits(x float64) string {
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}

func (c comparison) cells() []string {
	ours, goal := "", ""
	if c.ours > 0 {
		ours = c.unit(c.ours)
	}
	switch {
	case c.target.atMost > 0:
		goal = fmt.Sprintf("at most %g×", c.target.atMost)
	case c.target.timesLess > 0:
		goal = fmt.Sprintf("%g× less", c.target.timesLess)
	}
	switch {
	case c.err != nil:
		return []string{c.measure, ours, c.against, "not measured: " + c.err.Error(), "", goal, "unknown"}
	case !(c.ours > 0 && c.theirs > 0):
		// The difference of two short runs can be below zero.
		return []string{c.measure, ours, c.against, "not measured: the runs were too short to tell", "", goal, "unknown"}
	}
	ratio, holds := digits(c.ours/c.theirs)+"×", ""
	if c.target.atMost == 0 && c.ours < c.theirs {
		ratio = digits(c.theirs/c.ours) + "× less"
	}
	switch {
	case goal == "":
	case c.target.atMost > 0 && c.ours > c.theirs*c.target.atMost, c.ours*c.target.timesLess > c.theirs:
		holds = "**no**"
	default:
		holds = "yes"
	}
	return []string{c.measure, ours, c.against, c.unit(c.theirs), ratio, goal, holds}
}

func markdown(comparisons []comparison) string {
	var table strings.Builder
	table.WriteString("| Measure | Quintain | Against | Its figure | Ratio | Target | Holds |\n|---|---|---|---|---|---|---|\n")
	escape := strings.NewReplacer("|", `\|`, "\n", " ")
	for i, c := range comparisons {
		cells := c.cells()
		if i > 0 && c.measure == comparisons[i-1].measure && c.ours == comparisons[i-1].ours {
			cells[0], cells[1] = "", ""
		}
		for _, cell := range cells {
			table.WriteString("| " + escape.Replace(cell) + " ")
		}
		table.WriteString("|\n")
	}
	return table.String()
}

func (c comparison) beside(name string, theirs float64, goal target) comparison {
	c.against, c.theirs, c.target = name, theirs, goal
	return c
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
