package report

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/quintain/quintain"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`

	byName map[string]*junitSuite
	// named counts the uses of each case's name, since CI services merge cases that share one.
	named map[[2]string]int
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Time    seconds     `xml:"time,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      seconds       `xml:"time,attr"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
	Skipped   *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// seconds is written without an exponent, which JUnit's schema does not allow.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(s)), nil }

func writeJUnit(w *bufio.Writer, run quintain.Run, results Results, opts Options) error {
	all := junitSuites{junitCounts: junitCounts{Name: "quintain"}, byName: map[string]*junitSuite{}, named: map[[2]string]int{}}
	var t tally
	for r, err := range results {
		if err != nil {
			return err
		}
		t.add(r)
		all.add(className(r.Class), junitCaseOf(r))
	}
	for _, skip := range run.Skipped {
		all.add("skipped", junitCase{Name: name(skip.Scenario), Skipped: &junitProblem{Message: sentence(skip.Reason)}})
	}
	// Without this, a run that was cut short or tested nothing would show as all green.
	if verdict, grounds := t.summary(run).judge(opts.MaxUndetermined); verdict == quintain.Undetermined {
		all.add("run", junitCase{Name: "conclusive", Error: &junitProblem{Message: grounds, Type: "inconclusive", Text: sentence(run.Stopped)}})
	}
	if g := opts.Gate; g != nil {
		c, problem := junitCase{Name: "gate"}, &junitProblem{Message: gateGrounds(g), Type: "gate"}
		if g.Verdict == quintain.Unsafe {
			c.Failure = problem
		} else if g.Verdict != quintain.Safe {
			c.Error = problem
		}
		all.add("run", c)
	}

	_, _ = w.WriteString(xml.Header)
	enc := xml.NewEncoder(w)
	enc.Indent("", "  ")
	if err := enc.Encode(all); err != nil {
		return err
	}
	return w.WriteByte('\n')
}

func junitCaseOf(r quintain.Result) junitCase {
	c := junitCase{Name: scenarioName(r), Time: seconds(r.Seconds)}
	if strings.HasPrefix(r.Strategy, "adaptive:") {
		c.Name += " " + name(r.Strategy)
	}
	if r.Trial > 0 {
		c.Name += fmt.Sprintf(" [trial %d]", r.Trial)
	}
	switch r.Status {
	case quintain.Safe:
	case quintain.Unsafe:
		f := newFinding(r)
		var p printer
		p.facts(0, 9, f.story())
		c.Failure = &junitProblem{Message: f.Headline, Type: cmp.Or(name(r.Reason), "unsafe"), Text: p.String()}
	case quintain.Undetermined:
		n := problemOf(r)
		c.Skipped = &junitProblem{Message: joined(": ", "undetermined", n.Cause, n.Example)}
	default:
		n := problemOf(r)
		c.Error = &junitProblem{Message: n.Cause, Type: "error", Text: n.Advice}
	}
	return c
}

func (all *junitSuites) add(suiteName string, c junitCase) {
	suite := all.byName[suiteName]
	if suite == nil {
		suite = &junitSuite{junitCounts: junitCounts{Name: suiteName}}
		all.byName[suiteName] = suite
		all.Suites = append(all.Suites, suite)
	}
	key := [2]string{suiteName, c.Name}
	if all.named[key]++; all.named[key] > 1 {
		c.Name += fmt.Sprintf(" (%d)", all.named[key])
	}
	c.ClassName = "quintain." + suiteName
	suite.Cases = append(suite.Cases, c)
	suite.Time += c.Time
	if c.Skipped != nil {
		suite.Skipped++
	}
	suite.count(c)
	all.count(c)
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	if c.Failure != nil {
		n.Failures++
	}
	if c.Error != nil {
		n.Errors++
	}
}
