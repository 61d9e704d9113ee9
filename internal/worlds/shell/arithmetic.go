package shell

import (
	"io"
	"io/fs"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// sealedConfig is for package expand, which is given only braces and numbers because it
// cannot bound anything else. Every hook still answers, so that none falls back on the host.
func sealedConfig() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if strings.HasPrefix(name, "HOME") {
				return "/"
			}
			return ""
		}),
		ReadDir2:  func(string) ([]fs.DirEntry, error) { return nil, fs.ErrNotExist },
		CmdSubst:  func(io.Writer, *syntax.CmdSubst) error { return fs.ErrInvalid },
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", fs.ErrInvalid },
	}
}

var compoundOperators = map[syntax.BinAritOperator]syntax.BinAritOperator{
	syntax.AddAssgn: syntax.Add, syntax.SubAssgn: syntax.Sub, syntax.MulAssgn: syntax.Mul,
	syntax.QuoAssgn: syntax.Quo, syntax.RemAssgn: syntax.Rem, syntax.AndAssgn: syntax.And,
	syntax.OrAssgn: syntax.Or, syntax.XorAssgn: syntax.Xor, syntax.ShlAssgn: syntax.Shl, syntax.ShrAssgn: syntax.Shr,
}

func (sh *shell) arithmetic(expr syntax.ArithmExpr) int {
	sh.descend()
	defer sh.ascend()
	switch e := expr.(type) {
	case *syntax.Word:
		return sh.arithmeticText(sh.literal(e))
	case *syntax.ParenArithm:
		return sh.arithmetic(e.X)
	case *syntax.UnaryArithm:
		n := sh.arithmetic(e.X)
		if e.Op != syntax.Inc && e.Op != syntax.Dec {
			return sh.calculate(&syntax.UnaryArithm{Op: e.Op, X: literalWord(strconv.Itoa(n))})
		}
		next := sh.assignNumber(e.X, n+1-2*oneIf(e.Op == syntax.Dec))
		if e.Post {
			return n
		}
		return next
	case *syntax.BinaryArithm:
		if e.Op == syntax.Assgn {
			return sh.assignNumber(e.X, sh.arithmetic(e.Y))
		}
		x := sh.arithmetic(e.X)
		if branches, ok := e.Y.(*syntax.BinaryArithm); ok && e.Op == syntax.TernQuest {
			if x != 0 {
				return sh.arithmetic(branches.X)
			}
			return sh.arithmetic(branches.Y)
		} else if e.Op == syntax.AndArit && x == 0 || e.Op == syntax.OrArit && x != 0 {
			return oneIf(x != 0)
		}
		sum := &syntax.BinaryArithm{Op: e.Op, X: literalWord(strconv.Itoa(x)), Y: literalWord(strconv.Itoa(sh.arithmetic(e.Y)))}
		if op, ok := compoundOperators[e.Op]; ok {
			sum.Op = op
			return sh.assignNumber(e.X, sh.calculate(sum))
		}
		return sh.calculate(sum)
	}
	return 0
}

func literalWord(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
}

func (sh *shell) calculate(expr syntax.ArithmExpr) int {
	sh.step(1)
	n, err := expand.Arithm(sh.config, expr)
	if err != nil {
		sh.die("%v", err)
	}
	return n
}

// arithmeticText evaluates a number, a name or, as after x=1+2, a whole expression.
func (sh *shell) arithmeticText(text string) int {
	sh.descend()
	defer sh.ascend()
	sh.spend(len(text))
	text = strings.TrimSpace(text)
	if n, err := strconv.Atoi(text); text == "" || err == nil && text[0] != '0' {
		return n
	} else if syntax.ValidName(text) {
		return sh.arithmeticText(sh.lookup(text).String())
	} else if isDigit(text[0]) && syntax.ValidName("_"+strings.Replace(text, "#", "", 1)) {
		return sh.calculate(literalWord(text))
	}
	sh.checkSource(text)
	expr, err := syntax.NewParser().Arithmetic(strings.NewReader(text))
	if word, ok := expr.(*syntax.Word); err != nil || expr == nil || ok && word.Lit() != "" {
		sh.die("%s: syntax error in expression", text)
	}
	return sh.arithmetic(expr)
}

func (sh *shell) assignNumber(target syntax.ArithmExpr, n int) int {
	word, ok := target.(*syntax.Word)
	if !ok || len(word.Parts) == 0 {
		sh.die("attempted assignment to non-variable")
	}
	if p, ok := word.Parts[0].(*syntax.ParamExp); ok && p.Index != nil && p.Param != nil {
		sh.setAt(p.Param.Value, sh.key(sh.vars[p.Param.Value], p.Index), strconv.Itoa(n))
	} else {
		sh.set(sh.literal(word), strconv.Itoa(n))
	}
	return n
}
