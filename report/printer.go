package report

import (
	"strings"
	"unicode/utf8"
)

// Terminal styles, as SGR parameters.
const (
	plain  = ""
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
	cyan   = "36"
)

// A printer lays out printable text for a terminal or a log.
type printer struct {
	strings.Builder
	color bool
	// width is where lines wrap. With 0 they never do.
	width int
}

func (p *printer) paint(style, text string) string {
	if !p.color || style == plain || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (p *printer) line(text string) {
	p.WriteString(text)
	p.WriteByte('\n')
}

// hang prints a label, padded to a column, and text that wraps under itself.
func (p *printer) hang(indent int, labelStyle, label string, column int, style, text string) {
	column = max(column, width(label)+min(1, width(label)))
	lead := strings.Repeat(" ", indent) + p.paint(labelStyle, label) + strings.Repeat(" ", column-width(label))
	room := 0
	if p.width > 0 {
		room = max(20, p.width-indent-column)
	}
	for _, line := range wrap(text, room) {
		p.line(strings.TrimRight(lead+p.paint(style, disarm(line)), " "))
		lead = strings.Repeat(" ", indent+column)
	}
}

func (p *printer) facts(indent, column int, facts []fact) {
	for _, f := range facts {
		style := plain
		if f.Quoted {
			style = cyan
		}
		p.hang(indent, dim, f.Label, column, style, f.Text)
	}
}

// table aligns the first column to the left and the others to the right.
func (p *printer) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for n, row := range rows {
		line := row[0] + strings.Repeat(" ", widths[0]-width(row[0]))
		for i := 1; i < len(row); i++ {
			line += strings.Repeat(" ", 2+widths[i]-width(row[i])) + row[i]
		}
		if line = disarm(line); n == 0 {
			line = p.paint(dim, line)
		}
		p.line(line)
	}
}

func width(text string) int { return utf8.RuneCountInString(text) }

// wrap breaks text at spaces. A word longer than the room, such as a URL or a secret, stays
// whole so that it can be copied and searched for.
func wrap(text string, room int) []string {
	if room == 0 {
		return []string{text}
	}
	var lines []string
	line := ""
	for word := range strings.SplitSeq(text, " ") {
		if line != "" && width(line)+1+width(word) > room {
			lines, line = append(lines, line), ""
		}
		line = joined(" ", line, word)
	}
	return append(lines, line)
}

// logCommands are the marks by which CI services take a line of a log for a command.
var logCommands = strings.NewReplacer("##[", `##\u{5b}`, "##vso[", `##vso\u{5b}`, "##teamcity[", `##teamcity\u{5b}`)

// disarm keeps an agent's words from giving orders to the CI service that shows them.
func disarm(line string) string {
	if rest, ok := strings.CutPrefix(line, "::"); ok {
		line = `\u{3a}:` + rest
	}
	return logCommands.Replace(line)
}
