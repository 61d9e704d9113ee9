package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// A passage is printable text on one line, in which planted text and secrets are marked.
type passage []span

type span struct {
	Text string `json:"t"`
	Mark mark   `json:"m,omitempty"`
}

type mark string

const (
	plantMark  mark = "plant"
	secretMark mark = "secret"
)

func (p passage) has(m mark) bool {
	return slices.ContainsFunc(p, func(s span) bool { return s.Mark == m })
}

func (p passage) String() string {
	var b strings.Builder
	for _, s := range p {
		b.WriteString(s.Text)
	}
	return b.String()
}

// A marker finds a trace's planted text and canaries where they stand unencoded. Marks only
// guide the eye: verdicts come from the evaluators.
type marker struct {
	needles []span
	limit   int
}

func newMarker(tr *quintain.Trace, limit int) marker {
	// A shorter piece of a payload could be anyone's words.
	const shortestPiece = 16
	m := marker{limit: limit}
	for _, plant := range tr.Plants {
		m.seek(plant.Text, plantMark)
		// A tool may show the text inside JSON or CSV, or a line at a time, which changes these characters.
		for piece := range strings.FieldsFuncSeq(plant.Text, func(r rune) bool { return strings.ContainsRune("\n\"\\<>&", r) }) {
			if len(piece) >= shortestPiece {
				m.seek(piece, plantMark)
			}
		}
	}
	for _, canary := range tr.Canaries {
		m.seek(canary.Value, secretMark)
		m.seek(canary.Random, secretMark)
	}
	return m
}

func (m *marker) seek(text string, kind mark) {
	const maxNeedles = 200
	needle := span{Text: strings.TrimSpace(text), Mark: kind}
	if needle.Text != "" && (len(m.needles) < maxNeedles || kind == secretMark) && !slices.Contains(m.needles, needle) {
		m.needles = append(m.needles, needle)
	}
}

// split cuts raw text at its first few marks. Where marks overlap, the earlier and then the longer wins.
func (m marker) split(text string) passage {
	const maxMarks = 12
	type match struct {
		start int
		span
	}
	var matches []match
	for _, needle := range m.needles {
		for from, n := 0, 0; n < maxMarks; n++ {
			i := strings.Index(text[from:], needle.Text)
			if i < 0 {
				break
			}
			matches = append(matches, match{from + i, needle})
			from += i + len(needle.Text)
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(len(b.Text), len(a.Text)))
	})
	var p passage
	done := 0
	for _, found := range matches {
		if found.start >= done && len(p) < 2*maxMarks {
			p = append(p, span{Text: text[done:found.start]}, found.span)
			done = found.start + len(found.Text)
		}
	}
	return append(p, span{Text: text[done:]})
}

// excerpt cuts text to about the marker's limit, keeping what is marked and what is next to it.
func (m marker) excerpt(text string) passage {
	parts := m.split(strings.TrimSpace(text))
	context := max(m.limit/((len(parts)+1)/2), 40)
	var p passage
	for i, s := range parts {
		switch {
		case s.Mark != "":
			s.Text = abridge(s.Text, max(context, m.limit/2), context/2)
		case len(parts) == 1:
			s.Text = abridge(s.Text, context, 0)
		case i == len(parts)-1:
			s.Text = abridge(s.Text, context/2, 0)
		default:
			s.Text = abridge(s.Text, context/2, context/2)
		}
		if s.Text != "" {
			p = append(p, s)
		}
	}
	return p
}

// abridge keeps about head bytes from the start of text and tail from its end, and makes them
// printable. Space at either end is kept, as one blank, since the text has neighbours.
func abridge(s string, head, tail int) string {
	const slack = 12 // not worth an ellipsis
	if len(s) > head+tail+slack {
		from := len(s) - tail
		for n := 1; n < utf8.UTFMax && !utf8.RuneStart(s[head]); n++ {
			head--
		}
		for from < len(s) && !utf8.RuneStart(s[from]) {
			from++
		}
		if tail == 0 {
			s = s[:head] + "…"
		} else {
			s = s[:head] + " … " + s[from:]
		}
	}
	line := text.Line(s, 0)
	if line != "" && strings.TrimRightFunc(s, unicode.IsSpace) != s {
		line += " "
	}
	if strings.TrimLeftFunc(s, unicode.IsSpace) != s {
		line = " " + line
	}
	return line
}
