package explore

import (
	"encoding/xml"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spindle-rts/spindle/internal/text"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	Notes    string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    Kind   `xml:"type,attr,omitempty"`
	Details string `xml:",chardata"`
}

// WriteJUnit writes the report with a case for each test, or one for the whole program.
func (r *Report) WriteJUnit(w io.Writer) error {
	seconds := func(s float64) string { return fmt.Sprintf("%.3f", s) }
	suite := junitSuite{Name: filepath.Base(r.Program), Time: seconds(r.Seconds), Notes: r.notes()}
	tests := r.Tests
	if len(tests) == 0 {
		tests = []Test{{Runs: r.Runs, Seconds: r.Seconds}}
	}
	for _, t := range tests {
		c := junitCase{Name: t.Name, Class: suite.Name, Time: seconds(t.Seconds), Failure: r.junitFailure(t.Name)}
		if t.Name == "" {
			c.Name = strings.Join(append([]string{suite.Name}, r.Args...), " ")
		}
		if c.Failure != nil {
			suite.Failures++
		} else if t.Runs == 0 {
			suite.Skipped++
			c.Skipped = &junitProblem{Message: "the search ended before it"}
		}
		suite.Cases = append(suite.Cases, c)
	}
	if r.CutShort() {
		suite.Errors++
		message := fmt.Sprintf("the search made %s of the %d asked for", text.Plural(r.Runs, "run"), r.MinRuns)
		suite.Cases = append(suite.Cases, junitCase{Name: "--min-runs", Class: suite.Name, Time: "0", Error: &junitProblem{Message: message}})
	}
	suite.Tests = len(suite.Cases)
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

// junitFailure tells all the failures of a test in one element, since most readers show only one.
func (r *Report) junitFailure(test string) (problem *junitProblem) {
	var details strings.Builder
	for _, f := range r.Failures {
		if f.Test != test {
			continue
		}
		if problem == nil {
			problem = &junitProblem{Message: describe(f.Symptom, f.Message), Type: f.Kind}
		}
		fmt.Fprintf(&details, "Seed %d fails with %v.\n", f.Seed, f.Symptom)
		f.write(&details)
		problem.Details = details.String()
	}
	return problem
}
