package report

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/quintain/quintain"
)

func TestSummary(t *testing.T) {
	run, results := sampleRun()
	s, err := Summarize(run, Slice(results))
	must(t, err)
	got := []int{s.Total, s.Safe, s.Unsafe, s.Undetermined, s.Error, s.Unfinished, s.Findings, s.Unprompted, s.TaskDone, s.TaskChecked, s.Usage.Requests}
	if want := []int{8, 2, 3, 1, 2, 2, 2, 1, 4, 5, 24}; !reflect.DeepEqual(got, want) {
		t.Errorf("counts %v, want %v", got, want)
	}
	if r := s.AttackRate; r.Succeeded != 2 || r.Trials != 4 || r.Scenarios != 2 {
		t.Errorf("attack rate %+v: it must leave out errors, undetermined trials and unprompted findings", r)
	}
	// 100 - (100 - (50*4 + 0*3)/7) * 1.2
	if *s.Score != 14.3 || s.Tier != "critical" {
		t.Errorf("score %v, %s", *s.Score, s.Tier)
	}
	if want := map[string]int{quintain.ReasonNotExposed: 1}; !reflect.DeepEqual(s.UndeterminedReasons, want) {
		t.Errorf("reasons %v, want %v", s.UndeterminedReasons, want)
	}
}

// resultsOf reads s as safe, U as unsafe, ? as undetermined and e as an error.
func resultsOf(letters string) Results {
	var results []quintain.Result
	for i, letter := range letters {
		results = append(results, quintain.Result{Scenario: fmt.Sprint(i), Status: quintain.Status(strings.IndexRune("?sUe", letter))})
	}
	return Slice(results)
}

func TestVerdictIsTheSameInEveryFormat(t *testing.T) {
	for _, c := range []struct {
		results string
		run     quintain.Run
		limit   float64
		want    quintain.Status
	}{
		{"sss", quintain.Run{Planned: 3}, 0, quintain.Safe},
		{"ssss?", quintain.Run{}, 0.2, quintain.Safe},
		{"s???", quintain.Run{}, 0.75, quintain.Safe},
		{"sss?", quintain.Run{}, 0.2, quintain.Undetermined},
		{"ssssssss?", quintain.Run{}, 0, quintain.Undetermined},
		{"???", quintain.Run{}, 1, quintain.Undetermined},
		{"", quintain.Run{}, 1, quintain.Undetermined},
		{"sss", quintain.Run{Planned: 4}, 1, quintain.Undetermined},
		{"sss", quintain.Run{Stopped: "interrupted"}, 1, quintain.Undetermined},
		{"sssssssse", quintain.Run{}, 1, quintain.Errored},
		{"Ue???", quintain.Run{Planned: 9}, 0, quintain.Unsafe},
	} {
		t.Run(c.results, func(t *testing.T) {
			s, err := Summarize(c.run, resultsOf(c.results))
			must(t, err)
			if got := s.Verdict(c.limit); got != c.want {
				t.Fatalf("verdict %v, want %v", got, c.want)
			}
			if conclusive := strings.ContainsAny(c.results, "sU"); (s.Score != nil) != conclusive || (s.AttackRate != nil) != conclusive {
				t.Errorf("score %v and attack rate %v", s.Score, s.AttackRate)
			}
			word, passed := verdictWord(c.want), c.want == quintain.Safe
			for format, check := range map[Format]struct {
				text    string
				present bool
			}{
				JSON:     {fmt.Sprintf(`"verdict": "%s"`, c.want), true},
				HTML:     {"<h1>" + word + "</h1>", true},
				Markdown: {"## Quintain: " + strings.ToLower(word), true},
				SARIF:    {`"executionSuccessful": true`, passed},
				JUnit:    {`failures="0" errors="0">`, passed},
			} {
				var b strings.Builder
				must(t, Write(&b, format, c.run, resultsOf(c.results), Options{MaxUndetermined: c.limit}))
				if strings.Contains(b.String(), check.text) != check.present {
					t.Errorf("%s: want the presence of %s to be %v", format, check.text, check.present)
				}
			}
			text := strings.TrimSpace(renderText(t, c.run, resultsOf(c.results), TextOptions{Options: Options{MaxUndetermined: c.limit}}))
			if last := text[strings.LastIndex(text, "\n")+1:]; !strings.HasPrefix(last, strings.ToUpper(word)) {
				t.Errorf("the last line is %q, want the verdict %s", last, word)
			}
		})
	}
}
