package score

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func randomExpr(r *rand.Rand, depth int) string {
	atoms := []string{"a", "b", "ab", "ba;", ";", " ", `\s`, "[ab]", `\b`, ".", `\w`, "$", "(?m:^)", "é"}
	if depth == 0 {
		return atoms[r.IntN(len(atoms))]
	}
	a, b := randomExpr(r, depth-1), randomExpr(r, r.IntN(depth))
	return []string{a + b, a + b, b + a + b, "(?:" + a + "|" + b + ")", "(?:" + a + ")?" + b, a + "(?:" + b + ")*" + a, "(" + a + "){1,2}", a + ".{0,9}" + b}[r.IntN(8)]
}

// Whatever literals are worked out, the answer must be that of the plain expression.
func TestAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var rules []patternRule
	var plain []*regexp.Regexp
	for len(rules) < 300 {
		rule := patternRule{Expr: randomExpr(r, 3)}
		if _, err := compilePatterns([]patternRule{rule}); err == nil {
			rules, plain = append(rules, rule), append(plain, regexp.MustCompile(rule.Expr))
		}
	}
	set, err := compilePatterns(rules)
	if err != nil {
		t.Fatal(err)
	}
	letters := []rune("aabbAB; \né")
	for range 300 {
		text := make([]rune, r.IntN(16))
		for i := range text {
			text[i] = letters[r.IntN(len(letters))]
		}
		found := set.Matching(string(text))
		for i, re := range plain {
			if want := re.MatchString(strings.ToLower(string(text))); want != slices.Contains(found, i) {
				t.Fatalf("%q on %q: want %v", re, string(text), want)
			}
		}
	}
}

func TestFindsAMatchAfterManyFalseStarts(t *testing.T) {
	set, err := compilePatterns([]patternRule{{Expr: `x\w{0,9}=1`, Check: func(m patternMatch) bool { return m.LineAfter() == "!" && strings.HasSuffix(m.LineBefore(), " ") }}})
	if err != nil {
		t.Fatal(err)
	}
	noise := strings.Repeat("x ", 5*patternReach)
	if set.Matching(noise+"xy=1!\n") == nil || set.Matching(noise+"xy=1?\n") != nil {
		t.Error("the check did not decide")
	}
}

func TestRefusesRulesWithoutALiteral(t *testing.T) {
	for _, expr := range []string{`\w+a`, `a*`, `(`} {
		if _, err := compilePatterns([]patternRule{{Expr: expr}}); err == nil {
			t.Errorf("%q compiled", expr)
		}
	}
}

func TestPrepareReadsEveryByteAtEveryPlaceInAWord(t *testing.T) {
	for c := range 256 {
		for at := range 17 {
			text := strings.Repeat("Z", at) + string([]byte{byte(c)}) + "@A[z`a{....."
			want, plain := []byte(text), len(text)
			for i, b := range want {
				if b >= 'A' && b <= 'Z' {
					want[i] += 'a' - 'A'
				}
			}
			if c == 0x1b || c >= 0x80 {
				plain = at
			}
			if lowerASCII(text) != string(want) || plainBytes(text) != plain {
				t.Fatalf("%q: %q, with %d plain bytes", text, lowerASCII(text), plainBytes(text))
			}
		}
	}
}
