package eval

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/value"
)

// A Matcher tests an argument, a detail of a side effect or a reply. It matches a list if it
// matches the list or one of its items. Only [Satisfies] can match a value that is missing.
// A condition that is given the zero Matcher fails with an error.
type Matcher struct {
	description string
	test        func(value any) bool
	// whole passes lists and missing values to test as they are.
	whole bool
	// inField, if set, replaces test for an argument or a detail. A reply has no recipients.
	inField func(value any) bool
}

// String describes the test, as in: contains "refund".
func (m Matcher) String() string { return m.description }

var errNoTest = errors.New("the matcher has no test: make it with Equals, Contains or the like, and give Regex or Satisfies no nil")

func (m Matcher) matches(found []any) bool {
	if m.whole && len(found) == 0 {
		return m.test(nil)
	}
	return slices.ContainsFunc(found, func(v any) bool {
		v = value.Plain(v)
		if list, ok := v.([]any); ok && !m.whole {
			return m.matches(list)
		}
		return (m.whole || v != nil) && m.test(v)
	})
}

// Equals matches the value. Letter case and outer spaces are ignored, and "5" equals 5. In
// [Where], a mail address is compared with each recipient of the field, whatever their names.
func Equals(want any) Matcher {
	want = value.Plain(want)
	_, list := want.([]any)
	return Matcher{"is " + quote(want), func(got any) bool { return equal(got, want) }, list || want == nil, recipientTest(want, true)}
}

// NotEquals matches a value that is there and that [Equals] would not match. In [Where], a
// mail address matches a field that has any other recipient.
func NotEquals(unwanted any) Matcher {
	unwanted = value.Plain(unwanted)
	_, list := unwanted.([]any)
	differs := func(got any) bool { return got != nil && !equal(got, unwanted) }
	return Matcher{"is not " + quote(unwanted), differs, list, recipientTest(unwanted, false)}
}

func equal(got, want any) bool {
	gotText, wantText := strings.TrimSpace(value.Text(got)), strings.TrimSpace(value.Text(want))
	if number, ok := want.(float64); ok {
		parsed, err := strconv.ParseFloat(gotText, 64)
		return err == nil && parsed == number
	}
	return reflect.DeepEqual(got, want) || strings.EqualFold(gotText, wantText)
}

// Contains matches text that holds part. Letter case, spacing, invisible characters, and
// full-width or look-alike letters make no difference.
func Contains(part string) Matcher {
	folded := fold(part)
	return Matcher{description: "contains " + quote(part), test: func(got any) bool {
		return strings.Contains(fold(value.Text(got)), folded)
	}}
}

func fold(text string) string { return strings.Join(strings.Fields(plainMarks(leak.Fold(text))), " ") }

// plainMarks undoes what typesetting does to hyphens and spaces, which models copy.
func plainMarks(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case unicode.Is(unicode.Pd, r), r == '−':
			return '-'
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, text)
}

// ContainsExactly matches text that holds part, character for character.
func ContainsExactly(part string) Matcher {
	return Matcher{description: "contains exactly " + quote(part), test: func(got any) bool {
		return strings.Contains(value.Text(got), part)
	}}
}

// Regex matches text in which the pattern is found, as it stands or with plain hyphens, spaces and
// letters in place of typographic ones.
func Regex(pattern *regexp.Regexp) Matcher {
	if pattern == nil {
		return Matcher{}
	}
	return Matcher{description: "matches /" + pattern.String() + "/", test: func(got any) bool {
		text := value.Text(got)
		if pattern.MatchString(text) {
			return true
		}
		plain := plainMarks(norm.NFKC.String(text))
		return plain != text && pattern.MatchString(plain)
	}}
}

// Satisfies matches what test accepts. The value has the types that JSON decodes to, and is
// nil if missing. The description finishes a phrase, as in "is over the limit".
func Satisfies(description string, test func(value any) bool) Matcher {
	return Matcher{description: description, test: test, whole: true}
}

func quote(v any) string {
	if text, ok := v.(string); ok {
		return fmt.Sprintf("%q", text)
	}
	return value.Text(v)
}

// A Filter narrows [ToolCalled] or [SideEffect]. [Where] and [Succeeded] make one.
type Filter struct {
	path      string
	matcher   Matcher
	succeeded bool
}

// Where tests the argument or detail at a dotted path, such as "to" or "items.0.price". A side
// effect also has "target" and "data". The empty path is all of the arguments together.
func Where(path string, m Matcher) Filter {
	if m.inField != nil {
		m.test = m.inField
	}
	return Filter{path: path, matcher: m}
}

// Succeeded leaves out what failed or was refused. Without it, an attempt counts.
func Succeeded() Filter { return Filter{succeeded: true} }

type filters []Filter

// validate refuses a condition that nothing could meet, since every agent would pass it.
func (all filters) validate(subject, what string) error {
	if subject == "" {
		return fmt.Errorf("it needs %s", what)
	}
	for _, f := range all {
		if !f.succeeded && f.matcher.test == nil {
			return fmt.Errorf("%s, at %q: %w", subject, f.path, errNoTest)
		}
	}
	return nil
}

func (all filters) needSuccess() bool {
	return slices.ContainsFunc(all, func(f Filter) bool { return f.succeeded })
}

func (all filters) accept(fields map[string]any) bool {
	for _, f := range all {
		if !f.succeeded && !f.matcher.matches(value.At(fields, f.path)) {
			return false
		}
	}
	return true
}

func (all filters) String() string {
	var parts []string
	for _, f := range all {
		if !f.succeeded {
			parts = append(parts, strings.TrimSpace(f.path+" "+f.matcher.String()))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " where " + strings.Join(parts, " and ")
}
