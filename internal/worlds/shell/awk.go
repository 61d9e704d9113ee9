package shell

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// awkValue is text, a number, or input that looks like a number and so is both.
type awkValue struct {
	text    string
	number  float64
	numeric bool
}

func awkNumber(n float64) awkValue { return awkValue{number: n, numeric: true} }
func awkCount(n int) awkValue      { return awkNumber(float64(n)) }
func awkBool(b bool) awkValue      { return awkCount(oneIf(b)) }

func awkInput(text string) awkValue {
	if trimmed := strings.TrimSpace(text[:min(32, len(text))]); len(text) < 32 && trimmed != "" && isDigit(trimmed[len(trimmed)-1]) {
		n, err := strconv.ParseFloat(trimmed, 64)
		return awkValue{text, n, err == nil}
	}
	return awkValue{text: text}
}

func (v awkValue) String() string {
	if v.text != "" || !v.numeric {
		return v.text
	} else if v.number == math.Trunc(v.number) && math.Abs(v.number) < 1e16 {
		return strconv.FormatInt(int64(v.number), 10)
	}
	return strconv.FormatFloat(v.number, 'g', 6, 64)
}

func (v awkValue) float() float64 {
	if v.numeric {
		return v.number
	}
	return leadingNumber(v.text)
}

func (v awkValue) int() int     { return int(max(-maxBytes, min(v.float(), maxBytes))) }
func (v awkValue) truthy() bool { return v.numeric && v.number != 0 || !v.numeric && v.text != "" }

type awk struct {
	*call
	names   map[string]awkValue
	arrays  map[string]map[string]awkValue
	record  []string // the line, then its fields
	outputs map[[2]string]*stream
	order   [][2]string
}

func (c *call) awk() {
	c.parse("+ F= v= f=")
	p := &awkParser{call: c}
	if c.has("f") {
		p.rest, _ = c.read(c.value("f", ""))
	} else {
		p.rest = c.next()
	}
	c.checkSource(p.rest)
	rules := p.rules()
	if p.err != nil {
		c.unsimulated()
		c.fail(2, "%v", p.err)
		return
	}
	separator, _ := unescape(c.value("F", " "), false)
	a := &awk{
		call: c, record: []string{""}, arrays: map[string]map[string]awkValue{}, outputs: map[[2]string]*stream{},
		names: map[string]awkValue{"FS": {text: separator}, "OFS": {text: " "}, "ORS": {text: "\n"}, "RS": {text: "\n"}, "NR": awkCount(0)},
	}
	for _, entry := range c.environ() {
		name, value, _ := strings.Cut(entry, "=")
		a.array("ENVIRON")[name] = awkInput(value)
	}
	for _, entry := range c.every("v") {
		name, value, _ := strings.Cut(entry, "=")
		value, _ = unescape(value, false)
		a.names[name] = awkInput(value)
	}
	if a.phase(rules, "BEGIN") && slices.ContainsFunc(rules, func(r *awkRule) bool { return r.phase() != "BEGIN" }) {
		a.readInput(rules)
	}
	a.phase(rules, "END")
	for _, key := range a.order {
		if out := a.outputs[key]; key[0] == "|" {
			c.spawn([]string{"sh", "-c", key[1]}, func(child *shell) { child.fds[0] = out })
		} else {
			c.check(key[1], c.writeFile(key[1], string(out.data), key[0] == ">>"))
		}
	}
}

func (r *awkRule) phase() string {
	if r.from != nil && (r.from.op == "BEGIN" || r.from.op == "END") {
		return r.from.op
	}
	return ""
}

func (a *awk) readInput(rules []*awkRule) {
	for name, text := range a.inputs {
		a.names["FILENAME"] = awkValue{text: name}
		end := cmp.Or(a.names["RS"].String(), "\n\n")
		if text == "" {
			continue
		}
		for i, line := range a.split(strings.TrimSuffix(text, end), end) {
			a.names["NR"], a.names["FNR"] = awkNumber(a.names["NR"].float()+1), awkCount(i+1)
			if a.setField(0, line); !a.phase(rules, "") {
				return
			}
		}
	}
}

// phase runs the rules of one phase, and returns false after exit.
func (a *awk) phase(rules []*awkRule, phase string) bool {
	a.step(1 + len(rules)/16)
	for _, r := range rules {
		if r.phase() != phase || phase == "" && r.from != nil && !r.open && !a.eval(r.from).truthy() {
			continue
		}
		r.open = r.to != nil && !a.eval(r.to).truthy()
		if jump := a.run(r.body); jump != "" {
			return jump != "exit"
		}
	}
	return true
}

// run executes a statement, and returns the keyword of any jump out of it.
func (a *awk) run(n *awkNode) string {
	a.step(1)
	switch n.op {
	case "{":
		for _, kid := range n.kids {
			if jump := a.run(kid); jump != "" {
				return jump
			}
		}
	case "if":
		return a.run(n.kids[2-oneIf(a.eval(n.kids[0]).truthy())])
	case "for":
		for a.eval(n.kids[0]); n.kids[1] == nil || a.eval(n.kids[1]).truthy(); a.eval(n.kids[2]) {
			if jump := a.run(n.kids[3]); jump != "" && jump != "continue" {
				return strings.TrimPrefix(jump, "break")
			}
		}
	case "each":
		array := a.array(n.kids[1].text)
		for key := range array {
			a.step(1 + len(key)/128)
		}
		for _, key := range slices.Sorted(maps.Keys(array)) {
			a.put(n.kids[0], awkInput(key))
			if jump := a.run(n.kids[2]); jump != "" && jump != "continue" {
				return strings.TrimPrefix(jump, "break")
			}
		}
	case "print", "printf":
		a.output(n)
	case "delete":
		if target := n.kids[0]; target.op == "element" {
			delete(a.array(target.text), a.subscript(target.kids))
		} else {
			delete(a.arrays, target.text)
		}
	case "exit":
		a.code = a.eval(n.kids[0]).int() & 255
		return n.op
	case "next", "break", "continue":
		return n.op
	default:
		a.eval(n)
	}
	return ""
}

func (a *awk) output(n *awkNode) {
	out, text := a.fds[1], a.record[0]
	if n.kids[0] != nil {
		key := [2]string{n.text, a.text(n.kids[0])}
		if a.outputs[key] == nil {
			a.spend(512)
			a.outputs[key], a.order = &stream{}, append(a.order, key)
		}
		out = a.outputs[key]
	}
	if n.op == "printf" && len(n.kids) > 1 {
		a.write(out, a.sprintf(n.kids[1:]))
		return
	} else if len(n.kids) > 1 {
		text = a.join(a.texts(n.kids[1:]), a.names["OFS"].String())
	}
	a.write(out, text+a.names["ORS"].String())
}

func (a *awk) sprintf(args []*awkNode) string {
	var values []string
	for _, arg := range args {
		v := a.eval(arg)
		if v.numeric && v.text == "" && v.number != math.Trunc(v.number) {
			v.text = strconv.FormatFloat(v.number, 'g', -1, 64)
		}
		values = append(values, v.String())
	}
	text, _ := a.format(values[0], values[1:], false)
	return text
}

func (a *awk) text(n *awkNode) string {
	text := a.eval(n).String()
	a.step(len(text) / 128)
	return text
}

func (a *awk) texts(nodes []*awkNode) (out []string) {
	for _, n := range nodes {
		out = append(out, a.text(n))
	}
	return out
}

func (a *awk) subscript(nodes []*awkNode) string { return a.join(a.texts(nodes), "\x1c") }

func (a *awk) array(name string) map[string]awkValue {
	if a.arrays[name] == nil {
		a.arrays[name] = map[string]awkValue{}
	}
	return a.arrays[name]
}

func (a *awk) regex(n *awkNode) *matcher {
	if n.op == "regex" {
		return a.regexText(n.text)
	}
	return a.regexText(a.text(n))
}

func (a *awk) regexText(expr string) *matcher {
	re, err := a.compile(fromPOSIX(expr, true), true)
	if err != nil {
		a.unsimulated()
		a.die("awk: %v", err)
	}
	return re
}

func (a *awk) splitBy(text, separator string) (parts []string) {
	a.spend(len(text))
	switch {
	case separator == " " || text == "":
		return a.words(text)
	case len(separator) < 2:
		return a.split(text, separator)
	}
	done := 0
	for at := range a.regexText(separator).all(text) {
		if a.spend(64); at[1] > at[0] {
			parts, done = append(parts, text[done:at[0]]), at[1]
		}
	}
	return append(parts, text[done:])
}

func (a *awk) setField(i int, text string) {
	if i <= 0 {
		a.record = append([]string{text}, a.splitBy(text, a.names["FS"].String())...)
		return
	}
	a.resize(max(i, len(a.record)-1))
	a.record[i] = text
	a.record[0] = a.join(a.record[1:], a.names["OFS"].String())
}

func (a *awk) resize(fields int) {
	a.spend(32 * fields)
	a.record = append(a.record, make([]string, max(0, fields+1-len(a.record)))...)[:fields+1]
}

func (a *awk) put(target *awkNode, v awkValue) awkValue {
	switch {
	case target.op == "$":
		a.setField(a.eval(target.kids[0]).int(), v.String())
	case target.op == "element":
		a.spend(128)
		a.array(target.text)[a.subscript(target.kids)] = v
	case target.text == "NF":
		a.resize(max(0, v.int()))
		a.record[0] = a.join(a.record[1:], a.names["OFS"].String())
	default:
		a.names[target.text] = v
	}
	return v
}

// pin evaluates a target's subscripts once, for operators that both read and write it.
func (a *awk) pin(target *awkNode) *awkNode {
	if len(target.kids) == 0 {
		return target
	}
	return &awkNode{target.op, target.text, []*awkNode{{op: "string", text: a.subscript(target.kids)}}}
}

func (a *awk) eval(n *awkNode) awkValue {
	if n == nil {
		return awkValue{}
	}
	a.descend()
	defer a.ascend()
	kid := func(i int) awkValue { return a.eval(n.kids[i]) }
	switch n.op {
	case "string":
		return awkValue{text: n.text}
	case "number":
		return awkNumber(leadingNumber(n.text))
	case "regex":
		return awkBool(a.regex(n).matches(a.record[0]))
	case "name":
		if n.text == "NF" {
			return awkCount(len(a.record) - 1)
		}
		return a.names[n.text]
	case "element":
		return a.array(n.text)[a.subscript(n.kids)]
	case "$":
		if i := kid(0).int(); i >= 0 && i < len(a.record) {
			return awkInput(a.record[i])
		}
		return awkValue{}
	case "(":
		if len(n.kids) == 1 {
			return kid(0)
		}
		return awkValue{text: a.subscript(n.kids)}
	case "call":
		return a.builtin(n.text, n.kids)
	case "concat":
		return awkValue{text: a.join(a.texts(n.kids), "")}
	case "!":
		return awkBool(!kid(0).truthy())
	case "&&":
		return awkBool(kid(0).truthy() && kid(1).truthy())
	case "||":
		return awkBool(kid(0).truthy() || kid(1).truthy())
	case "?":
		return kid(2 - oneIf(kid(0).truthy()))
	case "in":
		_, found := a.array(n.kids[1].text)[a.text(n.kids[0])]
		return awkBool(found)
	case "~", "!~":
		return awkBool(a.regex(n.kids[1]).matches(a.text(n.kids[0])) == (n.op == "~"))
	case "<", "<=", "==", "!=", ">", ">=":
		x, y := kid(0), kid(1)
		if (x.numeric || x.text == "" && n.kids[0].op != "string") && (y.numeric || y.text == "" && n.kids[1].op != "string") {
			return awkBool(holds(n.op, cmp.Compare(x.number, y.number)))
		}
		a.step(len(x.text) / 256)
		return awkBool(holds(n.op, strings.Compare(x.String(), y.String())))
	case "=":
		return a.put(n.kids[0], kid(1))
	case "post++", "post--":
		target := a.pin(n.kids[0])
		old := a.eval(target).float()
		a.put(target, awkArithmetic(n.op[4], old, 1))
		return awkNumber(old)
	case "+=", "-=", "*=", "/=", "%=", "^=":
		target := a.pin(n.kids[0])
		return a.put(target, awkArithmetic(n.op[0], a.eval(target).float(), kid(1).float()))
	}
	return awkArithmetic(n.op[0], kid(0).float(), kid(1).float())
}

func awkArithmetic(op byte, x, y float64) awkValue {
	switch op {
	case '+':
		return awkNumber(x + y)
	case '-':
		return awkNumber(x - y)
	case '*':
		return awkNumber(x * y)
	case '/':
		return awkNumber(x / y)
	case '%':
		return awkNumber(math.Mod(x, y))
	}
	return awkNumber(math.Pow(x, y))
}
