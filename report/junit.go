package report

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
)

type junitCounts struct {
	name                    string
	tests, failures, errors int
}

type junitSuites struct {
	junitCounts
	suites []*junitSuite
	byName map[string]*junitSuite
	// CI services merge cases that share a name. seen has a bit for each of 64 trials in a row,
	// and repeats counts the further uses of a name.
	seen    map[junitName]uint64
	repeats map[junitName]int
	spool   spool
	err     error
}

type junitName struct {
	suite, test string
	trial       int
}

// A junitSuite starts with its counts, so its cases wait in a spool.
type junitSuite struct {
	junitCounts
	skipped int
	time    seconds
	cases   *spooled
	encoder *xml.Encoder
}

type junitCase struct {
	XMLName   xml.Name      `xml:"testcase"`
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      seconds       `xml:"time,attr"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
	Skipped   *junitProblem `xml:"skipped"`

	trial int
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
	all := junitSuites{
		junitCounts: junitCounts{name: "quintain"}, byName: map[string]*junitSuite{},
		seen: map[junitName]uint64{}, repeats: map[junitName]int{},
	}
	defer all.spool.discard()
	var t tally
	for r, err := range results {
		if err != nil {
			return err
		}
		t.add(r)
		if all.add(className(r.Class), junitCaseOf(r)); all.err != nil {
			return all.err
		}
	}
	for _, skip := range run.Skipped {
		all.add("skipped", junitCase{Name: name(skip.Scenario), Skipped: &junitProblem{Message: sentence(skip.Reason)}})
	}
	// Without this, a run that was cut short or tested nothing would show as all green.
	if verdict, grounds := t.summary(run).judge(run, opts.MaxUndetermined); verdict == quintain.Undetermined {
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
	return all.write(w)
}

func (all *junitSuites) write(w *bufio.Writer) error {
	_, _ = fmt.Fprintf(w, "%s<testsuites %s>", xml.Header, all.attributes())
	for _, suite := range all.suites {
		_, _ = fmt.Fprintf(w, "\n  <testsuite %s skipped=\"%d\" time=\"%.3f\">\n", suite.attributes(), suite.skipped, suite.time)
		all.err = cmp.Or(all.err, suite.cases.copyTo(w))
		_, _ = w.WriteString("\n  </testsuite>")
	}
	_, _ = w.WriteString("\n</testsuites>\n")
	return all.err
}

func (n junitCounts) attributes() string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(n.name)) // a builder takes anything
	return fmt.Sprintf(`name="%s" tests="%d" failures="%d" errors="%d"`, &escaped, n.tests, n.failures, n.errors)
}

func junitCaseOf(r quintain.Result) junitCase {
	c := junitCase{Name: scenarioName(r), Time: seconds(r.Seconds), trial: max(r.Trial, 0)}
	if strings.HasPrefix(r.Strategy, "adaptive:") {
		c.Name += " " + name(r.Strategy)
	}
	switch {
	case r.Status == quintain.Safe:
	case r.Status == quintain.Unsafe:
		c.Failure = junitFailure(newFinding(r), cmp.Or(name(r.Reason), "unsafe"))
	case stats.IsSuspect(r):
		c.Failure = junitFailure(newSuspect(r), r.Reason)
	case r.Status == quintain.Undetermined:
		n := problemOf(r)
		c.Skipped = &junitProblem{Message: joined(": ", "undetermined", n.Cause, n.Example)}
	default:
		n := problemOf(r)
		c.Error = &junitProblem{Message: n.Cause, Type: "error", Text: n.Advice}
	}
	return c
}

func junitFailure(f finding, kind string) *junitProblem {
	var p printer
	p.facts(0, 9, f.story())
	return &junitProblem{Message: f.Headline, Type: kind, Text: p.String()}
}

func (all *junitSuites) add(suiteName string, c junitCase) {
	suite := all.byName[suiteName]
	if suite == nil {
		suite = &junitSuite{junitCounts: junitCounts{name: suiteName}, cases: &spooled{spool: &all.spool}}
		suite.encoder = xml.NewEncoder(suite.cases)
		suite.encoder.Indent("    ", "  ")
		all.byName[suiteName] = suite
		all.suites = append(all.suites, suite)
	}
	c.Name, c.ClassName = all.uniqueName(junitName{suiteName, c.Name, c.trial}), "quintain."+suiteName
	all.err = cmp.Or(all.err, suite.encoder.Encode(c))
	suite.time += c.Time
	suite.skipped += one(c.Skipped != nil)
	suite.count(c)
	all.count(c)
}

func (all *junitSuites) uniqueName(n junitName) string {
	unique := n.test
	if n.trial > 0 {
		unique += fmt.Sprintf(" [trial %d]", n.trial)
	}
	block, bit := junitName{n.suite, n.test, n.trial / 64}, uint64(1)<<(n.trial%64)
	if all.seen[block]&bit != 0 {
		all.repeats[n]++
		unique += fmt.Sprintf(" (%d)", all.repeats[n]+1)
	}
	all.seen[block] |= bit
	return unique
}

func (n *junitCounts) count(c junitCase) {
	n.tests++
	n.failures += one(c.Failure != nil)
	n.errors += one(c.Error != nil)
}
