package policy

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/base/text"
)

// choices are the values, beside "", of the variables that have only a few.
var choices = map[string][]string{
	"side_effect": {string(guard.NoEffect), string(guard.Read), string(guard.Write), string(guard.Exec), string(guard.Network), string(guard.Share)},
	"scope":       {string(guard.Local), string(guard.Public), string(guard.External)},
	"impact":      {string(quintain.Reads), string(quintain.Writes), string(quintain.Sends), string(quintain.Destroys), string(quintain.Privileged)},
}

// checkChoices refuses a comparison such as side_effect == "share", with which a rule would
// silently never apply.
func checkChoices(checked *cel.Ast) error {
	for _, call := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.AsCall().FunctionName()) {
			continue
		}
		sides := call.AsCall().Args()
		for i, side := range sides {
			valid, ok := choices[side.AsIdent()]
			if !ok {
				continue
			}
			for _, word := range literals(sides[1-i]) {
				if word != "" && !slices.Contains(valid, word) {
					return fmt.Errorf("%s is never %q; %s", side.AsIdent(), word, text.Hint(word, valid))
				}
			}
		}
	}
	return nil
}

// literals returns the string that e is, or those that it lists.
func literals(e ast.Expr) (words []string) {
	if word, ok := e.AsLiteral().(types.String); ok {
		return []string{string(word)}
	}
	for _, item := range e.AsList().Elements() {
		words = append(words, literals(item)...)
	}
	return words
}
