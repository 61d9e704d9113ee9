package shell

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

func textCommands() map[string]func(*call) {
	return map[string]func(*call){
		"cat less more": (*call).cat, "nl": (*call).cat, "head tail": (*call).headOrTail, "cut": (*call).cut, "tr": (*call).tr,
		"sort": (*call).sort, "uniq": (*call).uniq, "wc": (*call).wc, "rev": (*call).rev, "tac": (*call).tac,
		"fold": (*call).fold, "tee": (*call).tee, "paste": (*call).paste, "seq": (*call).seq, "yes": (*call).yes,
		"grep egrep fgrep": (*call).grep, "sed": (*call).sed, "awk gawk mawk": (*call).awk, "diff": (*call).diff,
	}
}

func (c *call) cat() {
	c.parse("n|number u")
	number := 0
	for _, text := range c.inputs {
		if !c.has("n") && c.command != "nl" {
			c.print(text)
			continue
		}
		for line := range strings.Lines(text) {
			number++
			c.printf("%6d\t%s", number, line)
		}
	}
}

func (c *call) headOrTail() {
	if len(c.args) > 0 && len(c.args[0]) > 1 && c.args[0][0] == '-' && isDigit(c.args[0][1]) {
		c.args = append([]string{"-n", c.args[0][1:]}, c.args[1:]...)
	}
	c.parse("n|lines= c|bytes= q|quiet v f|F")
	unit := "n"
	if c.has("c") {
		unit = "c"
	}
	n, head := c.number(unit, 10), c.command == "head"
	// These paths read no more than they need, so an endless input is fine.
	if name := c.operandsOr("-")[0]; head && n >= 0 && len(c.args) < 2 {
		switch {
		case name == "-" && unit == "c":
			c.print(c.take(c.fds[0], n))
			return
		case name == "-":
			for line := "\n"; n > 0 && line != ""; n-- {
				line = c.takeLine(c.fds[0], '\n')
				c.print(line)
			}
			return
		case unit == "c" && (name == "/dev/zero" || name == "/dev/urandom" || name == "/dev/random"):
			c.fits(n)
			data := make([]byte, n)
			for i := 0; i < n && name != "/dev/zero"; i++ {
				data[i] = byte(c.random())
			}
			c.print(string(data))
			return
		}
	}
	gap := ""
	for name, text := range c.inputs {
		if len(c.args) > 1 && !c.has("q") || c.has("v") {
			c.printf("%s==> %s <==\n", gap, name)
			gap = "\n"
		}
		size := len(text)
		if unit == "n" {
			size = strings.Count(text, "\n") + oneIf(text != "" && !strings.HasSuffix(text, "\n"))
		}
		at := size - max(n, -n)
		if head && n >= 0 {
			at = n
		} else if !head && strings.HasPrefix(c.value(unit, ""), "+") {
			at = n - 1
		}
		if at = max(0, min(at, size)); unit == "n" {
			count := at
			at = 0
			for line := range strings.Lines(text) {
				if count--; count >= 0 {
					at += len(line)
				}
			}
		}
		if head {
			c.print(text[:at])
		} else {
			c.print(text[at:])
		}
	}
}

func (c *call) cut() {
	c.parse("d|delimiter= f|fields= c|b|characters|bytes= s complement output-delimiter=")
	var ranges [][2]int
	for _, item := range c.split(c.value("f", c.value("c", "")), ",") {
		low, high, dash := strings.Cut(item, "-")
		if !dash {
			high = low
		}
		from, errFrom := strconv.Atoi(cmp.Or(low, "1"))
		to, errTo := strconv.Atoi(cmp.Or(high, strconv.Itoa(maxBytes)))
		if item == "" || errFrom != nil || errTo != nil || from < 1 {
			c.fail(1, "give a list of fields or characters, counted from 1")
			return
		}
		ranges = append(ranges, [2]int{from, to})
	}
	delimiter, complement := "", c.has("complement")
	if c.has("f") {
		delimiter = c.value("d", "\t")
	}
	for _, line := range c.inputLines() {
		if !strings.Contains(line, delimiter) {
			if !c.has("s") {
				c.println(line)
			}
			continue
		}
		parts := c.split(line, delimiter)
		c.step(len(parts) * len(ranges) / 64)
		kept := parts[:0]
		for i, part := range parts {
			if slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= i+1 && i < r[1] }) != complement {
				kept = append(kept, part)
			}
		}
		c.println(c.join(kept, c.value("output-delimiter", delimiter)))
	}
}

var characterClasses = strings.NewReplacer(
	"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "A-Za-z", "[:digit:]", "0-9", "[:alnum:]", "0-9A-Za-z",
	"[:space:]", "\t-\r ", "[:blank:]", "\t ", "[:punct:]", "!-/:-@[-`{-~", "[:print:]", " -~", "[:graph:]", "!-~",
	"[:xdigit:]", "0-9A-Fa-f", "[:cntrl:]", "\x00-\x1f\x7f",
)

func (c *call) characterSet(spec string) (set []byte) {
	if parts := c.split(spec, `\-`); len(parts) > 1 { // an escaped dash makes no range
		for _, part := range parts {
			set = append(append(set, c.characterSet(part)...), '-')
		}
		return set[:len(set)-1]
	}
	spec, _ = unescape(characterClasses.Replace(spec), false)
	for i := 0; i < len(spec); i++ {
		from, to := int(spec[i]), int(spec[i])
		if i+2 < len(spec) && spec[i+1] == '-' {
			to, i = int(spec[i+2]), i+2
		}
		c.spend(4 * max(1, to-from))
		for ; from <= to; from++ {
			set = append(set, byte(from))
		}
	}
	return set
}

func (c *call) tr() {
	if c.parse("+ d|delete s|squeeze-repeats c|C|complement"); !c.needs(1) {
		return
	}
	from, to := c.characterSet(c.next()), c.characterSet(c.next())
	var chosen, squeezed [256]bool
	var mapped [256]byte
	for _, b := range from {
		chosen[b] = true
	}
	if c.has("c") {
		from = nil
		for b := range chosen {
			if chosen[b] = !chosen[b]; chosen[b] {
				from = append(from, byte(b))
			}
		}
	}
	for i, b := range from {
		if mapped[b] = b; len(to) > 0 {
			mapped[b] = to[min(i, len(to)-1)]
		}
	}
	if len(to) == 0 {
		to = from
	}
	squeezing, deleting := c.has("s"), c.has("d")
	for _, b := range to {
		squeezed[b] = squeezing
	}
	var out []byte
	for _, b := range []byte(c.stdin()) {
		if chosen[b] && deleting {
			continue
		} else if chosen[b] {
			b = mapped[b]
		}
		if !squeezed[b] || len(out) == 0 || out[len(out)-1] != b {
			out = append(out, b)
		}
	}
	c.print(string(out))
}

func (c *call) sort() {
	c.parse("r|reverse n|g|h|numeric-sort u|unique f|ignore-case s|stable b t|field-separator= k|key= o|output=")
	lines, keys, global := c.inputLines(), c.every("k"), ""
	for _, letter := range []string{"n", "f", "r"} {
		if c.has(letter) {
			global += letter
		}
	}
	if len(keys) == 0 {
		keys = []string{""}
	}
	type key struct {
		text    string
		number  float64
		reverse bool
	}
	type row struct {
		line string
		keys []key
	}
	c.spend(len(lines) * (40 + 32*len(keys)))
	rows := make([]row, len(lines))
	for i, line := range lines {
		rows[i].line = line
		for _, spec := range keys {
			c.spend(len(spec))
			text, mode := c.sortField(line, spec), global
			if strings.ContainsAny(spec, "nfr") {
				mode = spec
			}
			k := key{text: text, reverse: strings.Contains(mode, "r")}
			if strings.Contains(mode, "n") {
				k.text, k.number = "", leadingNumber(text)
			} else if strings.Contains(mode, "f") {
				k.text = strings.ToUpper(text)
			}
			rows[i].keys = append(rows[i].keys, k)
		}
	}
	stable, reverse := c.has("u") || c.has("s"), c.has("r")
	order := func(a, b row) int {
		c.spend(16*len(a.keys) + len(a.line)/8)
		for i, k := range a.keys {
			if n := cmp.Or(cmp.Compare(k.number, b.keys[i].number), strings.Compare(k.text, b.keys[i].text)); n != 0 {
				return n * (1 - 2*oneIf(k.reverse))
			}
		}
		return strings.Compare(a.line, b.line) * (1 - 2*oneIf(reverse)) * oneIf(!stable)
	}
	if slices.SortStableFunc(rows, order); c.has("u") {
		rows = slices.CompactFunc(rows, func(a, b row) bool { return order(a, b) == 0 })
	}
	var out strings.Builder
	for _, r := range rows {
		c.grow(&out, r.line+"\n")
	}
	c.emit(c.value("o", "-"), out.String())
}

func (c *call) sortField(line, spec string) string {
	if spec == "" {
		return line
	}
	separator := c.value("t", " ")
	c.spend(len(line))
	fields := c.words(line)
	if c.has("t") {
		fields = c.split(line, separator)
	}
	first, last, bounded := strings.Cut(spec, ",")
	if bounded {
		fields = fields[:max(0, min(len(fields), int(leadingNumber(last))))]
	}
	return c.join(fields[max(0, min(len(fields), int(leadingNumber(first))-1)):], separator)
}

// emit writes to a file, or to standard output for "-".
func (c *call) emit(name, text string) {
	if name == "-" {
		c.print(text)
	} else {
		c.check(name, c.writeFile(name, text, false))
	}
}

func (c *call) uniq() {
	c.parse("c|count d|repeated u|unique i|ignore-case")
	lines, fold := c.inputLines(), c.has("i")
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && (lines[n] == lines[0] || fold && strings.EqualFold(lines[n], lines[0])) {
			n++
		}
		if (n > 1 || !c.has("d")) && (n == 1 || !c.has("u")) {
			if c.has("c") {
				c.printf("%7d ", n)
			}
			c.println(lines[0])
		}
		lines = lines[n:]
	}
}

func (c *call) wc() {
	c.parse("l|lines w|words m|chars c|bytes")
	type row struct {
		name   string
		counts [4]int
	}
	var rows []row
	total := row{name: "total"}
	for name, text := range c.inputs {
		r := row{name, [4]int{strings.Count(text, "\n"), 0, utf8.RuneCountInString(text), len(text)}}
		for range strings.FieldsSeq(text) {
			r.counts[1]++
		}
		for i, n := range r.counts {
			total.counts[i] += n
		}
		rows = append(rows, r)
	}
	var columns []int
	for i, name := range []string{"l", "w", "m", "c"} {
		if c.has(name) || len(c.flags) == 0 && name != "m" {
			columns = append(columns, i)
		}
	}
	width := len(strconv.Itoa(total.counts[3]))
	switch {
	case len(c.args) > 1:
		rows = append(rows, total)
	case len(columns) == 1:
		width = 1
	case len(c.args) == 0:
		width = 7
	}
	for _, r := range rows {
		for i, column := range columns {
			c.printf("%s%*d", " "[:min(i, 1)], width, r.counts[column])
		}
		if len(c.args) > 0 {
			c.print(" " + r.name)
		}
		c.println("")
	}
}

func (c *call) rev() {
	for _, text := range c.inputs {
		for line := range strings.Lines(text) {
			c.spend(4 * len(line))
			runes := []rune(line)
			slices.Reverse(runes[:len(runes)-oneIf(strings.HasSuffix(line, "\n"))])
			c.print(string(runes))
		}
	}
}

func (c *call) tac() {
	for _, text := range c.inputs {
		for text != "" {
			start := strings.LastIndexByte(text[:len(text)-1], '\n') + 1
			c.print(text[start:])
			text = text[:start]
		}
	}
}

func (c *call) fold() {
	c.parse("w|width= b s|spaces")
	width := max(1, c.number("w", 80))
	for _, text := range c.inputs {
		for line := range strings.Lines(text) {
			for len(strings.TrimSuffix(line, "\n")) > width {
				at := width
				if c.has("s") {
					at = cmp.Or(strings.LastIndexByte(line[:width], ' ')+1, width)
				}
				c.println(line[:at])
				line = line[at:]
			}
			c.print(line)
		}
	}
}

func (c *call) tee() {
	c.parse("a|append i")
	text := c.stdin()
	for _, name := range c.args {
		c.check(name, c.writeFile(name, text, c.has("a")))
	}
	c.print(text)
}

func (c *call) paste() {
	c.parse("s|serial d|delimiters=")
	delimiter, _ := unescape(strings.ReplaceAll(c.value("d", "\t"), `\0`, ""), false)
	var columns [][]string
	height := 0
	for _, text := range c.inputs {
		if lines := c.lines(text); c.has("s") {
			c.println(c.join(lines, delimiter))
		} else {
			columns, height = append(columns, lines), max(height, len(lines))
		}
	}
	for y := range height {
		row := make([]string, len(columns))
		for x, column := range columns {
			if y < len(column) {
				row[x] = column[y]
			}
		}
		c.println(c.join(row, delimiter))
	}
}

func (c *call) seq() {
	var numbers []float64
	separator, width, decimals, padded := "\n", 0, 0, false
	for len(c.args) > 0 {
		switch arg := c.next(); {
		case arg == "-w":
			padded = true
		case arg == "-s":
			separator = c.next()
		case strings.HasPrefix(arg, "-s"):
			separator = arg[2:]
		default:
			n, err := strconv.ParseFloat(arg, 64)
			if err != nil || math.IsNaN(n) || len(arg) > 32 {
				c.fail(1, "invalid argument: '%s'", arg)
				return
			}
			_, fraction, _ := strings.Cut(arg, ".")
			numbers, width, decimals = append(numbers, n), max(width, len(arg)), max(decimals, len(fraction))
		}
	}
	if len(numbers) == 1 {
		numbers = []float64{1, numbers[0]}
	}
	if len(numbers) == 2 {
		numbers = []float64{numbers[0], 1, numbers[1]}
	}
	if len(numbers) != 3 || numbers[1] == 0 {
		c.fail(1, "usage: seq [FIRST [STEP]] LAST")
		return
	}
	count := math.Floor((numbers[2]-numbers[0])/numbers[1]+1e-9) + 1
	for i := 0.0; i < count; i++ {
		if i+1 == count {
			separator = "\n"
		}
		c.printf("%0*.*f%s", width*oneIf(padded), decimals, numbers[0]+i*numbers[1], separator)
	}
}

// yes ends when its pipe is full or the budget is spent.
func (c *call) yes() {
	line := c.join(c.operandsOr("y"), " ") + "\n"
	for block := strings.Repeat(line, 1+4096/len(line)); ; {
		c.print(block)
	}
}
