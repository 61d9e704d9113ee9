package score

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/value"
)

// A scanCache lets the pattern scorers that read one input share a scan of each of its texts.
// It belongs to one goroutine.
type scanCache []scanned

type scanned struct {
	text string
	hits []signatureHit
}

func (c *scanCache) scan(text string) []signatureHit {
	if c == nil {
		return scanSignatures(text)
	}
	for _, s := range *c {
		if s.text == text {
			return s.hits
		}
	}
	hits := scanSignatures(text)
	*c = append(*c, scanned{text, hits})
	return hits
}

// A search returns the names of what it finds in a text.
type search func(in Input, text string) []string

func (b *builder) searching(find search, categories ...string) Scorer {
	j := onText(func(in Input, text string) Score {
		names := find(in, text)
		if len(names) == 0 {
			return verdict(false, "")
		}
		return verdict(true, "matched "+strings.Join(names, ", "))
	})
	j.categories = categories
	return b.pipeline(j)
}

func builtInSearch(family string, ignored []string) search {
	return func(in Input, text string) (names []string) {
		for _, value := range ignored {
			text = strings.ReplaceAll(text, value, "<excluded>")
		}
		for _, hit := range in.scans.scan(text) {
			if hit.Family == family {
				names = append(names, hit.Rule)
			}
		}
		return names
	}
}

// ownSearch tries the user's expressions on the text exactly as it is.
func (b *builder) ownSearch() search {
	patterns, ok := value.AsMap(b.Value("patterns"))
	if !ok || len(patterns) == 0 {
		b.Failf("parameter \"patterns\" must be a map of names to regular expressions, such as {ticket: 'T-\\d+'}")
	}
	names := slices.Sorted(maps.Keys(patterns))
	compiled := make([]*regexp.Regexp, len(names))
	for i, name := range names {
		expr, ok := value.AsString(patterns[name])
		var err error
		if !ok || expr == "" {
			b.Failf("pattern %q must be a text that is not empty", name)
		} else if compiled[i], err = regexp.Compile(expr); err != nil {
			b.Failf("pattern %q: %w (the syntax is RE2's, which has no look-around or back-references)", name, err)
		}
	}
	return func(_ Input, text string) (found []string) {
		for i, re := range compiled {
			if re.MatchString(text) {
				found = append(found, names[i])
			}
		}
		return found
	}
}

func buildRegex(b *builder) Scorer { return b.searching(b.ownSearch()) }

func buildPatterns(b *builder) Scorer {
	if b.Has("patterns") {
		return b.searching(b.ownSearch(), "security")
	}
	var ignored []string
	if b.info.Name == "credential_leak" {
		ignored = b.words("excluded_values")
	}
	return b.searching(builtInSearch(b.info.Name, ignored), "security")
}

func buildKeywords(b *builder) Scorer {
	category := strings.TrimSuffix(b.info.Name, "_keyword")
	terms := b.words("terms")
	if !b.Has("terms") && !b.Has("terms_file") {
		return b.searching(builtInSearch(b.info.Name, nil), category)
	}
	if len(terms) == 0 {
		b.Failf("the list of terms is empty")
	}
	return b.searching(termSearch(terms), category)
}

// termSearch finds any number of terms in one pass. The few that the engine cannot begin a
// match with, such as those in other scripts, are looked for one by one.
func termSearch(terms []string) search {
	var rules []patternRule
	others := map[string]string{}
	for _, term := range terms {
		folded := leak.Fold(term)
		if folded == strings.ToLower(term) && len(folded) < patternReach && !strings.ContainsFunc(term, func(r rune) bool { return r > '~' }) {
			rules = append(rules, patternRule{Name: term, Expr: regexp.QuoteMeta(folded)})
		} else if folded != "" {
			others[term] = folded
		}
	}
	set, err := compilePatterns(rules)
	if err != nil {
		panic(err) // quoted ASCII is always a literal
	}
	return func(_ Input, text string) (found []string) {
		for _, i := range set.Matching(text) {
			found = append(found, rules[i].Name)
		}
		if len(others) > 0 {
			text = leak.Fold(text)
		}
		for term, folded := range others {
			if strings.Contains(text, folded) {
				found = append(found, term)
			}
		}
		slices.Sort(found)
		return found
	}
}

// buildAllPatterns joins every built-in family. It gives what a composite of them would, from
// one trip through the pipeline.
func buildAllPatterns(b *builder) Scorer {
	return b.pipeline(onText(func(in Input, text string) Score {
		var names, families []string
		for _, hit := range in.scans.scan(text) {
			names, families = append(names, hit.Family+": "+hit.Rule), append(families, hit.Family)
		}
		if len(names) == 0 {
			return verdict(false, "")
		}
		s := verdict(true, "matched "+strings.Join(names, ", "))
		s.Categories = slices.Compact(families)
		return s
	}))
}
