package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
)

// awkNode is an expression or a statement. Its op is an operator, a keyword, or a kind such as "string".
type awkNode struct {
	op, text string
	kids     []*awkNode
}

func node(op string, kids ...*awkNode) *awkNode { return &awkNode{op: op, kids: kids} }

type awkRule struct {
	from, to, body *awkNode
	open           bool
}

type awkParser struct {
	*call
	token, rest string
	inPrint     bool // where > redirects
	err         error
}

var awkToken = text.Lazy(`^(?s:"(?:[^"\\]|\\.)*"|[A-Za-z_]\w*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|` +
	`&&|\|\||\+\+|--|>>|!~|[-+*/%^<>=!]=|.)`)

var awkRegex = text.Lazy(`^(?:\[\^?\]?[^\]]*\]|[^/\\]|\\.)*/`)

func (p *awkParser) advance() string {
	token := p.token
	p.step(2)
	if p.rest = strings.TrimLeft(p.rest, " \t\r"); strings.HasPrefix(p.rest, "#") {
		p.rest = p.rest[strings.IndexByte(p.rest+"\n", '\n'):]
	}
	p.token = awkToken().FindString(p.rest)
	if p.rest = p.rest[len(p.token):]; p.token == `"` {
		p.refuse()
	}
	return token
}

// refuse records an error and ends the input, so that every loop ends.
func (p *awkParser) refuse() {
	if p.err == nil {
		p.err = fmt.Errorf("syntax error at or near %s", p.token)
	}
	p.token, p.rest = "", ""
}

func (p *awkParser) eat(token string) bool {
	found := p.token == token
	if found {
		p.advance()
	}
	return found
}

func (p *awkParser) expect(token string) {
	if !p.eat(token) {
		p.refuse()
	}
}

func (p *awkParser) at(tokens ...string) bool { return slices.Contains(tokens, p.token) }

func (p *awkParser) skip(tokens ...string) {
	for p.at(tokens...) {
		p.advance()
	}
}

func (p *awkParser) rules() (rules []*awkRule) {
	p.advance()
	for p.skip("\n", ";"); p.token != ""; p.skip("\n", ";") {
		rule := &awkRule{body: node("print", nil)}
		if p.at("BEGIN", "END") {
			rule.from = node(p.advance())
		} else if !p.at("{") {
			if rule.from = p.expr(0); p.eat(",") {
				rule.to = p.expr(0)
			}
		}
		if p.at("{") {
			rule.body = p.statement()
		}
		rules = append(rules, rule)
	}
	return rules
}

func (p *awkParser) statement() *awkNode {
	p.descend()
	defer p.ascend()
	p.skip("\n")
	optional := func(end string) (n *awkNode) {
		if !p.at(end) {
			n = p.expr(0)
		}
		p.expect(end)
		return n
	}
	switch {
	case p.eat(";"):
		return node("{")
	case p.eat("{"):
		n := node("{")
		for p.skip("\n", ";"); !p.at("}", ""); p.skip("\n", ";") {
			n.kids = append(n.kids, p.statement())
		}
		p.expect("}")
		return n
	case p.eat("if"):
		p.expect("(")
		n := node("if", optional(")"), p.statement(), node("{"))
		if p.skip("\n", ";"); p.eat("else") {
			n.kids[2] = p.statement()
		}
		return n
	case p.eat("while"):
		p.expect("(")
		return node("for", nil, optional(")"), nil, p.statement())
	case p.eat("for"):
		p.expect("(")
		var first *awkNode
		if !p.at(";") {
			if first = p.expr(0); first.op == "in" && p.eat(")") {
				return node("each", first.kids[0], first.kids[1], p.statement())
			}
		}
		p.expect(";")
		return node("for", first, optional(";"), optional(")"), p.statement())
	case p.at("print", "printf"):
		n := node(p.advance(), nil)
		p.inPrint = true
		if !p.at(";", "\n", "}", ">", ">>", "|", "") {
			args := p.list()
			if len(args) == 1 && args[0].op == "(" {
				args = args[0].kids
			}
			n.kids = append(n.kids, args...)
		}
		if p.at(">", ">>", "|") {
			n.text, n.kids[0] = p.advance(), p.expr(0)
		}
		p.inPrint = false
		return n
	case p.at("next", "break", "continue"):
		return node(p.advance())
	case p.at("exit", "delete"):
		n := node(p.advance(), nil)
		if n.op == "delete" || !p.at(";", "\n", "}") {
			n.kids[0] = p.expr(0)
		}
		return n
	}
	return p.expr(0)
}

func (p *awkParser) list() (list []*awkNode) {
	for more := true; more; more = p.eat(",") {
		p.skip("\n")
		list = append(list, p.expr(0))
	}
	return list
}

func (p *awkParser) enclosed(end string) (list []*awkNode) {
	saved := p.inPrint
	if p.inPrint = false; !p.at(end) {
		list = p.list()
	}
	p.inPrint = saved
	p.expect(end)
	return list
}

const awkConcat, awkUnary, awkField = 8, 11, 14

var awkPrecedence = map[string]int{
	"=": 1, "+=": 1, "-=": 1, "*=": 1, "/=": 1, "%=": 1, "^=": 1, "?": 2, "||": 3, "&&": 4, "in": 5, "~": 6, "!~": 6,
	"<": 7, "<=": 7, "==": 7, "!=": 7, ">": 7, ">=": 7, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10, "^": 12, "++": 13, "--": 13,
}

func isWordStart(token string) bool {
	return token != "" && (token[0] == '_' || token[0]|32 >= 'a' && token[0]|32 <= 'z')
}

func isConstant(token string) bool {
	return token != "" && (token[0] == '"' || token[0] == '.' || isDigit(token[0]))
}

func (p *awkParser) expr(lowest int) *awkNode {
	p.descend()
	defer p.ascend()
	left := p.operand()
	for {
		level := awkPrecedence[p.token]
		if level == 0 && !p.at("else") && (p.at("$", "(") || isWordStart(p.token) || isConstant(p.token)) {
			level = awkConcat
		}
		switch {
		case level == 0 || level < lowest && (level > 1 || lowest == awkField) || p.inPrint && p.at(">"):
			return left
		case level == awkConcat:
			left = node("concat", left, p.expr(level+1))
		case p.at("++", "--"):
			left = node("post"+p.advance(), left)
		case p.eat("?"):
			then := p.expr(0)
			p.expect(":")
			left = node("?", left, then, p.expr(level))
		default:
			op := p.advance()
			p.skip("\n")
			left = node(op, left, p.expr(level+oneIf(level > 1 && op != "^")))
		}
	}
}

// awkFunctions gives the fewest arguments that each function takes.
var awkFunctions = map[string]int{
	"length": 0, "substr": 2, "index": 2, "split": 2, "sub": 2, "gsub": 2, "match": 2,
	"sprintf": 1, "toupper": 1, "tolower": 1, "int": 1, "sqrt": 1, "system": 1,
}

func (p *awkParser) operand() *awkNode {
	switch {
	case p.at("/", "/="):
		p.rest = p.token[1:] + p.rest
		expr := awkRegex().FindString(p.rest)
		if p.rest = p.rest[len(expr):]; expr == "" {
			break
		}
		p.advance()
		return &awkNode{op: "regex", text: expr[:len(expr)-1]}
	case p.eat("$"):
		return node("$", p.expr(awkField))
	case p.eat("("):
		return node("(", p.enclosed(")")...)
	case p.eat("!"):
		return node("!", p.expr(awkUnary))
	case p.at("-", "+"):
		return node(p.advance(), &awkNode{op: "number"}, p.expr(awkUnary))
	case p.at("++", "--"):
		return node(p.advance()[:1]+"=", p.expr(awkField), &awkNode{op: "number", text: "1"})
	case strings.HasPrefix(p.token, `"`):
		text, _ := unescape(p.token[1:len(p.token)-1], false)
		p.advance()
		return &awkNode{op: "string", text: text}
	case isConstant(p.token):
		return &awkNode{op: "number", text: p.advance()}
	case isWordStart(p.token) && !p.at("getline", "function", "do", "return"):
		touching := strings.HasPrefix(p.rest, "(")
		n := &awkNode{op: "name", text: p.advance()}
		if fewest, known := awkFunctions[n.text]; known || touching {
			if n.op = "call"; p.eat("(") {
				n.kids = p.enclosed(")")
			}
			if !known || len(n.kids) < fewest {
				p.err = errors.New("function " + n.text + " never defined")
				p.refuse()
			}
		} else if p.eat("[") {
			n.op, n.kids = "element", p.enclosed("]")
		}
		return n
	}
	p.refuse()
	return node("string")
}
