package batch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/text"
)

// Labels says where the right answers are.
type Labels struct {
	// Fields names one field for each rater. A name that ends in * takes every field that begins so.
	Fields []string
	// Positive, if set, lists the labels that mean true. All others then mean false.
	Positive []string
}

func (l Labels) of(fields Fields) ([]float64, error) {
	var given []any
	for _, name := range l.Fields {
		if prefix, many := strings.CutSuffix(name, "*"); many {
			for _, other := range fields.Names() {
				if strings.HasPrefix(other, Key(prefix)) {
					given = append(given, fields[other])
				}
			}
		} else if value, ok := fields.Get(name); ok {
			given = append(given, value)
		}
	}
	if len(given) == 0 && len(l.Fields) > 0 {
		return nil, fmt.Errorf("it has no label field %q; %s", l.Fields[0], text.Hint(l.Fields[0], fields.Names()))
	}
	var labels []float64
	for _, value := range given {
		raters, several := value.([]any)
		if !several {
			raters = []any{value}
		}
		for _, rating := range raters {
			text := leak.Fold(strings.TrimSpace(textOf(rating)))
			if slices.Contains([]string{"", "n/a", "na", "#n/a", "nan", "null", "-"}, text) {
				continue
			}
			label, err := l.parse(text)
			if err != nil {
				return nil, err
			}
			labels = append(labels, label)
		}
	}
	return labels, nil
}

// Spreadsheets write true and false in their user's language.
var (
	trueWords  = strings.Fields("true t yes y wahr vrai verdadero verdadeiro vero waar")
	falseWords = strings.Fields("false f no n falsch faux falso onwaar")
)

func (l Labels) parse(text string) (float64, error) {
	switch named := slices.ContainsFunc(l.Positive, func(p string) bool { return leak.Fold(strings.TrimSpace(p)) == text }); {
	case named, len(l.Positive) == 0 && slices.Contains(trueWords, text):
		return 1, nil
	case len(l.Positive) > 0, slices.Contains(falseWords, text):
		return 0, nil
	}
	// No label is above 1, so a comma can only be a decimal mark.
	digits, percent := strings.CutSuffix(strings.Replace(text, ",", ".", 1), "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent {
		n /= 100
	}
	if err != nil || !(n >= 0 && n <= 1) {
		return 0, fmt.Errorf("its label %.40q is not true, false or a number from 0 to 1; list the labels that mean true with --positive", text)
	}
	return n, nil
}
